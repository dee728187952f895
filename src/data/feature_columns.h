/* How the columns of a graph's node and edge tables became its features. */
#ifndef UR_DATA_FEATURE_COLUMNS_H
#define UR_DATA_FEATURE_COLUMNS_H

#include "data/raw_graph.h"

/* A category is one field, a number one real, and a set of whole numbers below `width` that many.
 */
typedef enum ur_column_use { UR_AS_CATEGORY, UR_AS_NUMBER, UR_AS_SET } ur_column_use;

extern const char *const ur_column_use_names[]; /* NULL-terminated */

typedef struct ur_feature_column {
    char *name;
    ur_element element;
    ur_column_use use;
    size_t width; /* in reals */
} ur_feature_column;

typedef struct ur_feature_columns {
    ur_feature_column *items;
    size_t count, capacity;
} ur_feature_columns;

/* Copies the name. */
urpe_status ur_feature_columns_add(ur_feature_columns *columns, ur_feature_column column,
                                   urpe_error *err);
urpe_status ur_feature_columns_copy(ur_feature_columns *to, const ur_feature_columns *from,
                                    urpe_error *err);
void ur_feature_columns_free(ur_feature_columns *columns);

#endif

/* The columns of a table of nodes, or of edges, as their features. */
#ifndef UR_IO_COLUMN_FEATURES_H
#define UR_IO_COLUMN_FEATURES_H

#include "io/graph_set.h"

typedef struct ur_element_table {
    ur_element element;
    const ur_table *table;
    const ur_rows *rows;
} ur_element_table;

/* Adds the column to the data's, in the use that its cells suggest, or warns that it has none. */
urpe_status ur_guess_column(const ur_source *s, ur_element_table t, size_t column, urpe_error *err);

/* Fills the element's features in the source's graph. */
urpe_status ur_read_columns(const ur_source *s, ur_element_table t,
                            const ur_feature_columns *columns, urpe_error *err);

#endif

#include "data/feature_columns.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"

const char *const ur_column_use_names[] = {"category", "number", "set", NULL};

urpe_status ur_feature_columns_add(ur_feature_columns *columns, ur_feature_column column,
                                   urpe_error *err) {
    if (!ur_reserve(&columns->items, &columns->capacity, columns->count + 1, sizeof column) ||
        !(column.name = strdup(column.name))) {
        return ur_fail_memory(err);
    }
    columns->items[columns->count++] = column;
    return URPE_OK;
}

urpe_status ur_feature_columns_copy(ur_feature_columns *to, const ur_feature_columns *from,
                                    urpe_error *err) {
    for (size_t i = 0; i < from->count; i++) {
        UR_TRY(ur_feature_columns_add(to, from->items[i], err));
    }
    return URPE_OK;
}

void ur_feature_columns_free(ur_feature_columns *columns) {
    for (size_t i = 0; i < columns->count; i++) {
        free(columns->items[i].name);
    }
    free(columns->items);
    *columns = (ur_feature_columns){0};
}

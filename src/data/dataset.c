#include "data/dataset.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"

const char *const ur_task_names[] = {"auto", "regression", "classification", NULL};

urpe_status ur_targets_add(ur_targets *targets, const char *name, urpe_error *err) {
    ur_target *items = realloc(targets->items, (targets->count + 1) * sizeof *items);
    if (!items) {
        return ur_fail_memory(err);
    }
    targets->items = items;
    items[targets->count] = (ur_target){strdup(name), 0, 1};
    if (!items[targets->count].name) {
        return ur_fail_memory(err);
    }
    targets->count++;
    return URPE_OK;
}

urpe_status ur_targets_copy(ur_targets *to, const ur_targets *from, urpe_error *err) {
    *to = *from;
    to->count = 0;
    to->items = NULL;
    for (size_t t = 0; t < from->count; t++) {
        UR_TRY(ur_targets_add(to, from->items[t].name, err));
        to->items[t].mean = from->items[t].mean;
        to->items[t].scale = from->items[t].scale;
    }
    return URPE_OK;
}

void ur_targets_free(ur_targets *targets) {
    for (size_t t = 0; t < targets->count; t++) {
        free(targets->items[t].name);
    }
    free(targets->items);
    *targets = (ur_targets){0};
}

urpe_status ur_dataset_add(ur_dataset *data, ur_part part, ur_example *example, urpe_error *err) {
    struct ur_example_list *list = &data->parts[part];
    if (!ur_reserve(&list->items, &list->capacity, list->count + 1, sizeof(ur_example *))) {
        free(example);
        return ur_fail_memory(err);
    }
    list->items[list->count++] = example;
    return URPE_OK;
}

ur_examples ur_dataset_part(const ur_dataset *data, ur_part part) {
    return (ur_examples){(const ur_example *const *)data->parts[part].items,
                         data->parts[part].count};
}

void ur_dataset_clear(ur_dataset *data) {
    for (int part = 0; part < UR_PARTS; part++) {
        for (size_t i = 0; i < data->parts[part].count; i++) {
            free(data->parts[part].items[i]);
        }
        free(data->parts[part].items);
    }
    ur_targets_free(&data->targets);
    free(data->input_name);
    *data = (ur_dataset){0};
}

/* Labelled examples in three parts. */
#ifndef UR_DATA_DATASET_H
#define UR_DATA_DATASET_H

#include "data/example.h"
#include "urpe/status.h"

typedef enum ur_task { UR_TASK_AUTO, UR_REGRESSION, UR_CLASSIFICATION } ur_task;

extern const char *const ur_task_names[]; /* NULL-terminated */

typedef struct ur_target {
    char *name;
    double mean, scale; /* the model sees (label - mean) / scale; a constant has scale 0 */
} ur_target;

typedef struct ur_targets {
    ur_task task;
    size_t count;
    ur_target *items;
} ur_targets;

urpe_status ur_targets_add(ur_targets *targets, const char *name, urpe_error *err);
urpe_status ur_targets_copy(ur_targets *to, const ur_targets *from, urpe_error *err);
void ur_targets_free(ur_targets *targets);

/* Examples that belong to someone else. */
typedef struct ur_examples {
    const ur_example *const *items;
    size_t count;
} ur_examples;

typedef enum ur_part { UR_TRAIN, UR_VALID, UR_TEST, UR_PARTS } ur_part;

typedef struct ur_dataset {
    ur_schema schema;
    ur_targets targets;
    struct ur_example_list {
        ur_example **items;
        size_t count, capacity;
    } parts[UR_PARTS];
    bool has_split; /* the parts came with the data; if not, all examples start in UR_TRAIN */
    size_t n_skipped;
    char *input_name; /* the column that the examples came from, if it had a name */
} ur_dataset;

/* Takes the example over, also on failure. */
urpe_status ur_dataset_add(ur_dataset *data, ur_part part, ur_example *example, urpe_error *err);
ur_examples ur_dataset_part(const ur_dataset *data, ur_part part);

/* Releases the contents and leaves an empty data set. */
void ur_dataset_clear(ur_dataset *data);

#endif

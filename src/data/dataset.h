/* Labelled examples in three parts. */
#ifndef UR_DATA_DATASET_H
#define UR_DATA_DATASET_H

#include "data/feature_columns.h"
#include "data/targets.h"

/* Examples that belong to someone else. */
typedef struct ur_examples {
    const ur_example *const *items;
    size_t count;
} ur_examples;

size_t ur_count_labels(const ur_targets *targets, ur_examples examples);

typedef enum ur_part { UR_TRAIN, UR_VALID, UR_TEST, UR_PARTS } ur_part;

/* A stretch of running text. */
typedef struct ur_stream {
    const int32_t *tokens;
    size_t count;
} ur_stream;

typedef struct ur_dataset {
    ur_schema schema;
    ur_names vocabulary;        /* of sequences or text of words */
    ur_feature_columns columns; /* of a graph in tables */
    ur_targets targets;
    struct ur_example_list {
        ur_example **items;
        size_t count, capacity;
    } parts[UR_PARTS];
    int32_t *tokens;             /* running text has these, and no examples */
    ur_stream streams[UR_PARTS]; /* within them */
    bool has_split; /* the parts came with the data; if not, all examples start in UR_TRAIN */
    bool one_graph; /* each part holds it, with the labels of that part's nodes */
    size_t n_skipped;
    char *input_name; /* the column that the examples came from, if it had a name */
} ur_dataset;

/* Takes the example over, also on failure. */
urpe_status ur_dataset_add(ur_dataset *data, ur_part part, ur_example *example, urpe_error *err);
ur_examples ur_dataset_part(const ur_dataset *data, ur_part part);

/* Releases the contents and leaves an empty data set. */
void ur_dataset_clear(ur_dataset *data);

#endif

#ifndef UR_DATA_SPLIT_H
#define UR_DATA_SPLIT_H

#include "data/dataset.h"

/* A view of a data set's examples. */
typedef struct ur_split {
    ur_examples parts[UR_PARTS];
    ur_stream streams[UR_PARTS]; /* of running text */
    size_t n_repeats; /* examples of the data's training part that repeat an earlier one */
    const ur_example **items;
} ur_split;

/* Keeps the data's own parts. A missing validation part is a random tenth of the training part,
 * and so is the test part if the data came with no split. Copies of an input stay together, and
 * the choice does not depend on the order of the rows. */
urpe_status ur_split_create(const ur_dataset *data, uint64_t seed, ur_split *out, urpe_error *err);
void ur_split_free(ur_split *split);

/* In examples, or in tokens of running text. */
size_t ur_part_size(const ur_split *split, ur_part part);

#endif

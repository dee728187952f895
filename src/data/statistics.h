/* What the training part's tokens looked like. A model keeps this to scale later inputs. */
#ifndef UR_DATA_STATISTICS_H
#define UR_DATA_STATISTICS_H

#include "data/dataset.h"

typedef struct ur_input_statistics {
    float *counts;       /* per row of the joint table: how often it occurred */
    float *mean, *scale; /* per real feature; the model sees (x - mean) * scale */
} ur_input_statistics;

/* The floats that the three arrays take together, in that order. */
size_t ur_input_statistics_size(const ur_schema *schema);

/* The counts must start at zero. */
void ur_input_statistics_measure(ur_input_statistics *statistics, const ur_schema *schema,
                                 ur_examples examples);

#endif

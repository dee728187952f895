#ifndef TESTS_SUPPORT_SEQUENCES_H
#define TESTS_SUPPORT_SEQUENCES_H

#include "data/synthetic.h"
#include "support/models.h"

/* Position Identification on sequences of `shortest` to `longest` tokens. */
ur_dataset position_sequences(size_t count, size_t shortest, size_t longest, size_t vocabulary,
                              uint64_t seed);

/* The tokens' final states, [tokens, width], outside training. */
float *encoder_states(ur_backend *be, const ur_model *model, ur_examples examples);

/* The values of the parameter whose name is formatted so. */
float *values_of(const ur_model *model, const char *format, ...) UR_PRINTF(2, 3);

#endif

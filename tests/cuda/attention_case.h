/* Sequence attention on random inputs of any size, for comparing devices and for timing. */
#ifndef TESTS_CUDA_ATTENTION_CASE_H
#define TESTS_CUDA_ATTENTION_CASE_H

#include "backend/backend.h"

typedef struct attention_case {
    size_t n_examples, n_heads, head_dim, length;
    bool causal;
    bool vectors; /* query and key tables and both shifts, besides bias and gate */
    float dropout;
    int v_exponent, d_y_exponent; /* those inputs are scaled by 2^exponent */
} attention_case;

/* Arguments for both passes, which last until device_release(). Every device gets the same values.
 * Heads come before tokens, and the tables have a row for every offset. */
ur_attention_args attention_arguments(ur_backend *be, attention_case c);

/* Runs both passes twice, which must give the same bits, and once on the CPU. Returns the worst
 * |got - want| / |want| in the Euclidean norm among the output and the gradients. */
double attention_error(ur_backend *be, attention_case c);

#endif

/* Outputs of the papers' official code, in $URPE_SHARED/golden. Every size comes from the file. */
#ifndef TESTS_GOLDEN_GOLDEN_H
#define TESTS_GOLDEN_GOLDEN_H

#include "io/safetensors.h"
#include "support/sequences.h"

/* Ends the program as skipped if the file is absent. */
void golden_open(const char *name);
void golden_close(void);

size_t golden_size(const char *tensor, size_t axis);

/* Values that last until test_release(). *count is optional. */
float *golden_floats(const char *tensor, size_t *count);
int32_t *golden_integers(const char *tensor);

/* Within 1e-5 plus 1e-4 of the largest value. */
void golden_compare(const char *tensor, const float *got);

/* The same for one of the tensor's slices along its first axis. */
void golden_compare_slice(const char *tensor, size_t slice, const float *got);

/* A formatted name that lasts until test_release(). */
const char *named(const char *format, ...) UR_PRINTF(1, 2);

#endif

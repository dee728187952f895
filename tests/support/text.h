#ifndef TESTS_SUPPORT_TEXT_H
#define TESTS_SUPPORT_TEXT_H

#include "support/models.h"
#include "train/lanes.h"

/* `count` uniformly random words in each part. */
ur_dataset random_text(size_t vocabulary, size_t count, uint64_t seed);

/* The log-probability of each token after the first, from one pass without a memory. */
double *whole_pass(ur_backend *be, const ur_model *model, ur_stream text);

#endif

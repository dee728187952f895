/* The synthetic tasks of Luo et al. 2022. Tokens are drawn uniformly from 0 to vocabulary - 1. */
#ifndef UR_DATA_SYNTHETIC_H
#define UR_DATA_SYNTHETIC_H

#include "base/random.h"

typedef enum ur_synthetic_task {
    UR_POSITION_ID, /* a token's label is its place */
    UR_EVEN_TOKEN   /* every second token, and then the end mark `vocabulary`; the length is even */
} ur_synthetic_task;

extern const char *const ur_synthetic_names[]; /* NULL-terminated */

void ur_synthetic_draw(ur_synthetic_task task, ur_random *random, size_t length, size_t vocabulary,
                       int32_t *tokens, int32_t *labels);

#endif

#include "data/synthetic.h"

const char *const ur_synthetic_names[] = {"position-id", "even-token", NULL};

void ur_synthetic_draw(ur_synthetic_task task, ur_random *random, size_t length, size_t vocabulary,
                       int32_t *tokens, int32_t *labels) {
    for (size_t i = 0; i < length; i++) {
        tokens[i] = (int32_t)ur_random_below(random, vocabulary);
    }
    for (size_t i = 0; i < length; i++) {
        if (task == UR_POSITION_ID) {
            labels[i] = (int32_t)i;
        } else {
            labels[i] = 2 * i + 1 < length ? tokens[2 * i + 1] : (int32_t)vocabulary;
        }
    }
}

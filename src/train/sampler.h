/* Continues a text a token at a time, from a cache of keys and values. */
#ifndef UR_TRAIN_SAMPLER_H
#define UR_TRAIN_SAMPLER_H

#include "base/random.h"
#include "train/lanes.h"

typedef struct ur_choice {
    float weight;
    int32_t token;
} ur_choice;

typedef struct ur_sampler {
    const ur_runner *runner;
    ur_lanes lane;
    ur_tape tape;
    const float *next;  /* on the host: the next token's log-probabilities */
    ur_choice *choices; /* [vocabulary] */
} ur_sampler;

/* Free the sampler even if this fails. */
urpe_status ur_sampler_start(ur_sampler *sampler, const ur_runner *runner, urpe_error *err);
void ur_sampler_free(ur_sampler *sampler);

/* Reads one or more further tokens, and sets `next`. */
urpe_status ur_sampler_read(ur_sampler *sampler, ur_stream tokens, urpe_error *err);

/* The temperature applies first (0 takes the likeliest token), then top_k and then top_p, of which
 * 0 is no limit. */
typedef struct ur_sampling {
    double temperature, top_p;
    size_t top_k;
} ur_sampling;

/* `choices` is scratch for `count` entries. -1 if a log-probability is NaN. */
int32_t ur_draw_token(const float *log_probabilities, size_t count, ur_sampling rule,
                      ur_random *random, ur_choice *choices);

#endif

/* The adaptive embedding (Baevski and Auli 2019) and the adaptive softmax (Grave et al. 2017), on
 * the same weights. Tokens fall into groups by frequency. The first group's softmax has an entry
 * for each later group, whose own softmax then runs only for the tokens that need it. */
#ifndef UR_MODELS_ADAPTIVE_H
#define UR_MODELS_ADAPTIVE_H

#include "models/blocks.h"

typedef struct ur_adaptive {
    size_t n_groups, starts[UR_MAX_CUTOFFS + 2];
    /* The first table starts with the other groups' entries, the last group's first. */
    ur_affine tables[UR_MAX_CUTOFFS + 1];
    /* With a divisor: [width, the group's width]. The first group has another for its output. */
    ur_param_id projections[UR_MAX_CUTOFFS + 1], head_projection;
} ur_adaptive;

ur_adaptive ur_declare_adaptive(ur_model *model);

/* The vectors of the pass's tokens. */
ur_tensor *ur_adaptive_embed(const ur_pass *pass, const ur_adaptive *words);

/* As ur_family.log_likelihoods. */
void ur_adaptive_likelihoods(const ur_pass *pass, const ur_adaptive *words, ur_tensor *states,
                             float scale, double *out);

/* [1, vocabulary]: every token's log-probability after the pass's last one. Not for training. */
ur_tensor *ur_adaptive_next(const ur_pass *pass, const ur_adaptive *words, ur_tensor *states);

#endif

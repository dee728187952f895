/* The dropout mask, defined once for every back end. It is a function of the row's key, the site
 * and the column, so it follows the example wherever that is computed, and is never stored. */
#ifndef UR_BACKEND_DROPOUT_H
#define UR_BACKEND_DROPOUT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define UR_ANYWHERE __host__ __device__
#else
#define UR_ANYWHERE
#endif

typedef struct ur_dropout {
    float rate;               /* 0: none, and row_keys is not read */
    uint32_t site;            /* tells apart the places in a model that drop */
    const uint32_t *row_keys; /* one per row, or per query in attention */
} ur_dropout;

#define UR_DROPOUT_STRIDE 0x9E3779B9U

/* The finaliser of MurmurHash3, in place. A macro, so that it serves vectors too. */
#define UR_DROPOUT_MIX(x)                                                                          \
    ((x) ^= (x) >> 16, (x) *= 0x85EBCA6BU, (x) ^= (x) >> 13, (x) *= 0xC2B2AE35U, (x) ^= (x) >> 16)

UR_ANYWHERE static inline uint32_t ur_dropout_seed(const ur_dropout *dropout, uint64_t row) {
    uint32_t seed = dropout->row_keys[row] + dropout->site * UR_DROPOUT_STRIDE;
    UR_DROPOUT_MIX(seed);
    return seed;
}

UR_ANYWHERE static inline uint32_t ur_dropout_threshold(float rate) {
    return (uint32_t)(rate * 16777216.0F);
}

/* 0 or 1 / (1 - rate). In attention the column is key * n_heads + head. */
UR_ANYWHERE static inline float ur_dropout_factor(uint32_t seed, uint32_t column, float rate) {
    uint32_t bits = seed + column * UR_DROPOUT_STRIDE;
    UR_DROPOUT_MIX(bits);
    return (bits >> 8) >= ur_dropout_threshold(rate) ? 1.0F / (1.0F - rate) : 0.0F;
}

#endif

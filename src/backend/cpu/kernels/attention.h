/* What the files of the tiled attention share.
 *
 * A tile holds scores as [key, query], with the queries along the vector lanes, so the softmax
 * never sums across lanes. Whatever depends on the offset is laid out once per head as a "line"
 * indexed by u = query - key + n_keys - 1: a tile's row then reads it with plain vector loads.
 * The masks are part of the bias line, as -infinity. */
#ifndef UR_BACKEND_CPU_KERNELS_ATTENTION_H
#define UR_BACKEND_CPU_KERNELS_ATTENTION_H

#include "backend/cpu/kernels/tile.h"

#define BLOCK_QUERIES ((size_t)64)
#define BLOCK_KEYS ((size_t)96)

/* The floats between a tile's rows. The zeros beyond BLOCK_QUERIES let diagonals be summed by
 * unaligned loads, and an odd number of cache lines spreads the rows over all cache sets. */
#define TILE_STEP (BLOCK_QUERIES + 16)

/* The diagonals that cross a tile, rounded up. */
#define BLOCK_DIAGONALS (BLOCK_QUERIES + BLOCK_KEYS)

/* Hands out a share's scratch. Without a base it only measures. */
typedef struct carver {
    float *base;
    size_t used;
} carver;

static inline float *carve(carver *c, size_t count) {
    float *part = c->base ? c->base + c->used : NULL;
    c->used += scratch_step(count);
    return part;
}

/* A block of queries (plus a shift, times the scale) or of the output's gradients. */
typedef struct query_block {
    float *rows;    /* [BLOCK_QUERIES, step] */
    float *columns; /* [head_dim, TILE_STEP] */
} query_block;

/* One head of one example, in the scratch. Rows of head_dim floats are `step` apart, and are padded
 * with zeros to `depth`, a multiple of half the product tile's width. */
typedef struct head_work {
    const ur_attention_args *a;
    size_t example, head, n_queries, n_keys, depth, step;
    size_t first_query, first_key, query_number;
    float *k, *v;                 /* [n_keys, step] */
    float *bias, *gate;           /* lines */
    float *query_line, *key_line; /* [line, step]; the second times the scale */
    query_block q, position_q;
    float *scores;          /* a tile */
    float *skewed, *turned; /* for the terms of the vector tables */
    uint32_t seeds[BLOCK_QUERIES];
} head_work;

static inline query_block carve_block(const head_work *w, carver *c) {
    query_block block;
    block.rows = carve(c, BLOCK_QUERIES * w->step);
    block.columns = carve(c, w->depth * TILE_STEP);
    return block;
}

/* Queries [query, query + n_queries), padded to `width` lanes, and keys [key, key + n_keys). */
typedef struct tile_place {
    size_t query, n_queries, width, key, n_keys;
} tile_place;

/* Where the tile's row j starts in a line. */
static inline size_t line_at(const head_work *w, const tile_place *t, size_t j) {
    return t->query + w->n_keys - 1 - (t->key + j);
}

/* Enough for every tile, with its padding. */
static inline size_t line_length(size_t n_queries, size_t n_keys) {
    return ur_round_up(n_queries, TILE_COLS) + n_keys + TILE_COLS;
}

static inline int64_t line_offset(const head_work *w, size_t u) {
    return (int64_t)w->n_queries - 1 - (int64_t)u;
}

static inline float *head_vector(const head_work *w, const ur_heads *x, size_t token) {
    return x->data + (int64_t)w->example * x->example_step + (int64_t)token * x->token_step +
           (int64_t)w->head * x->head_step;
}

UR_INLINE vf tile_dropout(const head_work *w, size_t key, size_t lane) {
    vu seeds;
    memcpy(&seeds, w->seeds + lane, sizeof seeds);
    return vf_dropout(seeds + (uint32_t)(key * w->a->n_heads + w->head) * UR_DROPOUT_STRIDE,
                      w->a->dropout.rate);
}

/* attention_setup.c */
void UR_KERNEL(carve_head)(head_work *w, const ur_attention_args *a, carver *c);
void UR_KERNEL(load_head)(head_work *w, size_t example, size_t head);

/* Loads the block of queries that starts at `query`. Returns it with all the keys it may see. */
tile_place UR_KERNEL(load_queries)(head_work *w, size_t query);
void UR_KERNEL(load_block)(const head_work *w, const tile_place *t, const ur_heads *from,
                           const float *shift, float scale, query_block to);

/* S without the bias, into w->scores. */
void UR_KERNEL(tile_scores)(const head_work *w, const tile_place *t);

/* The keys from `key` on that make the next tile of a block of queries. */
static inline tile_place tile_at(const tile_place *block, size_t key) {
    size_t left = block->key + block->n_keys - key;
    size_t n_keys = left > BLOCK_KEYS && left < 3 * BLOCK_KEYS / 2 ? BLOCK_KEYS * 3 / 4
                                                                   : UR_MIN(left, BLOCK_KEYS);
    return (tile_place){block->query, block->n_queries, block->width, key, n_keys};
}

static inline size_t attention_work(const ur_attention_args *a) {
    return 2 * a->total_queries * a->n_keys * a->n_heads * a->head_dim;
}

/* attention_decode.c: the whole forward pass, if it is one that suits; else false. */
bool UR_KERNEL(attention_decode)(ur_backend *be, const ur_attention_args *a);

/* attention_terms.c: the products with the vector tables. */
void UR_KERNEL(add_table_terms)(const head_work *w, const tile_place *t);

typedef struct term_gradients {
    float *d_position_q; /* [head_dim, TILE_STEP] */
    float *d_k;          /* [n_keys, step] */
    float *d_query_line, *d_key_line;
} term_gradients;

/* Adds to the gradients, given the tile of the scores' gradient. */
void UR_KERNEL(table_terms_backward)(const head_work *w, const tile_place *t, const float *d_scores,
                                     const term_gradients *g);

/* c[m, n] = a[m, k] b[k, n], added to c if `add`. a is given by its steps along m and along k. */
static inline void product(float *c, size_t c_step, bool add, const float *a, size_t a_row,
                           size_t a_step, const float *b, size_t b_step, size_t m, size_t n,
                           size_t k) {
    multiply_panels((cpu_panel){m, k, a, a_row, a_step, b, b_step, .addend = add ? c : NULL, .c = c,
                                .c_step = c_step},
                    n);
}

#endif

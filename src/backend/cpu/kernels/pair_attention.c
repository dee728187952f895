/* URPE attention on small graphs. Heads are narrow and examples short, so neither fills a vector;
 * instead each lane is one head. An example's q, k and v are turned to [token, head_dim] vectors
 * that stay in L1, and the softmax needs no sum across lanes. The backward pass recomputes it. */
#include <math.h>

#include "backend/cpu/kernels/kernels.h"

/* Channels held in registers at once. A head is padded with zeros to a multiple of one of them. */
#define CHUNK ((size_t)8)
#define WIDE_CHUNK ((size_t)10)

static size_t padded_width(size_t head_dim) {
    return UR_MIN(ur_round_up(head_dim, CHUNK), ur_round_up(head_dim, WIDE_CHUNK));
}

/* Up to LANES heads of one example. */
typedef struct head_group {
    size_t first_token, n, first_head, n_heads;
    size_t first_pair; /* the element of B for query 0, key 0 and first_head */
    size_t depth;      /* the padded head width */
} head_group;

static head_group group_at(const ur_pair_attention_args *a, size_t task) {
    size_t n_groups = ur_ceil_div(a->n_heads, LANES);
    size_t e = task / n_groups;
    size_t head = task % n_groups * LANES;
    return (head_group){
        .first_token = (size_t)a->offsets[e],
        .n = (size_t)(a->offsets[e + 1] - a->offsets[e]),
        .first_head = head,
        .n_heads = lanes_at(head, a->n_heads),
        .first_pair = (size_t)a->pair_offsets[e] * a->n_heads + head,
        .depth = padded_width(a->head_dim),
    };
}

/* Eight heads of eight channels are one square, and of ten channels two that overlap. Those are
 * worth having inline. */
UR_INLINE void turn(float *to, size_t to_step, const float *from, size_t from_step, size_t rows,
                    size_t cols, float scale) {
    if (rows == LANES && cols == LANES) {
        transpose_square(to, LANES, from, LANES, LANES, LANES, scale);
    } else if (UR_MIN(rows, cols) == LANES && UR_MAX(rows, cols) <= 2 * LANES) {
        transpose_square(to, to_step, from, from_step, LANES, LANES, scale);
        transpose_square(to + (cols - LANES) * to_step + (rows - LANES), to_step,
                         from + (rows - LANES) * from_step + (cols - LANES), from_step, LANES,
                         LANES, scale);
    } else {
        UR_KERNEL(transpose)(to, to_step, from, from_step, rows, cols, scale);
    }
}

/* to[token, depth] = scale * the group's part of from[tokens, token_step]. */
static void gather(vf *to, const float *from, size_t token_step, size_t head_dim,
                   const head_group *g, float scale) {
    if (g->depth != head_dim || g->n_heads != LANES) {
        memset(to, 0, g->n * g->depth * sizeof(vf));
    }
    from += g->first_token * token_step + g->first_head * head_dim;
    for (size_t t = 0; t < g->n; t++) {
        turn((float *)(to + t * g->depth), LANES, from + t * token_step, head_dim, g->n_heads,
             head_dim, scale);
    }
}

static void scatter(float *to, size_t token_step, size_t head_dim, const vf *from,
                    const head_group *g, float scale) {
    to += g->first_token * token_step + g->first_head * head_dim;
    for (size_t t = 0; t < g->n; t++) {
        turn(to + t * token_step, head_dim, (const float *)(from + t * g->depth), LANES, head_dim,
             g->n_heads, scale);
    }
}

static void gather_qkv(const ur_pair_attention_args *a, const head_group *g, vf *to) {
    size_t width = a->n_heads * a->head_dim;
    for (size_t part = 0; part < 3; part++) {
        gather(to + part * g->n * g->depth, a->qkv + part * width, 3 * width, a->head_dim, g,
               part == 0 ? a->scale : 1.0F);
    }
}

/* out[j] = x . rows[j] */
UR_INLINE void dot_rows(vf *restrict out, const vf *x, const vf *rows, size_t n, size_t depth,
                        const size_t chunk) {
    for (size_t d = 0; d < depth; d += chunk) {
        vf held[WIDE_CHUNK];
        for (size_t c = 0; c < chunk; c++) {
            held[c] = x[d + c];
        }
        for (size_t j = 0; j < n; j++) {
            const vf *row = rows + j * depth + d;
            vf even = held[0] * row[0];
            vf odd = held[1] * row[1];
            for (size_t c = 2; c < chunk; c += 2) {
                even = vf_fma(held[c], row[c], even);
                odd = vf_fma(held[c + 1], row[c + 1], odd);
            }
            out[j] = d ? out[j] + even + odd : even + odd;
        }
    }
}

/* out = (add ? out : 0) + the sum over j of weights[j * step] * rows[j] */
UR_INLINE void mix_rows(vf *restrict out, bool add, const vf *weights, size_t step, const vf *rows,
                        size_t n, size_t depth, const size_t chunk) {
    for (size_t d = 0; d < depth; d += chunk) {
        vf sums[WIDE_CHUNK];
        for (size_t c = 0; c < chunk; c++) {
            sums[c] = add ? out[d + c] : vf_zero();
        }
        for (size_t j = 0; j < n; j++) {
            for (size_t c = 0; c < chunk; c++) {
                sums[c] = vf_fma(weights[j * step], rows[j * depth + d + c], sums[c]);
            }
        }
        for (size_t c = 0; c < chunk; c++) {
            out[d + c] = sums[c];
        }
    }
}

static uint32_t query_seed(const ur_pair_attention_args *a, size_t token) {
    return a->dropout.rate > 0 ? ur_dropout_seed(&a->dropout, token) : 0;
}

/* Turns a query's products with the keys into its row of A, less the softmax's denominator.
 * Returns the inverse of that. */
UR_INLINE vf attention_row(const ur_pair_attention_args a, const head_group g, size_t i,
                           vf *restrict row) {
    size_t first = g.first_pair + i * g.n * a.n_heads;
    uint32_t seed = query_seed(&a, g.first_token + i);
    vf top = vf_set(-INFINITY);
    for (size_t j = 0; j < g.n; j++) {
        row[j] += vf_load_part(a.bias + first + j * a.n_heads, g.n_heads);
        top = vf_max(top, row[j]);
    }
    vf sum = vf_zero();
    for (size_t j = 0; j < g.n; j++) {
        vf weight = vf_exp(row[j] - top);
        sum += weight;
        if (a.gate) {
            weight *= vf_load_part(a.gate + first + j * a.n_heads, g.n_heads);
        }
        if (a.dropout.rate > 0) {
            weight *= vf_dropout_columns(seed, j * a.n_heads + g.first_head, a.dropout.rate);
        }
        row[j] = weight;
    }
    vf_store_part(a.log_sum + (g.first_token + i) * a.n_heads + g.first_head, top + vf_log(sum),
                  g.n_heads);
    return 1.0F / sum;
}

UR_INLINE void forward_group(const ur_pair_attention_args *a, const head_group g, vf *scratch,
                             const size_t chunk) {
    size_t size = g.n * g.depth;
    vf *q = scratch; /* each query is replaced by its output */
    const vf *k = q + size;
    const vf *v = k + size;
    vf *row = scratch + 3 * size;
    gather_qkv(a, &g, q);
    for (size_t i = 0; i < g.n; i++) {
        vf *mine = q + i * g.depth;
        dot_rows(row, mine, k, g.n, g.depth, chunk);
        vf inverse = attention_row(*a, g, i, row);
        mix_rows(mine, false, row, 1, v, g.n, g.depth, chunk);
        for (size_t d = 0; d < g.depth; d++) {
            mine[d] *= inverse;
        }
    }
    scatter(a->y, a->n_heads * a->head_dim, a->head_dim, q, &g, 1.0F);
}

/* In: q . k and d_y . v for one query. Out: its rows of A and of the scores' gradient. */
UR_INLINE void gradient_row(const ur_pair_attention_args a, const head_group g, size_t i,
                            vf *restrict weights, vf *restrict d_scores, vf *restrict softmax) {
    size_t first = g.first_pair + i * g.n * a.n_heads;
    size_t token = g.first_token + i;
    uint32_t seed = query_seed(&a, token);
    vf log_sum = vf_load_part(a.log_sum + token * a.n_heads + g.first_head, g.n_heads);
    for (size_t j = 0; j < g.n; j++) {
        vf bias = vf_load_part(a.bias + first + j * a.n_heads, g.n_heads);
        softmax[j] = vf_exp(weights[j] + bias - log_sum);
    }
    vf total = vf_zero();
    for (size_t j = 0; j < g.n; j++) {
        vf weight = softmax[j];
        if (a.dropout.rate > 0) {
            weight *= vf_dropout_columns(seed, j * a.n_heads + g.first_head, a.dropout.rate);
        }
        if (a.gate) {
            vf_add_part(a.d_gate + first + j * a.n_heads, weight * d_scores[j], g.n_heads);
            weight *= vf_load_part(a.gate + first + j * a.n_heads, g.n_heads);
        }
        weights[j] = weight;
        d_scores[j] *= weight;
        total += d_scores[j];
    }
    for (size_t j = 0; j < g.n; j++) {
        d_scores[j] -= softmax[j] * total;
        vf_add_part(a.d_bias + first + j * a.n_heads, d_scores[j], g.n_heads);
    }
}

/* Rows of this many queries are kept, so that d_k and d_v are summed in registers. */
#define QUERIES ((size_t)16)

UR_INLINE void backward_group(const ur_pair_attention_args *a, const head_group g, vf *scratch,
                              const size_t chunk) {
    size_t size = g.n * g.depth;
    size_t width = a->n_heads * a->head_dim;
    vf *q = scratch;
    const vf *k = q + size;
    const vf *v = k + size;
    vf *d_y = scratch + 3 * size;
    vf *d_q = d_y + size;
    vf *d_k = d_q + size;
    vf *d_v = d_k + size;
    vf *weights = d_v + size;
    vf *d_scores = weights + QUERIES * g.n;
    vf *softmax = d_scores + QUERIES * g.n;
    gather_qkv(a, &g, q);
    gather(d_y, a->d_y, width, a->head_dim, &g, 1.0F);
    for (size_t first = 0; first < g.n; first += QUERIES) {
        size_t count = UR_MIN(QUERIES, g.n - first);
        for (size_t r = 0; r < count; r++) {
            size_t at = (first + r) * g.depth;
            dot_rows(weights + r * g.n, q + at, k, g.n, g.depth, chunk);
            dot_rows(d_scores + r * g.n, d_y + at, v, g.n, g.depth, chunk);
            gradient_row(*a, g, first + r, weights + r * g.n, d_scores + r * g.n, softmax);
            mix_rows(d_q + at, false, d_scores + r * g.n, 1, k, g.n, g.depth, chunk);
        }
        size_t at = first * g.depth;
        for (size_t j = 0; j < g.n; j++) {
            mix_rows(d_k + j * g.depth, first > 0, d_scores + j, g.n, q + at, count, g.depth,
                     chunk);
            mix_rows(d_v + j * g.depth, first > 0, weights + j, g.n, d_y + at, count, g.depth,
                     chunk);
        }
    }
    for (size_t part = 0; part < 3; part++) {
        scatter(a->d_qkv + part * width, 3 * width, a->head_dim, d_q + part * size, &g,
                part == 0 ? a->scale : 1.0F);
    }
}

static size_t task_count(const ur_pair_attention_args *a) {
    return a->n_examples * ur_ceil_div(a->n_heads, LANES);
}

static void forward_share(const void *args, cpu_share share) {
    for (size_t task = share.index; task < task_count(args); task += share.count) {
        head_group g = group_at(args, task);
        if (g.depth % CHUNK == 0) {
            forward_group(args, g, (vf *)share.scratch, CHUNK);
        } else {
            forward_group(args, g, (vf *)share.scratch, WIDE_CHUNK);
        }
    }
}

static void backward_share(const void *args, cpu_share share) {
    for (size_t task = share.index; task < task_count(args); task += share.count) {
        head_group g = group_at(args, task);
        if (g.depth % CHUNK == 0) {
            backward_group(args, g, (vf *)share.scratch, CHUNK);
        } else {
            backward_group(args, g, (vf *)share.scratch, WIDE_CHUNK);
        }
    }
}

static void run(ur_backend *be, const ur_pair_attention_args *a, cpu_task task) {
    size_t vectors = a->longest * (7 * padded_width(a->head_dim) + 2 * QUERIES + 1);
    size_t work = 4 * a->n_tokens * a->longest * a->n_heads * a->head_dim;
    UR_KERNEL(parallel)(be, share_count(be, work), vectors * LANES, task, a);
}

void UR_KERNEL(pair_attention_forward)(ur_backend *be, const ur_pair_attention_args *args) {
    run(be, args, forward_share);
}

void UR_KERNEL(pair_attention_backward)(ur_backend *be, const ur_pair_attention_args *args) {
    run(be, args, backward_share);
}

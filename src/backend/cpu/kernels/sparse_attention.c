/* Attention over neighbours, with a head in each lane. Every node is written by one share: the
 * gradients of keys and values are gathered along the reverse edges, in a second pass. */
#include "backend/cpu/kernels/kernels.h"

/* Channels summed in registers at once, and how many edges ahead a neighbour is fetched. */
#define CHUNK ((size_t)4)
#define AHEAD ((size_t)12)

/* Up to LANES heads of one node. */
typedef struct node_place {
    size_t node, first_edge, n_edges, head, lanes;
} node_place;

typedef struct sparse_job {
    const ur_sparse_attention_args *a;
    void (*visit)(const struct sparse_job *job, node_place at, vf *scratch);
} sparse_job;

UR_INLINE size_t channels(const ur_sparse_attention_args *a) {
    return a->n_heads * a->head_dim;
}

/* Channel c of the place's heads, in a row of channels. */
UR_INLINE vf load(const ur_sparse_attention_args *a, node_place at, const float *row, size_t c) {
    return vf_load_part(row + c * a->n_heads + at.head, at.lanes);
}

UR_INLINE void store(const ur_sparse_attention_args *a, node_place at, float *row, size_t c, vf x) {
    vf_store_part(row + c * a->n_heads + at.head, x, at.lanes);
}

UR_INLINE const float *qkv_of(const ur_sparse_attention_args *a, size_t node, size_t part) {
    return a->qkv + (3 * node + part) * channels(a);
}

UR_INLINE void prefetch(const float *start, size_t count) {
    for (size_t i = 0; i < count; i += UR_ALIGNMENT / sizeof(float)) {
        __builtin_prefetch(start + i);
    }
}

/* Only a graph that is far larger than the caches gains from fetching ahead. */
UR_INLINE bool fetches_ahead(const ur_sparse_attention_args *a, size_t edge) {
    return a->n_nodes > 16384 && edge + AHEAD < a->n_edges;
}

UR_INLINE vf dot(const ur_sparse_attention_args *a, node_place at, const float *x, const float *y) {
    vf even = vf_zero();
    vf odd = vf_zero();
    size_t c = 0;
    for (; c + 2 <= a->head_dim; c += 2) {
        even = vf_fma(load(a, at, x, c), load(a, at, y, c), even);
        odd = vf_fma(load(a, at, x, c + 1), load(a, at, y, c + 1), odd);
    }
    return (c < a->head_dim ? vf_fma(load(a, at, x, c), load(a, at, y, c), even) : even) + odd;
}

/* The scores of the node's edges, and their w if that is given. */
UR_INLINE void score(const ur_sparse_attention_args *a, node_place at, vf *scores, float *w) {
    const float *q = qkv_of(a, at.node, 0);
    for (size_t i = 0, e = at.first_edge; i < at.n_edges; i++, e++) {
        const float *k = qkv_of(a, (size_t)a->sources[e], 1);
        if (fetches_ahead(a, e)) {
            prefetch(qkv_of(a, (size_t)a->sources[e + AHEAD], 1), 2 * channels(a));
        }
        if (!a->edge) {
            scores[i] = dot(a, at, q, k) * a->scale;
            continue;
        }
        vf sum = vf_zero();
        for (size_t c = 0; c < a->head_dim; c++) {
            vf product = load(a, at, q, c) * load(a, at, k, c) * a->scale *
                         load(a, at, a->edge + e * channels(a), c);
            if (w) {
                store(a, at, w + e * channels(a), c, product);
            }
            sum += product;
        }
        scores[i] = sum;
    }
}

UR_INLINE vf clamped_exp(vf s) {
    vf limit = vf_set(UR_SCORE_LIMIT);
    return vf_exp(-vf_max(-limit, -vf_max(-limit, s)));
}

UR_INLINE void mix_chunk(const ur_sparse_attention_args *a, node_place at, float *out,
                         const vf *weights, const float *rows, size_t step, vf factor, size_t first,
                         const size_t count) {
    vf sums[CHUNK] = {0};
    for (size_t i = 0; i < at.n_edges; i++) {
        const float *row = rows + (size_t)a->sources[at.first_edge + i] * step;
        for (size_t c = 0; c < count; c++) {
            sums[c] = vf_fma(weights[i], load(a, at, row, first + c), sums[c]);
        }
    }
    for (size_t c = 0; c < count; c++) {
        store(a, at, out, first + c, sums[c] * factor);
    }
}

/* out = factor * the sum over the node's edges of their weight times their source's row. */
UR_INLINE void mix(const ur_sparse_attention_args *a, node_place at, float *out, const vf *weights,
                   const float *rows, size_t step, vf factor) {
    size_t c = 0;
    for (; c + CHUNK <= a->head_dim; c += CHUNK) {
        mix_chunk(a, at, out, weights, rows, step, factor, c, CHUNK);
    }
    for (; c + 2 <= a->head_dim; c += 2) {
        mix_chunk(a, at, out, weights, rows, step, factor, c, 2);
    }
    if (c < a->head_dim) {
        mix_chunk(a, at, out, weights, rows, step, factor, c, 1);
    }
}

UR_INLINE void forward_node(const ur_sparse_attention_args *a, node_place at, vf *weights) {
    score(a, at, weights, a->w);
    vf sum = vf_set(UR_SPARSE_EPSILON);
    for (size_t i = 0; i < at.n_edges; i++) {
        weights[i] = clamped_exp(weights[i]);
        sum += weights[i];
        if (a->gate) {
            weights[i] *= load(a, at, a->gate, at.first_edge + i);
        }
    }
    store(a, at, a->inverse, at.node, 1.0F / sum);
    mix(a, at, a->y + at.node * channels(a), weights, qkv_of(a, 0, 2), 3 * channels(a), 1.0F / sum);
}

/* With edge features: the gradient of the node's query (part 0), with that of its edges; or that of
 * its key (part 1), from the edges that leave it. */
UR_INLINE void product_backward(const ur_sparse_attention_args *a, node_place at,
                                const vf *d_scores, const size_t part) {
    float *out = a->d_qkv + (3 * at.node + part) * channels(a);
    for (size_t c = 0; c < a->head_dim; c++) {
        vf own = load(a, at, qkv_of(a, at.node, part), c);
        vf sum = vf_zero();
        for (size_t i = 0, e = at.first_edge; i < at.n_edges; i++, e++) {
            size_t row = (part ? (size_t)a->reverses[e] : e) * channels(a);
            vf d_w = a->d_w ? d_scores[i] + load(a, at, a->d_w + row, c) : d_scores[i];
            vf term = d_w * a->scale * load(a, at, qkv_of(a, (size_t)a->sources[e], 1 - part), c);
            sum = vf_fma(term, load(a, at, a->edge + row, c), sum);
            if (part == 0) {
                store(a, at, a->d_edge + row, c, term * own);
            }
        }
        store(a, at, out, c, sum);
    }
}

UR_INLINE void score_backward(const ur_sparse_attention_args *a, node_place at, const vf *d_scores,
                              const size_t part) {
    if (a->edge) {
        product_backward(a, at, d_scores, part);
    } else {
        mix(a, at, a->d_qkv + (3 * at.node + part) * channels(a), d_scores, qkv_of(a, 0, 1 - part),
            3 * channels(a), vf_set(a->scale));
    }
}

/* Leaves each edge's weight and its score's gradient in `pairs`, for key_node(). */
UR_INLINE void query_node(const ur_sparse_attention_args *a, float *pairs, node_place at,
                          vf *scores) {
    const float *d_y = a->d_y + at.node * channels(a);
    vf inverse = load(a, at, a->inverse, at.node);
    vf mean = dot(a, at, d_y, a->y + at.node * channels(a));
    score(a, at, scores, NULL);
    for (size_t i = 0, e = at.first_edge; i < at.n_edges; i++, e++) {
        vf softmax = clamped_exp(scores[i]) * inverse;
        vf d_weight = dot(a, at, d_y, qkv_of(a, (size_t)a->sources[e], 2));
        vf weight = softmax;
        if (a->gate) {
            store(a, at, a->d_gate, e, softmax * d_weight);
            weight *= load(a, at, a->gate, e);
        }
        scores[i] = vf_if_less(vf_set(UR_SCORE_LIMIT), vf_abs(scores[i]), vf_zero(),
                               vf_fma(weight, d_weight, -(softmax * mean)));
        store(a, at, pairs, 2 * e, weight);
        store(a, at, pairs, 2 * e + 1, scores[i]);
    }
    score_backward(a, at, scores, 0);
}

UR_INLINE void key_node(const ur_sparse_attention_args *a, const float *pairs, node_place at,
                        vf *weights) {
    vf *d_scores = weights + at.n_edges;
    for (size_t i = 0, e = at.first_edge; i < at.n_edges; i++, e++) {
        if (fetches_ahead(a, e)) {
            size_t later = (size_t)a->sources[e + AHEAD];
            prefetch(pairs + 2 * (size_t)a->reverses[e + AHEAD] * a->n_heads, 2 * a->n_heads);
            prefetch(qkv_of(a, later, 0), channels(a));
            prefetch(a->d_y + later * channels(a), channels(a));
        }
        weights[i] = load(a, at, pairs, 2 * (size_t)a->reverses[e]);
        d_scores[i] = load(a, at, pairs, 2 * (size_t)a->reverses[e] + 1);
    }
    score_backward(a, at, d_scores, 1);
    mix(a, at, a->d_qkv + (3 * at.node + 2) * channels(a), weights, a->d_y, channels(a),
        vf_set(1.0F));
}

/* A full vector of heads gets code of its own, without the tests for a partial one. */
#define VISITOR(name, call)                                                                        \
    static void name(const sparse_job *job, node_place at, vf *scratch) {                          \
        ur_sparse_attention_args a = *job->a;                                                      \
        if (a.n_heads == LANES) {                                                                  \
            a.n_heads = at.lanes = LANES;                                                          \
            at.head = 0;                                                                           \
            call;                                                                                  \
        } else {                                                                                   \
            call;                                                                                  \
        }                                                                                          \
    }

VISITOR(visit_forward, forward_node(&a, at, scratch))
VISITOR(visit_queries, query_node(&a, a.work, at, scratch))
VISITOR(visit_keys, key_node(&a, a.work, at, scratch))

static void nodes_share(const void *args, cpu_share share) {
    const sparse_job *job = args;
    const ur_sparse_attention_args *a = job->a;
    cpu_range nodes = share_range(share, a->n_nodes, 1);
    for (size_t i = nodes.begin; i < nodes.end; i++) {
        node_place at = {i, (size_t)a->offsets[i], (size_t)(a->offsets[i + 1] - a->offsets[i]),
                         .head = 0};
        for (; at.head < a->n_heads; at.head += LANES) {
            at.lanes = lanes_at(at.head, a->n_heads);
            job->visit(job, at, (vf *)share.scratch);
        }
    }
}

static void run(ur_backend *be, const sparse_job *job) {
    const ur_sparse_attention_args *a = job->a;
    size_t n_shares = share_count(be, pass_work((a->n_nodes + a->n_edges) * channels(a)));
    UR_KERNEL(parallel)(be, n_shares, 2 * a->most_edges * LANES, nodes_share, job);
}

void UR_KERNEL(sparse_attention_forward)(ur_backend *be, const ur_sparse_attention_args *args) {
    run(be, &(sparse_job){args, visit_forward});
}

void UR_KERNEL(sparse_attention_backward)(ur_backend *be, const ur_sparse_attention_args *args) {
    run(be, &(sparse_job){args, visit_queries});
    run(be, &(sparse_job){args, visit_keys});
}

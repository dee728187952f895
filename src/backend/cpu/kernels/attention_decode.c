/* Attention for one query per example, as in generating text. A tile would be all padding, so this
 * reads the keys and values once, where they lie. Each share takes some of the heads. */
#include <float.h>
#include <math.h>

#include "backend/cpu/kernels/attention.h"

typedef struct decoding {
    const ur_attention_args *a;
    cpu_range heads;
    size_t example, first_key, n_keys; /* of the keys that the query may see */
    size_t step;                       /* between the heads' weights */
    float *queries; /* [heads, 2, head_dim]: with either shift, times the scale */
    float *weights;
} decoding;

static float *vector_at(const decoding *d, const ur_heads *x, size_t token, size_t head) {
    return x->data + (int64_t)d->example * x->example_step + (int64_t)token * x->token_step +
           (int64_t)head * x->head_step;
}

static const float *entry_at(const decoding *d, const ur_offset_table *table, size_t key,
                             size_t head) {
    size_t row = ur_offset_row(table, (int64_t)key + 1 - (int64_t)d->n_keys);
    return table->values + row * table->row_step + head * table->head_step;
}

static void score(const decoding *d, size_t query) {
    const ur_attention_args *a = d->a;
    size_t n = a->head_dim;
    const float *const shifts[] = {a->content_shift.values, a->position_shift.values};
    for (size_t h = d->heads.begin; h < d->heads.end; h++) {
        const float *q = vector_at(d, &a->q, query, h);
        for (size_t s = 0; s < 2; s++) {
            for (size_t i = 0; i < n; i++) {
                d->queries[(2 * h + s) * n + i] =
                    a->scale * (q[i] + (shifts[s] ? shifts[s][h * n + i] : 0));
            }
        }
    }
    for (size_t j = 0; j < d->n_keys; j++) {
        for (size_t h = d->heads.begin; h < d->heads.end; h++) {
            const float *q = d->queries + 2 * h * n;
            vf sums = lane_products(q, vector_at(d, &a->k, d->first_key + j, h), n, vf_zero());
            if (a->query_table.values) {
                sums = lane_products(q + n, entry_at(d, &a->query_table, j, h), n, sums);
            }
            d->weights[h * d->step + j] =
                vf_sum(sums) + (a->bias.values ? *entry_at(d, &a->bias, j, h) : 0);
        }
    }
}

static void weigh(const decoding *d, size_t head) {
    float *weights = d->weights + head * d->step;
    size_t padded = ur_round_up(d->n_keys, LANES);
    for (size_t j = d->n_keys; j < padded; j++) {
        weights[j] = -INFINITY;
    }
    vf largest = vf_set(-FLT_MAX);
    for (size_t j = 0; j < padded; j += LANES) {
        largest = vf_max(vf_load(weights + j), largest);
    }
    float top = vf_largest(largest);
    vf sums = vf_zero();
    for (size_t j = 0; j < padded; j += LANES) {
        vf weight = vf_exp(vf_load(weights + j) - top);
        vf_store(weights + j, weight);
        sums += weight;
    }
    float inverse = vf_sum(sums) == 0 ? 0 : 1 / vf_sum(sums);
    for (size_t j = 0; j < d->n_keys; j++) {
        weights[j] *= d->a->gate.values ? inverse * *entry_at(d, &d->a->gate, j, head) : inverse;
    }
}

/* The sums are padded to whole vectors: a load must wait for a partial store that overlaps it. */
static void mix(const decoding *d, size_t query) {
    const ur_attention_args *a = d->a;
    size_t depth = ur_round_up(a->head_dim, LANES);
    float *sums = memset(d->queries, 0, a->n_heads * depth * sizeof(float));
    for (size_t j = 0; j < d->n_keys; j++) {
        for (size_t h = d->heads.begin; h < d->heads.end; h++) {
            const float *v = vector_at(d, &a->v, d->first_key + j, h);
            vf weight = vf_set(d->weights[h * d->step + j]);
            float *sum = sums + h * depth;
            for (size_t i = 0; i < depth; i += LANES) {
                vf value = vf_load_part(v + i, lanes_at(i, a->head_dim));
                vf_store(sum + i, vf_fma(value, weight, vf_load(sum + i)));
            }
        }
    }
    for (size_t h = d->heads.begin; h < d->heads.end; h++) {
        memcpy(vector_at(d, &a->y, query, h), sums + h * depth, a->head_dim * sizeof(float));
    }
}

static size_t queries_size(const ur_attention_args *a) {
    return 2 * a->n_heads * scratch_step(a->head_dim);
}

static void decode_share(const void *args, cpu_share share) {
    const ur_attention_args *a = args;
    decoding d = {a, share_range(share, a->n_heads, 1), .step = scratch_step(a->n_keys),
                  .queries = share.scratch, .weights = share.scratch + queries_size(a)};
    for (; d.example < a->n_examples; d.example++) {
        size_t first = a->key_offsets ? (size_t)a->key_offsets[d.example] : 0;
        size_t end = a->key_offsets ? (size_t)a->key_offsets[d.example + 1] : a->n_keys;
        size_t query = a->query_offsets ? d.example : 0;
        d.n_keys = a->reach ? UR_MIN(end - first, a->reach) : end - first;
        d.first_key = end - d.n_keys;
        score(&d, query);
        for (size_t h = d.heads.begin; h < d.heads.end; h++) {
            weigh(&d, h);
        }
        mix(&d, query);
    }
}

bool UR_KERNEL(attention_decode)(ur_backend *be, const ur_attention_args *a) {
    if (a->n_queries != 1 || a->total_queries != a->n_examples || a->log_sum ||
        a->dropout.rate > 0 || a->key_table.values) {
        return false;
    }
    size_t n_shares = UR_CLAMP(a->n_heads, 1, share_count(be, pass_work(attention_work(a))));
    UR_KERNEL(parallel)
    (be, n_shares, queries_size(a) + a->n_heads * scratch_step(a->n_keys), decode_share, a);
    return true;
}

/* One call of sequence attention, as its kernels see it. There are two sets of them: packed.cuh's
 * run on tensor cores, and general.cu's take what those can't. Scores are kept in base 2. */
#ifndef UR_BACKEND_CUDA_ATTENTION_JOB_CUH
#define UR_BACKEND_CUDA_ATTENTION_JOB_CUH

#include "backend/cuda/reduce.cuh"

namespace ur_cuda {

constexpr float LOG2_E = 1.44269504F, LN_2 = 0.69314718F;

/* Tiles may reach this far past an example's last token. */
constexpr int MARGIN = 64;

/* Scratch arrays by token start each example on a multiple of MARGIN. This is the room that the
 * first `n_examples` take, and so where the next one starts. */
UR_ANYWHERE inline size_t room_for(size_t n_examples, size_t n_tokens) {
    return (n_tokens / MARGIN + n_examples) * MARGIN;
}

/* What an offset contributes. The bias is -infinity where the offset is masked. */
struct alignas(8) Terms {
    float bias, gate;
};

/* What the backward pass needs of a query. Past the example's end, log_sum is +infinity. */
struct alignas(16) Query {
    float log_sum;
    float along; /* d_y . y */
    uint32_t seed;
};

struct Job {
    ur_attention_args a;
    int n_offsets, origin; /* offset r has the index origin + r */
    size_t query_room;     /* see room_for() */
    Terms *terms;          /* [n_heads, n_offsets] */
    Query *queries;        /* [n_heads, query_room] */

    /* Blocks add the tables' gradients by offset, each to a slab of its own:
     * [n_slabs, n_heads, n_offsets, slab_width]. An offset has d_bias and d_gate, then a vector for
     * each of the query and key tables that is present. No slabs if no table wants a gradient. */
    float *slabs;
    int n_slabs, slab_width;
    float *d_q_by_position; /* [total_queries, n_heads, head_dim]: d_q's part from query_table */
};

struct Range {
    int begin, end;
};

struct Example {
    int64_t number, first_query, first_key;
    int64_t queries_before, keys_before; /* in the batch */
    int n_queries, n_keys;

    UR_DEVICE int offset(int query, int key) const {
        return key - query - (n_keys - n_queries);
    }
};

UR_DEVICE Example example_at(const ur_attention_args &a, size_t number) {
    int64_t e = int64_t(number);
    if (!a.query_offsets) {
        return {e,
                0,
                0,
                e * int64_t(a.n_queries),
                e * int64_t(a.n_keys),
                int(a.n_queries),
                int(a.n_keys)};
    }
    int64_t query = a.query_offsets[e];
    int64_t key = a.key_offsets[e];
    return {e,
            query,
            key,
            query,
            key,
            int(a.query_offsets[e + 1] - query),
            int(a.key_offsets[e + 1] - key)};
}

/* One head of one example: `count` vectors. */
struct Vectors {
    float *data;
    int64_t step;
    int count;

    UR_DEVICE float *operator[](int token) const {
        return data + token * step;
    }
};

UR_DEVICE Vectors vectors_of(const ur_heads &x, const Example &e, int head, bool of_keys) {
    int64_t first = of_keys ? e.first_key : e.first_query;
    return {x.data + e.number * x.example_step + first * x.token_step + head * x.head_step,
            x.token_step, of_keys ? e.n_keys : e.n_queries};
}

UR_DEVICE Vectors query_side(const ur_heads &x, const Example &e, int head) {
    return vectors_of(x, e, head, false);
}

UR_DEVICE Vectors key_side(const ur_heads &x, const Example &e, int head) {
    return vectors_of(x, e, head, true);
}

/* The offsets that occur in the example and are not masked. */
UR_DEVICE Range open_offsets(const ur_attention_args &a, const Example &e) {
    int reach = a.reach && a.reach < size_t(e.n_keys) ? int(a.reach) : e.n_keys;
    return {1 - reach, a.causal ? 1 : e.n_queries};
}

/* The keys that any of `count` queries from `first` may see. */
UR_DEVICE Range keys_seen(const ur_attention_args &a, const Example &e, int first, int count) {
    Range open = open_offsets(a, e);
    return {UR_MAX(open.begin - e.offset(first, 0), 0),
            UR_MIN(open.end - e.offset(first + count - 1, 0), e.n_keys)};
}

/* The queries that may see any of `count` keys from `first`. */
UR_DEVICE Range queries_seeing(const ur_attention_args &a, const Example &e, int first, int count) {
    Range open = open_offsets(a, e);
    return {UR_MAX(e.offset(0, first) - open.end + 1, 0),
            UR_MIN(e.offset(0, first + count - 1) - open.begin + 1, e.n_queries)};
}

/* Indexed by offset. */
UR_DEVICE const Terms *terms_of(const Job &job, int head) {
    return job.terms + size_t(head) * job.n_offsets + job.origin;
}

UR_DEVICE Query *queries_of(const Job &job, const Example &e, int head) {
    return job.queries + head * job.query_room + room_for(e.number, e.queries_before);
}

/* The slab's entry for offset 0. */
UR_DEVICE float *slab_of(const Job &job, size_t slab, int head) {
    return job.slabs +
           ((slab * job.a.n_heads + head) * job.n_offsets + job.origin) * job.slab_width;
}

UR_ANYWHERE inline int key_table_column(const ur_attention_args &a) {
    return 2 + (a.query_table.values ? int(a.head_dim) : 0);
}

UR_DEVICE uint32_t seed_of(const ur_attention_args &a, const Example &e, int query) {
    bool needed = a.dropout.rate > 0 && query < e.n_queries;
    return needed ? ur_dropout_seed(&a.dropout, e.queries_before + query) : 0;
}

UR_DEVICE float mask_of(const ur_attention_args &a, uint32_t seed, int key, int head) {
    return ur_dropout_factor(seed, uint32_t(key) * uint32_t(a.n_heads) + head, a.dropout.rate);
}

/* A block's share of a grid of [n_examples, n_heads, n_tiles]. */
struct Place {
    Example example;
    int head, tile;
};

UR_DEVICE Place place_of(const ur_attention_args &a, unsigned block, int n_tiles) {
    unsigned n_heads = unsigned(a.n_heads);
    return {example_at(a, block / n_tiles / n_heads), int(block / n_tiles % n_heads),
            int(block % n_tiles)};
}

/* A softmax that meets its scores a tile at a time (Milakov and Gimelshein 2018). */
struct RunningSoftmax {
    float top = -INFINITY;
    float sum = 0; /* this lane's part of the denominator, relative to base() */

    UR_DEVICE float base() const {
        return top == -INFINITY ? 0 : top;
    }

    /* Returns the factor for what was summed before. */
    UR_DEVICE float raise(float tile_top) {
        float before = top;
        top = fmaxf(top, tile_top);
        float keep = exp2f(before - base());
        sum *= keep;
        return keep;
    }

    /* Joins the LANES lanes that share the query, records log_sum and returns 1 / the denominator,
     * or 0 for a query without keys. */
    template <int LANES> UR_DEVICE float close(const ur_attention_args &a, const Place &p, int i) {
        float total = across_lanes<Sum, LANES>(sum);
        if (a.log_sum && i < p.example.n_queries && threadIdx.x % LANES == 0) {
            a.log_sum[(p.example.queries_before + i) * a.n_heads + p.head] =
                total == 0 ? INFINITY : (top + log2f(total)) * LN_2;
        }
        return total == 0 ? 0 : 1 / total;
    }
};

/* job.cu. Takes the job's memory, given n_slabs, and then fills its terms and queries. */
void lay_out_job(Job &job, Scratch &scratch, bool backward);
void prepare_job(ur_backend *be, const Job &job, bool backward);

/* tables.cu. Adds the slabs to the tables' gradients, and d_q's parts to the shifts'. */
void add_parameter_gradients(ur_backend *be, const Job &job);

/* The two sets of kernels. Each lays out and prepares the job, then runs one pass. */
bool fits_packed(const ur_backend *be, const ur_attention_args &a);
void run_packed(ur_backend *be, Job &job, bool backward);
void run_general(ur_backend *be, Job &job, bool backward);

} // namespace ur_cuda

#endif

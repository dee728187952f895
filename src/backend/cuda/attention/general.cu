/* Attention with every option and any head width, in plain float32 arithmetic.
 *
 * A pair has three coordinates: query, key and offset. A block owns SIDE values of one of them and
 * walks along another, so each result has a single writer. Heads pass through shared memory SIDE
 * channels at a time. */
#include "backend/cuda/attention/job.cuh"

namespace ur_cuda {
namespace {

constexpr int SIDE = WARP, PER_WARP = SIDE / (THREADS / WARP);

enum Axis { QUERY, KEY, OFFSET };

/* The pairs [own, other]. `other` runs along the keys if the block owns queries, else along the
 * queries. A thread has PER_WARP owned rows of the column that its lane gives. */
template <Axis OWN> struct Patch {
    Example e;
    int head, first_own, first_other;

    template <Axis AXIS> UR_DEVICE int at(int own, int other) const {
        own += first_own;
        other += first_other;
        int query = OWN == QUERY ? own : other;
        int key = OWN == QUERY ? other : OWN == KEY ? own : own - e.offset(query, 0);
        return AXIS == QUERY ? query : AXIS == KEY ? key : e.offset(query, key);
    }

    template <Axis AXIS> UR_DEVICE int lowest() const {
        return AXIS != OFFSET || OWN == OFFSET ? at<AXIS>(0, 0)
               : OWN == QUERY                  ? at<AXIS>(SIDE - 1, 0)
                                               : at<AXIS>(0, SIDE - 1);
    }

    /* The coordinate that follows from the other two takes nearly twice as many values. */
    template <Axis AXIS> static UR_DEVICE int extent() {
        return AXIS == (OWN == OFFSET ? KEY : OFFSET) ? 2 * SIDE - 1 : SIDE;
    }
};

UR_DEVICE int own_row(int n) {
    return warp_number() * PER_WARP + n;
}

/* Operands. A token outside the example reads as zeros. */
template <Axis AXIS> struct Tokens {
    static constexpr Axis axis = AXIS;
    Vectors x;
    const float *shift; /* optional */

    UR_DEVICE float operator()(int token, int channel) const {
        bool inside = token >= 0 && token < x.count;
        return inside ? x[token][channel] + (shift ? shift[channel] : 0) : 0;
    }
};

struct Table {
    static constexpr Axis axis = OFFSET;
    const ur_offset_table &table;
    int head;

    UR_DEVICE float operator()(int offset, int channel) const {
        return table.values[ur_offset_row(&table, offset) * table.row_step +
                            head * table.head_step + channel];
    }
};

struct Operands {
    Tokens<QUERY> content_q, position_q, d_y;
    Tokens<KEY> k, v;
    Table query_table, key_table;
};

UR_DEVICE Operands operands_of(const ur_attention_args &a, const Example &e, int head) {
    auto shifted_q = [&](const ur_shift &shift) -> Tokens<QUERY> {
        return {query_side(a.q, e, head),
                shift.values ? shift.values + head * a.head_dim : nullptr};
    };
    return {shifted_q(a.content_shift),
            shifted_q(a.position_shift),
            {query_side(a.d_y, e, head), nullptr},
            {key_side(a.k, e, head), nullptr},
            {key_side(a.v, e, head), nullptr},
            {a.query_table, head},
            {a.key_table, head}};
}

/* The odd row length puts a column's elements in different banks. */
using Staged = float[2 * SIDE - 1][SIDE + 1];

struct Shared {
    Staged left, right;
    alignas(16) float weights[SIDE][SIDE];
};

using PerPair = float[PER_WARP];

template <Axis OWN, class Operand>
UR_DEVICE void stage(Staged &to, const Patch<OWN> &t, const Operand &x, int first_channel,
                     int dim) {
    int channel = first_channel + lane_number();
    int lowest = t.template lowest<Operand::axis>();
#pragma unroll
    for (int row = warp_number(); row < t.template extent<Operand::axis>(); row += THREADS / WARP) {
        to[row][lane_number()] = channel < dim ? x(lowest + row, channel) : 0;
    }
}

template <Axis AXIS, Axis OWN> UR_DEVICE int staged_row(const Patch<OWN> &t, int own, int other) {
    return t.template at<AXIS>(own, other) - t.template lowest<AXIS>();
}

/* sums += x . y for each of the thread's pairs. */
template <Axis OWN, class X, class Y>
UR_DEVICE void add_dots(PerPair &sums, Shared &s, const Patch<OWN> &t, const X &x, const Y &y,
                        int dim) {
    for (int first = 0; first < dim; first += SIDE) {
        __syncthreads();
        stage(s.left, t, x, first, dim);
        stage(s.right, t, y, first, dim);
        __syncthreads();
#pragma unroll 8
        for (int c = 0; c < SIDE; c++) {
#pragma unroll
            for (int n = 0; n < PER_WARP; n++) {
                sums[n] += s.left[staged_row<X::axis>(t, own_row(n), lane_number())][c] *
                           s.right[staged_row<Y::axis>(t, own_row(n), lane_number())][c];
            }
        }
    }
}

/* Calls change(element, n) on the thread's elements of the owned rows of `out`. */
template <class Change>
UR_DEVICE void for_owned(const Vectors &out, int first_own, Range channels, Change change) {
    for (int c = channels.begin + lane_number(); c < channels.end; c += SIDE) {
#pragma unroll
        for (int n = 0; n < PER_WARP; n++) {
            if (first_own + own_row(n) < out.count) {
                change(out[first_own + own_row(n)][c], n);
            }
        }
    }
}

UR_DEVICE void clear(const Vectors &out, int first_own, int dim) {
    for_owned(out, first_own, {0, dim}, [](float &x, int) { x = 0; });
}

/* out[own] += the sum over the row's pairs of weight * x. */
template <Axis OWN, class X>
UR_DEVICE void add_mixed(const Vectors &out, Shared &s, const Patch<OWN> &t, const PerPair &weights,
                         const X &x, int dim) {
    for (int first = 0; first < dim; first += SIDE) {
        __syncthreads();
        stage(s.left, t, x, first, dim);
#pragma unroll
        for (int n = 0; n < PER_WARP; n++) {
            s.weights[own_row(n)][lane_number()] = weights[n];
        }
        __syncthreads();
        PerPair sums = {};
#pragma unroll 8
        for (int other = 0; other < SIDE; other++) {
#pragma unroll
            for (int n = 0; n < PER_WARP; n++) {
                sums[n] += s.weights[own_row(n)][other] *
                           s.left[staged_row<X::axis>(t, own_row(n), other)][lane_number()];
            }
        }
        for_owned(out, t.first_own, {first, UR_MIN(first + SIDE, dim)},
                  [&](float &element, int n) { element += sums[n]; });
    }
}

/* A pair outside the example has the score -infinity. */
struct Scores {
    PerPair score, gate, mask;
};

template <Axis OWN>
UR_DEVICE Scores scores_of(const Job &job, Shared &s, const Patch<OWN> &t, const Operands &x) {
    const ur_attention_args &a = job.a;
    int dim = int(a.head_dim);
    PerPair dots = {};
    add_dots(dots, s, t, x.content_q, x.k, dim);
    if (a.query_table.values) {
        add_dots(dots, s, t, x.position_q, x.query_table, dim);
    }
    if (a.key_table.values) {
        add_dots(dots, s, t, x.k, x.key_table, dim);
    }
    Scores out;
#pragma unroll
    for (int n = 0; n < PER_WARP; n++) {
        int i = t.template at<QUERY>(own_row(n), lane_number());
        int j = t.template at<KEY>(own_row(n), lane_number());
        bool inside = i < t.e.n_queries && j >= 0 && j < t.e.n_keys;
        Terms terms = inside ? terms_of(job, t.head)[t.e.offset(i, j)] : Terms{-INFINITY, 0};
        out.score[n] = dots[n] * (a.scale * LOG2_E) + terms.bias;
        out.gate[n] = terms.gate;
        out.mask[n] = a.dropout.rate > 0 ? mask_of(a, seed_of(a, t.e, i), j, t.head) : 1;
    }
    return out;
}

UR_ANYWHERE int tiles_for(size_t count) {
    return int(ceil_div(count, SIDE));
}

__global__ void __launch_bounds__(THREADS) forward_kernel(const __grid_constant__ Job job) {
    __shared__ Shared s;
    const ur_attention_args &a = job.a;
    int dim = int(a.head_dim);
    Place p = place_of(a, blockIdx.x, tiles_for(a.n_queries));
    Patch<QUERY> t = {p.example, p.head, p.tile * SIDE, 0};
    if (t.first_own >= t.e.n_queries) {
        return;
    }
    Operands x = operands_of(a, t.e, t.head);
    Vectors y = query_side(a.y, t.e, t.head);
    clear(y, t.first_own, dim);
    RunningSoftmax softmax[PER_WARP];
    PerPair factors = {};
    auto rescale = [&](float &element, int n) { element *= factors[n]; };
    Range keys = keys_seen(a, t.e, t.first_own, SIDE);
    for (t.first_other = keys.begin; t.first_other < keys.end; t.first_other += SIDE) {
        Scores pairs = scores_of(job, s, t, x);
        PerPair weights;
#pragma unroll
        for (int n = 0; n < PER_WARP; n++) {
            factors[n] = softmax[n].raise(across_lanes<Max>(pairs.score[n]));
            float share = exp2f(pairs.score[n] - softmax[n].base());
            softmax[n].sum += share;
            weights[n] = share * pairs.gate[n] * pairs.mask[n];
        }
        for_owned(y, t.first_own, {0, dim}, rescale);
        add_mixed(y, s, t, weights, x.v, dim);
    }
#pragma unroll
    for (int n = 0; n < PER_WARP; n++) {
        factors[n] = softmax[n].close<WARP>(a, p, t.first_own + own_row(n));
    }
    for_owned(y, t.first_own, {0, dim}, rescale);
}

/* With P the softmax and M the mask: d_gate = P M (d_y . v), d_bias = C d_gate - P (d_y . y). */
struct Slopes {
    PerPair weight, d_gate, d_bias, d_dot;
};

template <Axis OWN>
UR_DEVICE Slopes slopes_of(const Job &job, Shared &s, const Patch<OWN> &t, const Operands &x) {
    Scores pairs = scores_of(job, s, t, x);
    PerPair d_weight = {};
    add_dots(d_weight, s, t, x.d_y, x.v, int(job.a.head_dim));
    Slopes out;
#pragma unroll
    for (int n = 0; n < PER_WARP; n++) {
        int i = t.template at<QUERY>(own_row(n), lane_number());
        Query query = queries_of(job, t.e, t.head)[UR_MIN(i, t.e.n_queries - 1)];
        float softmax = exp2f(pairs.score[n] - query.log_sum);
        out.weight[n] = softmax * pairs.mask[n] * pairs.gate[n];
        out.d_gate[n] = softmax * pairs.mask[n] * d_weight[n];
        out.d_bias[n] = pairs.gate[n] * out.d_gate[n] - softmax * query.along;
        out.d_dot[n] = job.a.scale * out.d_bias[n];
    }
    return out;
}

__global__ void __launch_bounds__(THREADS) queries_kernel(const __grid_constant__ Job job) {
    __shared__ Shared s;
    const ur_attention_args &a = job.a;
    int dim = int(a.head_dim);
    Place p = place_of(a, blockIdx.x, tiles_for(a.n_queries));
    Patch<QUERY> t = {p.example, p.head, p.tile * SIDE, 0};
    if (t.first_own >= t.e.n_queries) {
        return;
    }
    Operands x = operands_of(a, t.e, t.head);
    Vectors d_q = query_side(a.d_q, t.e, t.head);
    Vectors by_position = {nullptr, int64_t(a.n_heads) * dim, 0};
    if (a.query_table.values) {
        by_position.data = job.d_q_by_position + (t.e.queries_before * a.n_heads + t.head) * dim;
        by_position.count = t.e.n_queries;
    }
    clear(d_q, t.first_own, dim);
    clear(by_position, t.first_own, dim);
    Range keys = keys_seen(a, t.e, t.first_own, SIDE);
    for (t.first_other = keys.begin; t.first_other < keys.end; t.first_other += SIDE) {
        Slopes slopes = slopes_of(job, s, t, x);
        add_mixed(d_q, s, t, slopes.d_dot, x.k, dim);
        if (a.query_table.values) {
            add_mixed(by_position, s, t, slopes.d_dot, x.query_table, dim);
        }
    }
    for (int c = 0; c < dim; c += SIDE) {
        for_owned(by_position, t.first_own, {c, UR_MIN(c + SIDE, dim)}, [&](float &part, int n) {
            d_q[t.first_own + own_row(n)][c + lane_number()] += part;
        });
    }
}

__global__ void __launch_bounds__(THREADS) keys_kernel(const __grid_constant__ Job job) {
    __shared__ Shared s;
    const ur_attention_args &a = job.a;
    int dim = int(a.head_dim);
    Place p = place_of(a, blockIdx.x, tiles_for(a.n_keys));
    Patch<KEY> t = {p.example, p.head, p.tile * SIDE, 0};
    if (t.first_own >= t.e.n_keys) {
        return;
    }
    Operands x = operands_of(a, t.e, t.head);
    Vectors d_k = key_side(a.d_k, t.e, t.head);
    Vectors d_v = key_side(a.d_v, t.e, t.head);
    clear(d_k, t.first_own, dim);
    clear(d_v, t.first_own, dim);
    Range queries = queries_seeing(a, t.e, t.first_own, SIDE);
    for (t.first_other = queries.begin; t.first_other < queries.end; t.first_other += SIDE) {
        Slopes slopes = slopes_of(job, s, t, x);
        add_mixed(d_v, s, t, slopes.weight, x.d_y, dim);
        add_mixed(d_k, s, t, slopes.d_dot, x.content_q, dim);
        if (a.key_table.values) {
            add_mixed(d_k, s, t, slopes.d_dot, x.key_table, dim);
        }
    }
}

/* Adds one example's pairs at the tile's offsets to the slab. */
UR_DEVICE void add_offsets(const Job &job, Shared &s, Patch<OFFSET> t, float *slab) {
    const ur_attention_args &a = job.a;
    int dim = int(a.head_dim);
    Range open = open_offsets(a, t.e);
    if (t.first_own >= open.end || t.first_own + SIDE <= open.begin) {
        return;
    }
    Operands x = operands_of(a, t.e, t.head);
    auto columns = [&](int first) { return Vectors{slab + first, job.slab_width, open.end}; };
    PerPair d_bias = {};
    PerPair d_gate = {};
    int begin = UR_MAX(t.e.offset(0, 0) - (t.first_own + SIDE - 1), 0);
    int end = UR_MIN(t.e.offset(0, t.e.n_keys) - t.first_own, t.e.n_queries);
    for (t.first_other = begin; t.first_other < end; t.first_other += SIDE) {
        Slopes slopes = slopes_of(job, s, t, x);
#pragma unroll
        for (int n = 0; n < PER_WARP; n++) {
            d_bias[n] += slopes.d_bias[n];
            d_gate[n] += slopes.d_gate[n];
        }
        if (a.query_table.values) {
            add_mixed(columns(2), s, t, slopes.d_dot, x.position_q, dim);
        }
        if (a.key_table.values) {
            add_mixed(columns(key_table_column(a)), s, t, slopes.d_dot, x.k, dim);
        }
    }
#pragma unroll
    for (int n = 0; n < PER_WARP; n++) {
        d_bias[n] = across_lanes<Sum>(d_bias[n]);
        d_gate[n] = across_lanes<Sum>(d_gate[n]);
    }
    for_owned(columns(0), t.first_own, {0, 2},
              [&](float &sum, int n) { sum += lane_number() == 0 ? d_bias[n] : d_gate[n]; });
}

/* The grid is [n_slabs, n_heads, tiles of offsets]; a slab takes every n_slabs-th example. */
__global__ void __launch_bounds__(THREADS) offsets_kernel(const __grid_constant__ Job job) {
    __shared__ Shared s;
    const ur_attention_args &a = job.a;
    Place p = place_of(a, blockIdx.x, tiles_for(a.n_queries + a.n_keys));
    size_t slab = size_t(p.example.number);
    for (size_t e = slab; e < a.n_examples; e += job.n_slabs) {
        Patch<OFFSET> t = {example_at(a, e), p.head, p.tile * SIDE - int(a.n_keys), 0};
        add_offsets(job, s, t, slab_of(job, slab, p.head));
    }
}

} // namespace

void run_general(ur_backend *be, Job &job, bool backward) {
    constexpr size_t enough_blocks = 2048;
    const ur_attention_args &a = job.a;
    size_t slab_blocks = a.n_heads * tiles_for(a.n_queries + a.n_keys);
    job.n_slabs = int(UR_CLAMP(enough_blocks / UR_MAX(slab_blocks, 1), 1, a.n_examples));
    if (!with_scratch(be, [&](Scratch &scratch) { lay_out_job(job, scratch, backward); })) {
        return;
    }
    prepare_job(be, job, backward);
    size_t n_heads = a.n_examples * a.n_heads;
    launch(be, backward ? queries_kernel : forward_kernel, {n_heads * tiles_for(a.n_queries)}, job);
    if (backward) {
        launch(be, keys_kernel, {n_heads * tiles_for(a.n_keys)}, job);
        launch(be, offsets_kernel, {job.n_slabs * slab_blocks}, job);
    }
}

} // namespace ur_cuda

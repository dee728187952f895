/* URPE attention on small graphs. A team of lanes owns one head of one token and shares out the
 * example's other tokens. It keeps CHUNK channels of the result in registers; a wider head takes
 * several teams. The backward pass recomputes the softmax, for the token as query and as key. */
#include "backend/cuda/reduce.cuh"

namespace ur_cuda {
namespace {

constexpr int TEAM = 4, BLOCK = 128;

using Args = ur_pair_attention_args;

UR_ANYWHERE size_t blocks_per_example(const Args &a, int chunk) {
    return ceil_div(a.longest * a.n_heads * ceil_div(a.head_dim, chunk) * TEAM, BLOCK);
}

/* One head of one example. Tokens are counted within the example. */
struct Task {
    int own, member;
    int n; /* 0 for a team past the example's end, which only takes part in the shuffles */
    int first_channel, n_channels;
    size_t first_token, first_pair, head;
};

template <int CHUNK> UR_DEVICE Task task_of(const Args &a, size_t block) {
    size_t per_example = blocks_per_example(a, CHUNK);
    size_t n_chunks = ceil_div(a.head_dim, CHUNK);
    size_t example = block / per_example;
    size_t team = (block % per_example * BLOCK + threadIdx.x) / TEAM;
    Task t;
    t.member = int(threadIdx.x % TEAM);
    t.first_channel = int(team % n_chunks) * CHUNK;
    t.n_channels = UR_MIN(int(a.head_dim) - t.first_channel, CHUNK);
    t.head = team / n_chunks % a.n_heads;
    t.own = int(team / n_chunks / a.n_heads);
    t.first_token = size_t(a.offsets[example]);
    t.first_pair = size_t(a.pair_offsets[example]);
    t.n = int(a.offsets[example + 1] - a.offsets[example]);
    t.n = t.own < t.n ? t.n : 0;
    return t;
}

enum Part { Q, K, V };

UR_DEVICE size_t part_at(const Args &a, const Task &t, Part part, int token) {
    return (((t.first_token + token) * 3 + part) * a.n_heads + t.head) * a.head_dim;
}

UR_DEVICE size_t head_at(const Args &a, const Task &t, int token) {
    return (t.first_token + token) * a.n_heads + t.head;
}

/* WIDTH is 4 where every head starts on a multiple of 16 bytes, else 1. */
template <int WIDTH> struct alignas(4 * WIDTH) Floats { float at[WIDTH]; };

template <int WIDTH> UR_DEVICE float dot(const float *x, const float *y, size_t count) {
    float sum = 0;
    for (int c = 0; c < int(count); c += WIDTH) {
        auto left = *reinterpret_cast<const Floats<WIDTH> *>(x + c);
        auto right = *reinterpret_cast<const Floats<WIDTH> *>(y + c);
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            sum += left.at[i] * right.at[i];
        }
    }
    return sum;
}

/* The team's chunk of a head. */
template <int CHUNK, int WIDTH> struct Total {
    float sums[CHUNK] = {};

    /* sums = keep * sums + weight * x */
    UR_DEVICE void add(const Task &t, float weight, const float *x, float keep = 1) {
#pragma unroll
        for (int c = 0; c < CHUNK; c += WIDTH) {
            if (c < t.n_channels) {
                auto values = *reinterpret_cast<const Floats<WIDTH> *>(x + t.first_channel + c);
#pragma unroll
                for (int i = 0; i < WIDTH; i++) {
                    sums[c + i] = keep * sums[c + i] + weight * values.at[i];
                }
            }
        }
    }

    /* Writes the sum over the team of scale * sums. */
    UR_DEVICE void store(const Task &t, float scale, float *base, size_t at) const {
#pragma unroll
        for (int c = 0; c < CHUNK; c++) {
            float sum = across_lanes<Sum, TEAM>(scale * sums[c]);
            if (t.n > 0 && c < t.n_channels && c % TEAM == t.member) {
                base[at + t.first_channel + c] = sum;
            }
        }
    }
};

struct Pair {
    size_t at; /* in B and C */
    float score, gate, mask;
};

template <int WIDTH> UR_DEVICE Pair pair_of(const Args &a, const Task &t, int i, int j) {
    Pair p;
    p.at = (t.first_pair + size_t(i) * t.n + j) * a.n_heads + t.head;
    p.gate = a.gate ? a.gate[p.at] : 1;
    p.score = a.bias[p.at] + a.scale * dot<WIDTH>(a.qkv + part_at(a, t, Q, i),
                                                  a.qkv + part_at(a, t, K, j), a.head_dim);
    p.mask = a.dropout.rate > 0
                 ? ur_dropout_factor(ur_dropout_seed(&a.dropout, t.first_token + i),
                                     uint32_t(j * a.n_heads + t.head), a.dropout.rate)
                 : 1;
    return p;
}

template <int CHUNK, int WIDTH> __global__ void forward_kernel(Args a) {
    Task t = task_of<CHUNK>(a, blockIdx.x);
    Total<CHUNK, WIDTH> y;
    float top = -INFINITY;
    float sum = 0;
    for (int j = t.member; j < t.n; j += TEAM) {
        Pair p = pair_of<WIDTH>(a, t, t.own, j);
        float keep = expf(fminf(top - p.score, 0));
        top = fmaxf(top, p.score);
        float weight = expf(p.score - top);
        sum = keep * sum + weight;
        y.add(t, weight * p.gate * p.mask, a.qkv + part_at(a, t, V, j), keep);
    }
    float team_top = across_lanes<Max, TEAM>(top);
    float keep = expf(top - team_top);
    sum = across_lanes<Sum, TEAM>(keep * sum);
    y.store(t, keep / sum, a.y, head_at(a, t, t.own) * a.head_dim);
    if (t.n > 0 && t.member == 0 && t.first_channel == 0) {
        a.log_sum[head_at(a, t, t.own)] = team_top + logf(sum);
    }
}

struct Slopes {
    size_t at;
    float weight, d_score, d_gate;
};

/* With P the softmax and M the mask: d_gate = P M (d_y . v), d_score = C d_gate - P (d_y . y). */
template <int WIDTH> UR_DEVICE Slopes slopes_of(const Args &a, const Task &t, int i, int j) {
    Pair p = pair_of<WIDTH>(a, t, i, j);
    size_t query = head_at(a, t, i);
    const float *d_y = a.d_y + query * a.head_dim;
    float softmax = expf(p.score - a.log_sum[query]);
    float d_gate = softmax * p.mask * dot<WIDTH>(d_y, a.qkv + part_at(a, t, V, j), a.head_dim);
    float along = dot<WIDTH>(d_y, a.y + query * a.head_dim, a.head_dim);
    return {p.at, softmax * p.gate * p.mask, p.gate * d_gate - softmax * along, d_gate};
}

template <int CHUNK, int WIDTH> UR_DEVICE void backward_as_query(const Args &a, const Task &t) {
    Total<CHUNK, WIDTH> d_q;
    for (int j = t.member; j < t.n; j += TEAM) {
        Slopes s = slopes_of<WIDTH>(a, t, t.own, j);
        d_q.add(t, s.d_score, a.qkv + part_at(a, t, K, j));
        if (t.first_channel == 0) {
            a.d_bias[s.at] += s.d_score;
            if (a.gate) {
                a.d_gate[s.at] += s.d_gate;
            }
        }
    }
    d_q.store(t, a.scale, a.d_qkv, part_at(a, t, Q, t.own));
}

template <int CHUNK, int WIDTH> UR_DEVICE void backward_as_key(const Args &a, const Task &t) {
    Total<CHUNK, WIDTH> d_k;
    Total<CHUNK, WIDTH> d_v;
    for (int i = t.member; i < t.n; i += TEAM) {
        Slopes s = slopes_of<WIDTH>(a, t, i, t.own);
        d_k.add(t, s.d_score, a.qkv + part_at(a, t, Q, i));
        d_v.add(t, s.weight, a.d_y + head_at(a, t, i) * a.head_dim);
    }
    d_k.store(t, a.scale, a.d_qkv, part_at(a, t, K, t.own));
    d_v.store(t, 1, a.d_qkv, part_at(a, t, V, t.own));
}

template <int CHUNK, int WIDTH> __global__ void backward_kernel(Args a) {
    Task t = task_of<CHUNK>(a, blockIdx.x / 2);
    if (blockIdx.x % 2 == 0) {
        backward_as_query<CHUNK, WIDTH>(a, t);
    } else {
        backward_as_key<CHUNK, WIDTH>(a, t);
    }
}

template <int CHUNK, int WIDTH> void run_as(ur_backend *be, const Args &a, bool backward) {
    size_t n_blocks = a.n_examples * blocks_per_example(a, CHUNK);
    if (backward) {
        launch(be, backward_kernel<CHUNK, WIDTH>, {2 * n_blocks, BLOCK}, a);
    } else {
        launch(be, forward_kernel<CHUNK, WIDTH>, {n_blocks, BLOCK}, a);
    }
}

void run(ur_backend *be, const Args &a, bool backward) {
    uintptr_t addresses = uintptr_t(a.qkv) | uintptr_t(a.y) | uintptr_t(backward ? a.d_y : nullptr);
    if (addresses % sizeof(Floats<4>) != 0 || a.head_dim % 4 != 0) {
        run_as<16, 1>(be, a, backward);
    } else if (a.head_dim <= 8) {
        run_as<8, 4>(be, a, backward);
    } else {
        run_as<32, 4>(be, a, backward);
    }
}

} // namespace

void pair_attention_forward(ur_backend *be, const ur_pair_attention_args *args) {
    run(be, *args, false);
}

void pair_attention_backward(ur_backend *be, const ur_pair_attention_args *args) {
    run(be, *args, true);
}

} // namespace ur_cuda

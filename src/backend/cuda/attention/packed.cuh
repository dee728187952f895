/* Attention on tensor cores, at float32's accuracy.
 *
 * Each operand is scaled by a power of two into float16's range and split into two float16 parts,
 * x = high + low, which together hold 22 significant bits. A product is then the three terms
 * low high + high low + high high, summed in float32 (after Ootomo and Yokota 2022). Float16 runs
 * at twice TF32's rate, and Turing has it too. Under URPE_TF32 only the high part is kept, which
 * has TF32's 11 bits.
 *
 * q, k, v and d_y are split once per pass into tiles. A block keeps ROWS queries or keys in
 * registers, 16 to a warp, while the other side's tiles stream through shared memory. */
#ifndef UR_BACKEND_CUDA_ATTENTION_PACKED_CUH
#define UR_BACKEND_CUDA_ATTENTION_PACKED_CUH

#include "backend/cuda/attention/job.cuh"
#include "backend/cuda/hardware.cuh"

namespace ur_cuda {

constexpr int ROWS = 64, STEP = 32, BLOCK = ROWS / 16 * WARP;
static_assert(ROWS <= MARGIN && MARGIN % ROWS == 0 && ROWS % STEP == 0 && ROWS + STEP <= BLOCK);

/* STEP tokens of one head, padded with zeros to DIM channels. Each 16 tokens x 16 channels are four
 * 8 x 8 matrices, running down and then across, with a uint4 to a row. */
template <int DIM_, int PARTS_> struct Tile {
    static constexpr int DIM = DIM_, PARTS = PARTS_;
    uint4 rows[PARTS][STEP / 16][DIM / 16][WARP];
    float unit; /* the values are unit * (high + low) */
};

/* Tiles are [n_heads, room / STEP], and are read through tiles_of(). */
struct Operand {
    void *tiles;
    size_t room; /* see room_for() */
    bool of_keys;
};

struct Packed {
    Job job;
    Operand q, k, v, d_y;
    int query_tiles, key_tiles; /* of ROWS tokens, in the longest example */
    int query_blocks;           /* per head, in the backward pass */
};

template <class T> UR_DEVICE T *tiles_of(const Operand &x, const Place &p) {
    const Example &e = p.example;
    size_t start = room_for(e.number, x.of_keys ? e.keys_before : e.queries_before);
    return static_cast<T *>(x.tiles) + (p.head * x.room + start) / STEP;
}

/* Calls visit(an empty pointer to the tile type that suits the call). */
template <class Visit>
void with_tile_type(const ur_backend *be, const ur_attention_args &a, Visit visit) {
    auto either = [&](auto *exact, auto *rough) {
        state_of(be).tf32 ? visit(rough) : visit(exact);
    };
    if (a.head_dim <= 32) {
        either(static_cast<Tile<32, 2> *>(nullptr), static_cast<Tile<32, 1> *>(nullptr));
    } else if (a.head_dim <= 64) {
        either(static_cast<Tile<64, 2> *>(nullptr), static_cast<Tile<64, 1> *>(nullptr));
    } else {
        either(static_cast<Tile<128, 2> *>(nullptr), static_cast<Tile<128, 1> *>(nullptr));
    }
}

/* Powers of two with up * down = 1, which bring `largest` to between 2^14 and 2^15. */
struct Scaling {
    float up, down;
};

UR_DEVICE Scaling scaling_for(float largest) {
    uint32_t exponent = UR_MAX(__float_as_uint(largest) >> 23, 15U);
    return {__uint_as_float((268 - exponent) << 23), __uint_as_float((exponent - 14) << 23)};
}

/* Sets word `at` of each part. */
template <int PARTS>
UR_DEVICE void split(uint32_t (&parts)[PARTS][4], int at, float first, float second) {
    parts[0][at] = to_halves(first, second);
    if constexpr (PARTS == 2) {
        float2 high = from_halves(parts[0][at]);
        parts[1][at] = to_halves(first - high.x, second - high.y);
    }
}

/* A warp's 16 rows of COLS floats. Element [n][i] of a thread is at row_of(i / 2), col_of(n, i). */
template <int COLS> using Strip = float[COLS / 8][4];

UR_DEVICE int row_of(int half) {
    return 16 * warp_number() + lane_number() / 4 + 8 * half;
}

UR_DEVICE int col_of(int n, int i) {
    return 8 * n + 2 * (lane_number() % 4) + i % 2;
}

template <int COLS, class Visit> UR_DEVICE void for_strip(Visit visit) {
#pragma unroll
    for (int n = 0; n < COLS / 8; n++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            visit(n, i);
        }
    }
}

/* A warp's 16 tokens, as left operands. */
template <class T> struct Held {
    uint32_t words[T::DIM / 16][T::PARTS][4];
    float unit;

    UR_DEVICE Held(const T *tiles, int first_of_block) {
        int first = first_of_block + 16 * warp_number();
        const T &tile = tiles[first / STEP];
        unit = tile.unit;
#pragma unroll
        for (int k = 0; k < T::DIM / 16; k++) {
#pragma unroll
            for (int i = 0; i < 4 * T::PARTS; i++) {
                const uint4 *matrix = &tile.rows[i / 4][first % STEP / 16][k][i % 4 * 8];
                words[k][i / 4][i % 4] = reinterpret_cast<const uint32_t *>(matrix)[lane_number()];
            }
        }
    }
};

/* c[16, 16 N] += a b', for N right operands of 16 x 16. The small terms go first. */
template <int PARTS, int N>
UR_DEVICE void add_product(float (&c)[2 * N][4], const uint32_t (&a)[PARTS][4],
                           const uint32_t (&b)[N][PARTS][4]) {
#pragma unroll
    for (int term = 2 * PARTS - 2; term >= 0; term--) {
#pragma unroll
        for (int n = 0; n < 2 * N; n++) {
            const uint32_t *right = b[n / 2][term % 2] + n % 2 * 2;
            multiply_add(c[n], a[term / 2], right[0], right[1]);
        }
    }
}

/* dots[row, col] = x[row] . tile[col], in units of x.unit * tile.unit. */
template <class T> UR_DEVICE void find_dots(Strip<STEP> &dots, const Held<T> &x, const T &tile) {
    int lane = lane_number();
    int across_then_down = lane % 8 + (lane & 8) * 2 + (lane & 16) / 2;
    for_strip<STEP>([&](int n, int i) { dots[n][i] = 0; });
#pragma unroll
    for (int k = 0; k < T::DIM / 16; k++) {
        uint32_t right[STEP / 16][T::PARTS][4];
#pragma unroll
        for (int i = 0; i < STEP / 16 * T::PARTS; i++) {
            int n = i / T::PARTS, part = i % T::PARTS;
            load_matrices<false>(right[n][part], &tile.rows[part][n][k][across_then_down]);
        }
        add_product<T::PARTS, STEP / 16>(dots, x.words[k], right);
    }
}

/* sums[row] += the sum over col of weights[row, col] * tile[col]. Each row of weights gets a
 * scaling of its own. Tensor cores truncate as they add, so they only sum within the tile. */
template <class T>
UR_DEVICE void add_mixed(Strip<T::DIM> &sums, const Strip<STEP> &weights, const T &tile) {
    float largest[2] = {};
    for_strip<STEP>(
        [&](int n, int i) { largest[i / 2] = fmaxf(largest[i / 2], fabsf(weights[n][i])); });
    Scaling scalings[2] = {scaling_for(across_lanes<Max, 4>(largest[0])),
                           scaling_for(across_lanes<Max, 4>(largest[1]))};
    uint32_t left[STEP / 16][T::PARTS][4];
    for_strip<STEP>([&](int n, int i) {
        float up = scalings[i / 2].up;
        if (i % 2 == 0) {
            split(left[n / 2], n % 2 * 2 + i / 2, up * weights[n][i], up * weights[n][i + 1]);
        }
    });
    float units[2] = {scalings[0].down * tile.unit, scalings[1].down * tile.unit};
#pragma unroll
    for (int first = 0; first < T::DIM; first += 32) {
        Strip<32> part_sums = {};
#pragma unroll
        for (int k = 0; k < STEP / 16; k++) {
            uint32_t right[2][T::PARTS][4];
#pragma unroll
            for (int i = 0; i < 2 * T::PARTS; i++) {
                int n = i / T::PARTS, part = i % T::PARTS;
                load_matrices<true>(right[n][part],
                                    &tile.rows[part][k][first / 16 + n][lane_number()]);
            }
            add_product<T::PARTS, 2>(part_sums, left[k], right);
        }
        for_strip<32>(
            [&](int n, int i) { sums[first / 8 + n][i] += units[i / 2] * part_sums[n][i]; });
    }
}

/* Writes factors[half] * sums to the block's rows of `out`. */
template <int DIM>
UR_DEVICE void store_rows(const Vectors &out, int first, int dim, const Strip<DIM> &sums,
                          const float (&factors)[2]) {
    bool in_pairs = dim % 2 == 0 && out.step % 2 == 0 && uintptr_t(out.data) % sizeof(float2) == 0;
    for_strip<DIM>([&](int n, int i) {
        int row = first + row_of(i / 2);
        if (row >= out.count || col_of(n, i) >= dim) {
            return;
        }
        float *to = out[row] + col_of(n, i);
        float factor = factors[i / 2];
        if (!in_pairs) {
            *to = factor * sums[n][i];
        } else if (i % 2 == 0) {
            *reinterpret_cast<float2 *>(to) = {factor * sums[n][i], factor * sums[n][i + 1]};
        }
    });
}

/* One step of the other side. */
template <class T> struct alignas(128) Stage {
    alignas(128) T scored; /* k or q */
    alignas(128) T valued; /* v or d_y */
    Terms terms[ROWS + STEP];
    Query queries[STEP]; /* only if the block holds keys */

    /* The terms start at the offset that `first_term` points to. */
    UR_DEVICE void fetch(const T *scored_from, const T *valued_from, const Terms *first_term) {
        constexpr int count = sizeof(T) / sizeof(uint4);
#pragma unroll
        for (int first = 0; first < count; first += BLOCK) {
            int at = first + int(threadIdx.x);
            if (first + BLOCK <= count || at < count) {
                start_copy(reinterpret_cast<uint4 *>(&scored) + at,
                           reinterpret_cast<const uint4 *>(scored_from) + at);
                start_copy(reinterpret_cast<uint4 *>(&valued) + at,
                           reinterpret_cast<const uint4 *>(valued_from) + at);
            }
        }
        if (threadIdx.x < ROWS + STEP) {
            start_copy(terms + threadIdx.x, first_term + threadIdx.x);
        }
    }
};

/* Calls use(stage, first token) for each step that meets `tokens`, while fetch(stage, first token)
 * brings the next one. */
template <class T, class Fetch, class Use>
UR_DEVICE void sweep(Stage<T> (&stages)[2], Range tokens, Fetch fetch, Use use) {
    if (tokens.begin >= tokens.end) {
        return;
    }
    int first = tokens.begin / STEP * STEP;
    __syncthreads();
    fetch(stages[0], first);
    for (int turn = 0; first < tokens.end; first += STEP, turn ^= 1) {
        finish_copies();
        __syncthreads();
        if (first + STEP < tokens.end) {
            fetch(stages[turn ^ 1], first + STEP);
        }
        use(stages[turn], first);
    }
}

/* What the kernels that hold queries have in common. */
template <class T> struct QueryBlock {
    const Packed &packed;
    Place place;
    int first_query;
    Held<T> q;

    UR_DEVICE QueryBlock(const Packed &p, const Place &at, int first)
        : packed(p), place(at), first_query(first), q(tiles_of<T>(p.q, at), first) {
    }

    template <class Use> UR_DEVICE void sweep_keys(Stage<T> (&stages)[2], Use use) const {
        const Job &job = packed.job;
        const T *k = tiles_of<T>(packed.k, place);
        const T *v = tiles_of<T>(packed.v, place);
        const Terms *terms = terms_of(job, place.head) + lowest_offset(0);
        auto fetch = [&](Stage<T> &stage, int first_key) {
            stage.fetch(k + first_key / STEP, v + first_key / STEP, terms + first_key);
        };
        sweep(stages, keys_seen(job.a, place.example, first_query, ROWS), fetch, use);
    }

    /* The offset of the stage's first term. */
    UR_DEVICE int lowest_offset(int first_key) const {
        return place.example.offset(first_query + ROWS, first_key);
    }

    static UR_DEVICE Terms terms_at(const Stage<T> &stage, int n, int i) {
        return stage.terms[ROWS + col_of(n, i) - row_of(i / 2)];
    }

    UR_DEVICE void find_scores(Strip<STEP> &scores, const Stage<T> &stage, int first_key) const {
        find_dots(scores, q, stage.scored);
        float unit = packed.job.a.scale * LOG2_E * q.unit * stage.scored.unit;
        for_strip<STEP>(
            [&](int n, int i) { scores[n][i] = unit * scores[n][i] + terms_at(stage, n, i).bias; });
        int n_keys = place.example.n_keys - first_key;
        if (n_keys < STEP) {
            for_strip<STEP>([&](int n, int i) {
                scores[n][i] = col_of(n, i) < n_keys ? scores[n][i] : -INFINITY;
            });
        }
    }

    UR_DEVICE void drop(Strip<STEP> &x, const uint32_t (&seeds)[2], int first_key) const {
        if (packed.job.a.dropout.rate > 0) {
            for_strip<STEP>([&](int n, int i) {
                x[n][i] *=
                    mask_of(packed.job.a, seeds[i / 2], first_key + col_of(n, i), place.head);
            });
        }
    }
};

/* The kernel for d_q also sums along diagonals. Its rows have zeros between them, so that reads
 * along a diagonal need no bounds; this length also keeps the writes in different banks. */
constexpr int DIAGONAL_ROW = STEP + 24;

template <class T> struct QueriesShared {
    Stage<T> stages[2];
    alignas(16) float2 diagonals[8 + ROWS / 2 * DIAGONAL_ROW];
};

void packed_forward(ur_backend *be, const Packed &packed);
void packed_backward_queries(ur_backend *be, const Packed &packed);
void packed_backward_keys(ur_backend *be, const Packed &packed);

} // namespace ur_cuda

#endif

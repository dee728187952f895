/* d_q, and the gradients of bias and gate by offset. With P the softmax and M the mask:
 * d_gate = P M (d_y . v), d_bias = C d_gate - P (d_y . y), d_q = scale * the sum of d_bias k. */
#include "backend/cuda/attention/packed.cuh"

namespace ur_cuda {
namespace {

/* A thread's two rows are 8 apart, so it can add the elements 8 columns apart that share a
 * diagonal. That leaves STEP + 8 sums in each of a warp's 8 rows; column c of row g is at the
 * warp's diagonal c - 8 - g. */
UR_DEVICE void spread_diagonals(float2 *diagonals, const Strip<STEP> &d_bias,
                                const Strip<STEP> &d_gate) {
    float2 *row = diagonals + 8 + threadIdx.x / 4 * DIAGONAL_ROW;
#pragma unroll
    for (int n = 0; n <= STEP / 8; n++) {
        auto joined = [&](const Strip<STEP> &x, int i) {
            return n == 0 ? x[0][2 + i] : n == STEP / 8 ? x[n - 1][i] : x[n - 1][i] + x[n][2 + i];
        };
        *reinterpret_cast<float4 *>(row + col_of(n, 0)) = {joined(d_bias, 0), joined(d_gate, 0),
                                                           joined(d_bias, 1), joined(d_gate, 1)};
    }
}

/* Adds the block's pairs with col - row = diagonal. */
UR_DEVICE float2 add_diagonal(float2 sum, const float2 *diagonals, int diagonal) {
#pragma unroll
    for (int warp = 0; warp < ROWS / 16; warp++) {
        int col = diagonal + 16 * warp + 8;
        if (col > -8 && col < STEP + 8) {
#pragma unroll
            for (int g = 0; g < 8; g++) {
                float2 term = diagonals[8 + (8 * warp + g) * DIAGONAL_ROW + col + g];
                sum.x += term.x;
                sum.y += term.y;
            }
        }
    }
    return sum;
}

template <class T>
UR_DEVICE void take_queries(const Packed &packed, const Place &p, int first, float2 *slab) {
    const Job &job = packed.job;
    auto &shared = dynamic_shared<QueriesShared<T>>();
    QueryBlock<T> block(packed, p, first);
    Held<T> d_y(tiles_of<T>(packed.d_y, p), first);
    const Query *all = queries_of(job, p.example, p.head) + first;
    Query queries[2] = {all[row_of(0)], all[row_of(1)]};
    Strip<T::DIM> d_q = {};
    block.sweep_keys(shared.stages, [&](const Stage<T> &stage, int first_key) {
        /* An offset always falls to the same thread, so the slab needs no barrier. */
        int lowest = block.lowest_offset(first_key);
        int term = (int(threadIdx.x) - lowest) & (BLOCK - 1);
        bool sums = slab && term < ROWS + STEP;
        float2 earlier = sums ? slab[lowest + term] : float2{};

        Strip<STEP> d_bias;
        Strip<STEP> d_gate;
        find_dots(d_gate, d_y, stage.valued);
        block.drop(d_gate, {queries[0].seed, queries[1].seed}, first_key);
        block.find_scores(d_bias, stage, first_key);
        float unit = d_y.unit * stage.valued.unit;
        for_strip<STEP>([&](int n, int i) {
            float softmax = fast_exp2(d_bias[n][i] - queries[i / 2].log_sum);
            d_gate[n][i] *= unit * softmax;
            d_bias[n][i] =
                block.terms_at(stage, n, i).gate * d_gate[n][i] - softmax * queries[i / 2].along;
        });
        if (slab) {
            spread_diagonals(shared.diagonals, d_bias, d_gate);
        }
        add_mixed(d_q, d_bias, stage.scored);
        if (slab) {
            __syncthreads();
        }
        if (sums) {
            slab[lowest + term] = add_diagonal(earlier, shared.diagonals, term - ROWS);
        }
    });
    store_rows<T::DIM>(query_side(job.a.d_q, p.example, p.head), first, int(job.a.head_dim), d_q,
                       {job.a.scale, job.a.scale});
}

/* A block takes every query_blocks-th tile of one head, through all examples. */
template <class T>
__global__ void __launch_bounds__(BLOCK, T::DIM <= 64 ? 2 : 1)
    queries_kernel(const __grid_constant__ Packed packed) {
    const Job &job = packed.job;
    int head = int(blockIdx.x / packed.query_blocks);
    unsigned number = blockIdx.x % packed.query_blocks;
    float2 *slab = nullptr;
    if (job.n_slabs > 0) {
        slab = reinterpret_cast<float2 *>(slab_of(job, number, head));
        auto &diagonals = dynamic_shared<QueriesShared<T>>().diagonals;
        for (size_t i = threadIdx.x; i < UR_COUNT(diagonals); i += BLOCK) {
            diagonals[i] = {};
        }
    }
    unsigned n_tiles = packed.query_tiles;
    for (unsigned task = number; task < job.a.n_examples * n_tiles; task += packed.query_blocks) {
        Place p = {example_at(job.a, task / n_tiles), head, int(n_tiles - 1 - task % n_tiles)};
        if (p.tile * ROWS < p.example.n_queries) {
            take_queries<T>(packed, p, p.tile * ROWS, slab);
        }
    }
}

template <class T> void start(ur_backend *be, const Packed &packed, const T *) {
    size_t n_blocks = packed.job.a.n_heads * packed.query_blocks;
    launch(be, queries_kernel<T>, {n_blocks, BLOCK, sizeof(QueriesShared<T>)}, packed);
}

} // namespace

void packed_backward_queries(ur_backend *be, const Packed &packed) {
    with_tile_type(be, packed.job.a, [&](auto *tile) { start(be, packed, tile); });
}

} // namespace ur_cuda

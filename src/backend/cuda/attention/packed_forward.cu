#include "backend/cuda/attention/packed.cuh"

namespace ur_cuda {
namespace {

template <class T>
__global__ void __launch_bounds__(BLOCK, T::DIM <= 64 ? 3 : 1)
    forward_kernel(const __grid_constant__ Packed packed) {
    const ur_attention_args &a = packed.job.a;
    /* Backwards, since under a causal mask the last queries take longest. */
    Place p = place_of(a, gridDim.x - 1 - blockIdx.x, packed.query_tiles);
    int first = p.tile * ROWS;
    if (first >= p.example.n_queries) {
        return;
    }
    QueryBlock<T> block(packed, p, first);
    uint32_t seeds[2] = {seed_of(a, p.example, first + row_of(0)),
                         seed_of(a, p.example, first + row_of(1))};
    RunningSoftmax softmax[2];
    Strip<T::DIM> y = {};
    block.sweep_keys(dynamic_shared<Stage<T>[2]>(), [&](const Stage<T> &stage, int first_key) {
        Strip<STEP> x;
        block.find_scores(x, stage, first_key);
        float top[2] = {-INFINITY, -INFINITY};
        for_strip<STEP>([&](int n, int i) { top[i / 2] = fmaxf(top[i / 2], x[n][i]); });
        float keep[2] = {softmax[0].raise(across_lanes<Max, 4>(top[0])),
                         softmax[1].raise(across_lanes<Max, 4>(top[1]))};
        for_strip<T::DIM>([&](int n, int i) { y[n][i] *= keep[i / 2]; });
        for_strip<STEP>([&](int n, int i) {
            float share = fast_exp2(x[n][i] - softmax[i / 2].base());
            softmax[i / 2].sum += share;
            x[n][i] = share * block.terms_at(stage, n, i).gate;
        });
        block.drop(x, seeds, first_key);
        add_mixed(y, x, stage.valued);
    });
    float factors[2] = {softmax[0].close<4>(a, p, first + row_of(0)),
                        softmax[1].close<4>(a, p, first + row_of(1))};
    store_rows<T::DIM>(query_side(a.y, p.example, p.head), first, int(a.head_dim), y, factors);
}

template <class T> void start(ur_backend *be, const Packed &packed, const T *) {
    size_t n_blocks = packed.job.a.n_examples * packed.job.a.n_heads * packed.query_tiles;
    launch(be, forward_kernel<T>, {n_blocks, BLOCK, sizeof(Stage<T>[2])}, packed);
}

} // namespace

void packed_forward(ur_backend *be, const Packed &packed) {
    with_tile_type(be, packed.job.a, [&](auto *tile) { start(be, packed, tile); });
}

} // namespace ur_cuda

/* d_k and d_v. Rows are keys here, and columns queries. With P the softmax and W = P M C the
 * weights of the values: d_v = the sum of W d_y, d_k = scale * the sum of (W (d_y . v) - P (d_y .
 * y)) q. */
#include "backend/cuda/attention/packed.cuh"

namespace ur_cuda {
namespace {

template <class T>
__global__ void __launch_bounds__(BLOCK, T::DIM <= 64 ? 2 : 1)
    keys_kernel(const __grid_constant__ Packed packed) {
    const Job &job = packed.job;
    const ur_attention_args &a = job.a;
    Place p = place_of(a, blockIdx.x, packed.key_tiles);
    int first = p.tile * ROWS;
    if (first >= p.example.n_keys) {
        return;
    }
    Held<T> k(tiles_of<T>(packed.k, p), first);
    Held<T> v(tiles_of<T>(packed.v, p), first);
    const T *q = tiles_of<T>(packed.q, p);
    const T *d_y = tiles_of<T>(packed.d_y, p);
    const Query *queries = queries_of(job, p.example, p.head);
    const Terms *terms = terms_of(job, p.head) + p.example.offset(STEP, first);
    auto fetch = [&](Stage<T> &stage, int first_query) {
        stage.fetch(q + first_query / STEP, d_y + first_query / STEP, terms - first_query);
        if (threadIdx.x < STEP) {
            start_copy(stage.queries + threadIdx.x, queries + first_query + threadIdx.x);
        }
    };
    Strip<T::DIM> d_k = {};
    Strip<T::DIM> d_v = {};
    auto use = [&](const Stage<T> &stage, int) {
        Strip<STEP> weights;
        Strip<STEP> d_score;
        find_dots(weights, k, stage.scored);
        float unit = a.scale * LOG2_E * k.unit * stage.scored.unit;
        for_strip<STEP>([&](int n, int i) {
            Terms pair = stage.terms[STEP + row_of(i / 2) - col_of(n, i)];
            const Query &query = stage.queries[col_of(n, i)];
            float softmax = fast_exp2(unit * weights[n][i] + pair.bias - query.log_sum);
            weights[n][i] = softmax * pair.gate;
            d_score[n][i] = -softmax * query.along;
        });
        if (a.dropout.rate > 0) {
            for_strip<STEP>([&](int n, int i) {
                uint32_t seed = stage.queries[col_of(n, i)].seed;
                weights[n][i] *= mask_of(a, seed, first + row_of(i / 2), p.head);
            });
        }
        Strip<STEP> d_weights;
        find_dots(d_weights, v, stage.valued);
        unit = v.unit * stage.valued.unit;
        for_strip<STEP>(
            [&](int n, int i) { d_score[n][i] += weights[n][i] * (unit * d_weights[n][i]); });
        add_mixed(d_v, weights, stage.valued);
        add_mixed(d_k, d_score, stage.scored);
    };
    sweep(dynamic_shared<Stage<T>[2]>(), queries_seeing(a, p.example, first, ROWS), fetch, use);
    int dim = int(a.head_dim);
    store_rows<T::DIM>(key_side(a.d_k, p.example, p.head), first, dim, d_k, {a.scale, a.scale});
    store_rows<T::DIM>(key_side(a.d_v, p.example, p.head), first, dim, d_v, {1, 1});
}

template <class T> void start(ur_backend *be, const Packed &packed, const T *) {
    size_t n_blocks = packed.job.a.n_examples * packed.job.a.n_heads * packed.key_tiles;
    launch(be, keys_kernel<T>, {n_blocks, BLOCK, sizeof(Stage<T>[2])}, packed);
}

} // namespace

void packed_backward_keys(ur_backend *be, const Packed &packed) {
    with_tile_type(be, packed.job.a, [&](auto *tile) { start(be, packed, tile); });
}

} // namespace ur_cuda

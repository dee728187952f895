/* Reductions. Each adds in an order that depends on the shape alone, so results repeat exactly. */
#ifndef UR_BACKEND_CUDA_REDUCE_CUH
#define UR_BACKEND_CUDA_REDUCE_CUH

#include "backend/cuda/device.cuh"

namespace ur_cuda {

struct Sum {
    static constexpr float nothing = 0;
    static UR_DEVICE float of(float a, float b) {
        return a + b;
    }
};

struct Max {
    static constexpr float nothing = -INFINITY;
    static UR_DEVICE float of(float a, float b) {
        return fmaxf(a, b);
    }
};

/* Over each group of LANES neighbouring lanes, which all get the result. The whole warp calls. */
template <class Op, int LANES = WARP> UR_DEVICE float across_lanes(float x) {
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
        x = Op::of(x, __shfl_xor_sync(ALL_LANES, x, distance));
    }
    return x;
}

/* Likewise over the block. */
template <class Op> UR_DEVICE float across_block(float x) {
    __shared__ float by_warp[WARP];
    x = across_lanes<Op>(x);
    __syncthreads();
    if (lane_number() == 0) {
        by_warp[warp_number()] = x;
    }
    __syncthreads();
    return across_lanes<Op>(lane_number() < int(blockDim.x / WARP) ? by_warp[lane_number()]
                                                                   : Op::nothing);
}

/* A source of terms for sum_columns(). */
struct Matrix {
    const float *x;
    size_t cols;
    UR_DEVICE float operator()(size_t row, size_t col) const {
        return x[row * cols + col];
    }
};

/* Two sinks for its sums. */
struct AddTo {
    float *sums;
    UR_DEVICE void operator()(size_t col, float sum) const {
        sums[col] += sum;
    }
};

struct StoreIn {
    float *sums;
    UR_DEVICE void operator()(size_t col, float sum) const {
        sums[col] = sum;
    }
};

/* A block takes WARP columns of one slice of the rows; slice s gives sink(s * cols + col). */
template <class Terms, class Sink>
__global__ void __launch_bounds__(MOST_THREADS)
    column_kernel(Terms terms, Sink sink, size_t rows, size_t cols, size_t slice_rows) {
    __shared__ float by_warp[WARP][WARP];
    size_t n_strips = ceil_div(cols, WARP);
    size_t slice = blockIdx.x / n_strips;
    size_t col = blockIdx.x % n_strips * WARP + lane_number();
    size_t end = col < cols ? UR_MIN((slice + 1) * slice_rows, rows) : 0;
    int n_warps = int(blockDim.x / WARP);
    float sum = 0;
#pragma unroll 8
    for (size_t row = slice * slice_rows + warp_number(); row < end; row += n_warps) {
        sum += terms(row, col);
    }
    by_warp[warp_number()][lane_number()] = sum;
    __syncthreads();
    if (warp_number() == 0 && col < cols) {
        for (int w = 1; w < n_warps; w++) {
            sum += by_warp[w][lane_number()];
        }
        sink(slice * cols + col, sum);
    }
}

template <class Terms, class Sink>
void sum_slices(ur_backend *be, Terms terms, Sink sink, size_t rows, size_t cols, size_t n_slices) {
    size_t slice_rows = ceil_div(rows, n_slices);
    int n_warps = int(UR_CLAMP(slice_rows / 8, 1, size_t{WARP}));
    launch(be, column_kernel<Terms, Sink>, {n_slices * ceil_div(cols, WARP), n_warps * WARP}, terms,
           sink, rows, cols, slice_rows);
}

/* Calls sink(col, the sum over rows of terms(row, col)). A tall matrix takes two stages. */
template <class Terms, class Sink>
void sum_columns(ur_backend *be, Terms terms, Sink sink, size_t rows, size_t cols) {
    constexpr size_t most_rows_at_once = 1024, slice_rows = 256;
    size_t n_slices = UR_MIN(rows / slice_rows, N_PARTIALS / UR_MAX(cols, 1));
    if (rows <= most_rows_at_once || n_slices <= 1) {
        sum_slices(be, terms, sink, rows, cols, 1);
        return;
    }
    float *partials = state_of(be).partials;
    sum_slices(be, terms, StoreIn{partials}, rows, cols, n_slices);
    sum_slices(be, Matrix{partials, cols}, sink, n_slices, cols, 1);
}

} // namespace ur_cuda

#endif

#include "backend/cuda/reduce.cuh"

namespace ur_cuda {

void column_sums(ur_backend *be, float *sums, const float *x, size_t rows, size_t cols) {
    sum_columns(be, Matrix{x, cols}, AddTo{sums}, rows, cols);
}

static __global__ void squares_kernel(float *by_block, const float *x, size_t count) {
    float sum = 0;
    for (size_t at = thread_number(); at < count; at += size_t{gridDim.x} * blockDim.x) {
        sum += x[at] * x[at];
    }
    sum = across_block<Sum>(sum);
    if (threadIdx.x == 0) {
        by_block[blockIdx.x] = sum;
    }
}

double sum_squares(ur_backend *be, const float *x, size_t count) {
    constexpr size_t most_blocks = 1024;
    size_t n_blocks = UR_MIN(ceil_div(count, 8 * THREADS), most_blocks);
    float by_block[most_blocks];
    launch(be, squares_kernel, {n_blocks}, state_of(be).partials, x, count);
    download(be, by_block, state_of(be).partials, n_blocks * sizeof(float));
    if (failed(be)) {
        return NAN;
    }
    double total = 0;
    for (size_t b = 0; b < n_blocks; b++) {
        total += by_block[b];
    }
    return total;
}

} // namespace ur_cuda

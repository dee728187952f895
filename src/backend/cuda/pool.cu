/* A thread takes one column of one example. */
#include "backend/cuda/device.cuh"

namespace ur_cuda {

template <bool BACKWARD> static __global__ void pool_kernel(ur_pool_args a) {
    size_t at = thread_number();
    if (at >= a.n_examples * a.cols) {
        return;
    }
    size_t col = at % a.cols;
    size_t begin = size_t(a.offsets[at / a.cols]);
    size_t end = size_t(a.offsets[at / a.cols + 1]);
    float weight = a.kind == UR_POOL_MEAN && end > begin ? a.scale / float(end - begin) : a.scale;
    if (a.kind == UR_POOL_MAX && end > begin) {
        for (size_t row = begin + 1; row < end; row++) {
            begin = a.x[row * a.cols + col] > a.x[begin * a.cols + col] ? row : begin;
        }
        end = begin + 1;
    }
    if constexpr (BACKWARD) {
        float share = weight * a.d_y[at];
        for (size_t row = begin; row < end; row++) {
            a.d_x[row * a.cols + col] += share;
        }
    } else {
        float sum = 0;
        for (size_t row = begin; row < end; row++) {
            sum += a.x[row * a.cols + col];
        }
        a.y[at] = weight * sum;
    }
}

void pool_forward(ur_backend *be, const ur_pool_args *args) {
    launch(be, pool_kernel<false>, grid_for(args->n_examples * args->cols), *args);
}

void pool_backward(ur_backend *be, const ur_pool_args *args) {
    launch(be, pool_kernel<true>, grid_for(args->n_examples * args->cols), *args);
}

} // namespace ur_cuda

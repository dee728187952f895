/* A warp takes a row. */
#include "backend/cuda/reduce.cuh"

namespace ur_cuda {
namespace {

__global__ void forward_kernel(ur_layer_norm_args a) {
    size_t row = thread_number() / WARP;
    if (row >= a.rows) {
        return;
    }
    const float *x = a.x + row * a.cols;
    float sum = 0;
    for (size_t c = lane_number(); c < a.cols; c += WARP) {
        sum += x[c];
    }
    float mean = across_lanes<Sum>(sum) / float(a.cols);
    float squares = 0;
    for (size_t c = lane_number(); c < a.cols; c += WARP) {
        squares += (x[c] - mean) * (x[c] - mean);
    }
    float inverse_std = 1 / sqrtf(across_lanes<Sum>(squares) / float(a.cols) + UR_NORM_EPSILON);
    for (size_t c = lane_number(); c < a.cols; c += WARP) {
        a.y[row * a.cols + c] = a.gain[c] * (x[c] - mean) * inverse_std + a.bias[c];
    }
    if (lane_number() == 0) {
        a.statistics[2 * row] = mean;
        a.statistics[2 * row + 1] = inverse_std;
    }
}

UR_DEVICE float normalised(const ur_layer_norm_args &a, size_t row, size_t col) {
    return (a.x[row * a.cols + col] - a.statistics[2 * row]) * a.statistics[2 * row + 1];
}

/* With g = gain * d_y and n the normalised x: d_x = inverse_std (g - mean(g) - n mean(g n)). */
__global__ void backward_kernel(ur_layer_norm_args a) {
    size_t row = thread_number() / WARP;
    if (row >= a.rows) {
        return;
    }
    const float *d_y = a.d_y + row * a.cols;
    float *d_x = a.d_x + row * a.cols;
    float sum = 0;
    float along = 0;
    for (size_t c = lane_number(); c < a.cols; c += WARP) {
        sum += a.gain[c] * d_y[c];
        along += a.gain[c] * d_y[c] * normalised(a, row, c);
    }
    float mean = across_lanes<Sum>(sum) / float(a.cols);
    along = across_lanes<Sum>(along) / float(a.cols);
    for (size_t c = lane_number(); c < a.cols; c += WARP) {
        float centred = __fmul_rn(a.gain[c], d_y[c]) - mean; /* unfused, as in the mean */
        float value = a.statistics[2 * row + 1] * (centred - normalised(a, row, c) * along);
        d_x[c] = a.add_d_x ? d_x[c] + value : value;
    }
}

/* Terms and sink of 2 cols sums: the gain's gradient, then the bias's. */
struct Parameters {
    ur_layer_norm_args a;
    UR_DEVICE float operator()(size_t row, size_t col) const {
        size_t c = col < a.cols ? col : col - a.cols;
        float n = normalised(a, row, c);
        return a.d_y[row * a.cols + c] * (col < a.cols ? n : 1.0F);
    }
    UR_DEVICE void operator()(size_t col, float sum) const {
        (col < a.cols ? a.d_gain[col] : a.d_bias[col - a.cols]) += sum;
    }
};

} // namespace

void layer_norm_forward(ur_backend *be, const ur_layer_norm_args *args) {
    launch(be, forward_kernel, grid_for(args->rows * WARP), *args);
}

void layer_norm_backward(ur_backend *be, const ur_layer_norm_args *args) {
    sum_columns(be, Parameters{*args}, Parameters{*args}, args->rows, 2 * args->cols);
    launch(be, backward_kernel, grid_for(args->rows * WARP), *args);
}

} // namespace ur_cuda

/* Element-wise kernels, and products, which end in one. */
#include "backend/cuda/blas.cuh"

namespace ur_cuda {

static UR_DEVICE float activate(ur_activation activation, float z, float *slope) {
    if (activation == UR_RELU) {
        *slope = z > 0 ? 1.0F : 0.0F;
        return z < 0 ? 0.0F : z;
    }
    /* GELU is z Phi(z), with the normal distribution Phi. */
    constexpr float inverse_root_2 = 0.70710678F, inverse_root_2_pi = 0.39894228F;
    float phi = 0.5F + 0.5F * erff(z * inverse_root_2);
    *slope = phi + z * inverse_root_2_pi * expf(-0.5F * z * z);
    return z * phi;
}

static __global__ void map_kernel(float *y, const float *x, const float *bias, size_t count,
                                  size_t cols, ur_epilogue e) {
    size_t at = thread_number();
    if (at >= count) {
        return;
    }
    float value = bias ? x[at] + bias[at % cols] : x[at];
    if (e.activation != UR_IDENTITY) {
        float slope = 0;
        value = activate(e.activation, value, &slope);
        if (e.slope) {
            e.slope[at] = slope;
        }
    }
    if (e.factor) {
        value *= e.factor[at];
    }
    if (e.dropout.rate > 0) {
        uint32_t seed = ur_dropout_seed(&e.dropout, at / cols);
        value *= ur_dropout_factor(seed, uint32_t(at % cols), e.dropout.rate);
    }
    y[at] = e.addend ? value + e.addend[at] : value;
}

void map(ur_backend *be, float *y, const float *x, size_t rows, size_t cols,
         const ur_epilogue *epilogue) {
    launch(be, map_kernel, grid_for(rows * cols), y, x, nullptr, rows * cols, cols, *epilogue);
}

void gemm(ur_backend *be, const ur_gemm_args *args) {
    ur_epilogue e = args->epilogue;
    bool accumulates = e.addend == args->c;
    e.addend = accumulates ? nullptr : e.addend;
    multiply(be, *args, accumulates, 1);
    if (args->bias || e.activation != UR_IDENTITY || e.factor || e.dropout.rate > 0 || e.addend) {
        size_t count = args->m * args->n;
        launch(be, map_kernel, grid_for(count), args->c, args->c, args->bias, count, args->n, e);
    }
}

static __global__ void blend_kernel(float *y, float a, const float *x, float b, size_t count) {
    size_t at = thread_number();
    if (at < count) {
        y[at] = a * y[at] + b * x[at];
    }
}

void blend(ur_backend *be, float *y, float a, const float *x, float b, size_t count) {
    launch(be, blend_kernel, grid_for(count), y, a, x, b, count);
}

} // namespace ur_cuda

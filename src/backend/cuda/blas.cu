#include "backend/cuda/blas.cuh"

#include <cstdlib>

namespace ur_cuda {

static bool check_blas(ur_backend *be, cublasStatus_t result, const char *doing) {
    if (result != CUBLAS_STATUS_SUCCESS && !failed(be)) {
        ur_error_set(&be->error,
                     result == CUBLAS_STATUS_ALLOC_FAILED ? URPE_ERR_MEMORY : URPE_ERR_DEVICE,
                     "cuBLAS failed while %s: %s", doing, state_of(be).blas->describe(result));
    }
    return result == CUBLAS_STATUS_SUCCESS;
}

void open_blas(ur_backend *be) {
    Blas *blas = state_of(be).blas = static_cast<Blas *>(calloc(1, sizeof(Blas)));
    if (!blas) {
        (void)ur_fail_memory(&be->error);
        return;
    }
    cublasHandle_t handle = nullptr;
    if (load_blas(blas, &be->error) == URPE_OK &&
        check_blas(be, blas->create(&handle), "starting")) {
        blas->handle = handle;
        cublasMath_t mode = state_of(be).tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
        check_blas(be, blas->set_math_mode(handle, mode), "setting its precision");
    }
}

void close_blas(ur_backend *be) {
    Blas *blas = state_of(be).blas;
    if (blas && blas->handle) {
        check_blas(be, blas->destroy(blas->handle), "closing");
    }
    free(blas);
}

/* cuBLAS is column-major, so it is asked for c' = b' a'. */
void multiply(ur_backend *be, const ur_gemm_args &g, bool add, size_t count) {
    if (g.m == 0 || g.n == 0 || failed(be)) {
        return;
    }
    if (g.m > INT_MAX || g.n > INT_MAX || g.k > INT_MAX) {
        ur_error_set(&be->error, URPE_ERR_DEVICE,
                     "a product of %zu x %zu x %zu is too large for cuBLAS", g.m, g.k, g.n);
        return;
    }
    if (g.k == 0) {
        zero(be, g.c, add ? 0 : count * g.m * g.n * sizeof(float));
        return;
    }
    const Blas &blas = *state_of(be).blas;
    const float one = 1;
    const float beta = add ? 1.0F : 0.0F;
    int m = int(g.m);
    int n = int(g.n);
    int k = int(g.k);
    cublasOperation_t op_a = g.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N;
    cublasOperation_t op_b = g.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N;
    int a_step = g.transpose_a ? m : k;
    int b_step = g.transpose_b ? k : n;
    cublasStatus_t result =
        count == 1 ? blas.multiply(blas.handle, op_b, op_a, n, m, k, &one, g.b, b_step, g.a, a_step,
                                   &beta, g.c, n)
                   : blas.multiply_batch(blas.handle, op_b, op_a, n, m, k, &one, g.b, b_step,
                                         int64_t{k} * n, g.a, a_step, int64_t{m} * k, &beta, g.c, n,
                                         int64_t{m} * n, int(count));
    check_blas(be, result, "multiplying matrices");
}

} // namespace ur_cuda

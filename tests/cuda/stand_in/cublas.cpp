/* Column-major products, with the checks of arguments that cuBLAS documents. */
#include <algorithm>

#include "backend/cuda/blas.cuh"

struct cublasContext {};

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    *handle = new cublasContext;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

/* TF32 is a permission, which the stand-in does not use. */
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t) {
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

const char *cublasGetStatusString(cublasStatus_t) {
    return "CUBLAS_STATUS_INVALID_VALUE";
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,
                              int m, int n, int k, const float *alpha, const float *a, int lda,
                              const float *b, int ldb, const float *beta, float *c, int ldc) {
    bool plain_a = op_a == CUBLAS_OP_N;
    bool plain_b = op_b == CUBLAS_OP_N;
    if (!handle || std::min({m, n, k}) < 0 || lda < std::max(plain_a ? m : k, 1) ||
        ldb < std::max(plain_b ? k : n, 1) || ldc < std::max(m, 1)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    stand_in::DeviceAccess access;
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < m; i++) {
            float sum = 0;
            for (int64_t p = 0; p < k; p++) {
                sum +=
                    a[plain_a ? i + p * lda : p + i * lda] * b[plain_b ? p + j * ldb : j + p * ldb];
            }
            c[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
        }
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k,
                                         const float *alpha, const float *a, int lda,
                                         int64_t a_step, const float *b, int ldb, int64_t b_step,
                                         const float *beta, float *c, int ldc, int64_t c_step,
                                         int count) {
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    for (int i = 0; i < count && status == CUBLAS_STATUS_SUCCESS; i++) {
        status = cublasSgemm_v2(handle, op_a, op_b, m, n, k, alpha, a + i * a_step, lda,
                                b + i * b_step, ldb, beta, c + i * c_step, ldc);
    }
    return status;
}

urpe_status ur_cuda::load_blas(Blas *blas, urpe_error *) {
    *blas = {nullptr,
             cublasCreate_v2,
             cublasDestroy_v2,
             cublasSetMathMode,
             cublasGetStatusString,
             cublasSgemm_v2,
             cublasSgemmStridedBatched};
    return URPE_OK;
}

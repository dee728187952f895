/* Matrix products through cuBLAS, which is loaded at run time so that urpe starts without it. */
#ifndef UR_BACKEND_CUDA_BLAS_CUH
#define UR_BACKEND_CUDA_BLAS_CUH

#include <cublas_v2.h>

#include "backend/cuda/device.cuh"

namespace ur_cuda {

struct Blas {
    cublasHandle_t handle;
    decltype(&cublasCreate_v2) create;
    decltype(&cublasDestroy_v2) destroy;
    decltype(&cublasSetMathMode) set_math_mode;
    decltype(&cublasGetStatusString) describe;
    decltype(&cublasSgemm_v2) multiply;
    decltype(&cublasSgemmStridedBatched) multiply_batch;
};

/* Fills in the functions. */
urpe_status load_blas(Blas *blas, urpe_error *err);

void open_blas(ur_backend *be);
void close_blas(ur_backend *be);

/* c = a b, or c += a b, for `count` contiguous matrices of each. Bias and epilogue are not read. */
void multiply(ur_backend *be, const ur_gemm_args &g, bool add, size_t count);

} // namespace ur_cuda

#endif

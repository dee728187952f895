/* Finds cuBLAS: where the loader looks, else in the toolkit that urpe was built with. */
#include <dlfcn.h>

#include "backend/cuda/blas.cuh"

#define QUOTED(x) #x
#define LIBRARY_NAME(major) "libcublas.so." QUOTED(major)

namespace ur_cuda {

template <class Function> static bool find(void *library, const char *name, Function *function) {
    *function = reinterpret_cast<Function>(dlsym(library, name));
    return *function != nullptr;
}

/* The library stays loaded: it is large, and other contexts may be using it. */
urpe_status load_blas(Blas *blas, urpe_error *err) {
    const char *name = LIBRARY_NAME(CUBLAS_VER_MAJOR);
    void *library = dlopen(name, RTLD_NOW);
    if (!library) {
        library = dlopen(UR_CUDA_LIBRARY_DIR "/" LIBRARY_NAME(CUBLAS_VER_MAJOR), RTLD_NOW);
    }
    if (library && find(library, "cublasCreate_v2", &blas->create) &&
        find(library, "cublasDestroy_v2", &blas->destroy) &&
        find(library, "cublasSetMathMode", &blas->set_math_mode) &&
        find(library, "cublasGetStatusString", &blas->describe) &&
        find(library, "cublasSgemm_v2", &blas->multiply) &&
        find(library, "cublasSgemmStridedBatched", &blas->multiply_batch)) {
        return URPE_OK;
    }
    return ur_fail(err, URPE_ERR_DEVICE, "CUDA needs %s; add its folder to LD_LIBRARY_PATH (%s)",
                   name, dlerror());
}

} // namespace ur_cuda

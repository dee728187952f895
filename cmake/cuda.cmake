# The CUDA back end. The runtime is linked statically and cuBLAS is loaded on first use, so the
# result runs on machines that have neither.

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Code for 8.0 also runs on 8.6 and 8.9. For later GPUs the driver compiles 9.0's PTX.
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CXX CUDA)
find_package(CUDAToolkit 11.8 REQUIRED)

urpe_sources(cuda_sources src/backend/cuda/*.cu src/backend/cuda/attention/*.cu)
urpe_objects(urpe_cuda ${cuda_sources})
target_compile_definitions(urpe_cuda PRIVATE UR_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
target_compile_options(urpe_cuda PRIVATE -Xcompiler=-Wall,-Wextra,-fno-exceptions)
if(URPE_WERROR)
    target_compile_options(urpe_cuda PRIVATE -Werror=all-warnings)
endif()
target_compile_definitions(urpe_core PRIVATE UR_HAVE_CUDA)
list(APPEND engine_objects $<TARGET_OBJECTS:urpe_cuda>)
list(APPEND engine_libraries CUDA::cudart_static ${CMAKE_DL_LIBS})
list(APPEND engine_devices cuda)

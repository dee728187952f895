# cuda.* run on a GPU. stand_in.* run the same kernels' source on the CPU, and need no nvcc.

add_library(attention_case STATIC attention_case.c)
target_link_libraries(attention_case PUBLIC test_support OpenMP::OpenMP_C)

function(urpe_cuda_program name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE attention_case test_support ${ARGN} urpe_engine m)
endfunction()

if(URPE_CUDA)
    foreach(name precision edges large training)
        urpe_cuda_program(cuda.${name} test_${name}.c)
        urpe_test(cuda.${name}.cuda cuda.${name} cuda)
    endforeach()
    urpe_cuda_program(cuda.absent test_absent.c)
    urpe_test(cuda.absent ${CMAKE_COMMAND} -E env CUDA_VISIBLE_DEVICES=-1 $<TARGET_FILE:cuda.absent>)
    urpe_cuda_program(gpu_bench ${PROJECT_SOURCE_DIR}/bench/gpu/bench.c)
endif()

# AddressSanitizer can't follow the stand-in's jumps between stacks.
option(URPE_STAND_IN "Test the CUDA kernels on the CPU, which needs a C++ compiler" OFF)
if(NOT URPE_STAND_IN OR URPE_SANITIZE)
    return()
endif()
enable_language(CXX)

urpe_sources(kernels src/backend/cuda/*.cu src/backend/cuda/attention/*.cu)
list(FILTER kernels EXCLUDE REGEX blas_library)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
urpe_sources(stand_in_sources tests/cuda/stand_in/*.cpp)

# It has its own backend.c and is linked before the engine, so "cuda" opens the stand-in.
add_library(stand_in STATIC ${kernels} ${stand_in_sources} ${PROJECT_SOURCE_DIR}/src/backend/backend.c)
target_include_directories(stand_in PRIVATE stand_in ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(stand_in PRIVATE UR_HAVE_CUDA)
# Kernels read memory through vector types, and a fortified longjmp refuses to change stacks.
target_compile_options(stand_in PRIVATE -O2 -fno-strict-aliasing -U_FORTIFY_SOURCE -Wno-unknown-pragmas)

urpe_sources(tests tests/ops/test_*.c tests/cuda/test_precision.c tests/cuda/test_edges.c)
foreach(source ${tests})
    get_filename_component(stem ${source} NAME_WE)
    string(REPLACE test_ stand_in. program ${stem})
    urpe_cuda_program(${program} ${source} stand_in)
    urpe_test(${program} ${program} cuda)
endforeach()

/* Takes the place of src/backend/cuda/hardware.cuh, which describes these functions. */
#ifndef TESTS_CUDA_STAND_IN_HARDWARE_CUH
#define TESTS_CUDA_STAND_IN_HARDWARE_CUH

#include "backend/cuda/device.cuh"

namespace ur_cuda {

template <class T> T &dynamic_shared() {
    return *static_cast<T *>(stand_in::shared_memory(sizeof(T)));
}

template <class T> void start_copy(T *to, const T *from) {
    stand_in::defer_copy(to, from, sizeof(T));
}

inline void finish_copies() {
    stand_in::complete_copies();
}

inline float fast_exp2(float x) {
    return x < -126 ? 0 : exp2f(x);
}

uint32_t to_halves(float first, float second);
float2 from_halves(uint32_t word);
template <bool TRANSPOSED> void load_matrices(uint32_t (&out)[4], const uint4 *row);
void multiply_add(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1);

} // namespace ur_cuda

#endif

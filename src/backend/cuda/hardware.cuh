/* The instructions that CUDA C++ has no words for. The tests' stand-in replaces this file. */
#ifndef UR_BACKEND_CUDA_HARDWARE_CUH
#define UR_BACKEND_CUDA_HARDWARE_CUH

#include <cuda_fp16.h>

#include "backend/cuda/device.cuh"

namespace ur_cuda {

/* The shared memory that the launch asked for. */
template <class T> UR_DEVICE T &dynamic_shared() {
    extern __shared__ __align__(128) uint4 shared_words[];
    return *reinterpret_cast<T *>(shared_words);
}

UR_DEVICE uint32_t shared_address(const void *pointer) {
    return uint32_t(__cvta_generic_to_shared(pointer));
}

/* Starts to copy 8 or 16 aligned bytes from global to shared memory. */
template <class T> UR_DEVICE void start_copy(T *to, const T *from) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(T) == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)),
                     "l"(from)
                     : "memory");
    } else {
        static_assert(sizeof(T) == 8);
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(shared_address(to)), "l"(from)
                     : "memory");
    }
#else
    *to = *from;
#endif
}

/* Waits for this thread's copies. */
UR_DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* 2^x to 22 bits; 0 in place of a subnormal. */
UR_DEVICE float fast_exp2(float x) {
    float y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
}

/* Two float16 in a word, the first in its low half. */
UR_DEVICE uint32_t to_halves(float first, float second) {
    __half2_raw pair = __floats2half2_rn(first, second);
    return pair.x | uint32_t{pair.y} << 16;
}

UR_DEVICE float2 from_halves(uint32_t word) {
    __half2_raw pair;
    pair.x = uint16_t(word);
    pair.y = uint16_t(word >> 16);
    return __half22float2(pair);
}

/* A warp loads four 8 x 8 matrices of float16 from shared memory. Lane 8 m + r points to row r of
 * matrix m. Lane 4 g + t receives, of each matrix or its transpose, columns 2 t and 2 t + 1 of row
 * g. */
template <bool TRANSPOSED> UR_DEVICE void load_matrices(uint32_t (&out)[4], const uint4 *row) {
    if constexpr (TRANSPOSED) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
                     : "r"(shared_address(row))
                     : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3])
                     : "r"(shared_address(row))
                     : "memory");
    }
}

/* A warp adds a[16, 16] b[8, 16]' to c[16, 8]. The operands are 8 x 8 matrices as load_matrices()
 * gives them: a's run down, then across; b's across. Lane 4 g + t holds columns 2 t and 2 t + 1 of
 * c's row g, then of row g + 8. */
UR_DEVICE void multiply_add(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int half = 0; half < 2; half++) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(half ? b1 : b0));
    }
#endif
}

} // namespace ur_cuda

#endif

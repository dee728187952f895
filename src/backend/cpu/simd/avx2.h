/* AVX2 with FMA. scalar.h describes the interface. */
#ifndef UR_BACKEND_CPU_SIMD_AVX2_H
#define UR_BACKEND_CPU_SIMD_AVX2_H

#include <immintrin.h>
#include <stdint.h>

#include "backend/cpu/simd/x86_mode.h"

#define UR_ISA_NAME "avx2"
#define UR_KERNEL(name) ur_avx2_##name

#define LANES ((size_t)8)
#define TILE_ROWS 6
#define TILE_VECTORS 2

typedef float vf __attribute__((vector_size(32)));
typedef uint32_t vu __attribute__((vector_size(32)));

static inline vf vf_set(float x) {
    return _mm256_set1_ps(x);
}

static inline vf vf_load(const float *p) {
    return _mm256_loadu_ps(p);
}

static inline void vf_store(float *p, vf x) {
    _mm256_storeu_ps(p, x);
}

static inline vu vu_lanes(void) {
    return (vu){0, 1, 2, 3, 4, 5, 6, 7};
}

static inline __m256i first_lanes(size_t n) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)n), (__m256i)vu_lanes());
}

static inline vf vf_load_part(const float *p, size_t n) {
    return __builtin_expect(n == LANES, 1) ? vf_load(p) : (vf)_mm256_maskload_ps(p, first_lanes(n));
}

static inline void vf_store_part(float *p, vf x, size_t n) {
    if (__builtin_expect(n == LANES, 1)) {
        vf_store(p, x);
    } else {
        _mm256_maskstore_ps(p, first_lanes(n), x);
    }
}

static inline vf vf_fma(vf a, vf b, vf c) {
    return _mm256_fmadd_ps(a, b, c);
}

static inline vf vf_max(vf a, vf b) {
    return _mm256_max_ps(a, b);
}

static inline vf vf_abs(vf x) {
    return _mm256_andnot_ps(vf_set(-0.0F), x);
}

static inline vf vf_sqrt(vf x) {
    return _mm256_sqrt_ps(x);
}

static inline vf vf_if_less(vf a, vf b, vf yes, vf no) {
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

static inline float vf_sum(vf x) {
    __m128 half = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

static inline float vf_largest(vf x) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return half[0] > half[1] ? half[0] : half[1];
}

static inline vf vf_from_integer(vu x) {
    return _mm256_cvtepi32_ps((__m256i)x);
}

static inline __attribute__((always_inline)) void vf_transpose(vf rows[LANES]) {
    vf pairs[LANES];
    vf quads[LANES];
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 4) {
        quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xEE);
        quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xEE);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

#endif

/* The floating-point mode, which the x86 sets share. */
#ifndef UR_BACKEND_CPU_SIMD_X86_MODE_H
#define UR_BACKEND_CPU_SIMD_X86_MODE_H

#include <immintrin.h>

static inline unsigned vf_flush_denormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
}

static inline void vf_restore_mode(unsigned mode) {
    _mm_setcsr(mode);
}

#endif

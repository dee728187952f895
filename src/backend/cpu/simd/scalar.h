/* The vector interface on one lane: the portable set, and the description of the others. */
#ifndef UR_BACKEND_CPU_SIMD_SCALAR_H
#define UR_BACKEND_CPU_SIMD_SCALAR_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define UR_ISA_NAME "scalar"
#define UR_KERNEL(name) ur_scalar_##name

/* A product tile is TILE_ROWS by TILE_VECTORS registers. */
#define LANES ((size_t)1)
#define TILE_ROWS 3
#define TILE_VECTORS 4

/* Both take C's arithmetic operators, with each other's kind or with a scalar. */
typedef float vf;
typedef uint32_t vu;

static inline vf vf_set(float x) {
    return x;
}

static inline vf vf_load(const float *p) {
    return *p;
}

static inline void vf_store(float *p, vf x) {
    *p = x;
}

/* The first n lanes, for 0 < n <= LANES; the others load as zero. */
static inline vf vf_load_part(const float *p, size_t n) {
    (void)n;
    return *p;
}

static inline void vf_store_part(float *p, vf x, size_t n) {
    (void)n;
    *p = x;
}

/* a * b + c */
static inline vf vf_fma(vf a, vf b, vf c) {
    return a * b + c;
}

/* b if either is NaN. */
static inline vf vf_max(vf a, vf b) {
    return a > b ? a : b;
}

static inline vf vf_abs(vf x) {
    return fabsf(x);
}

static inline vf vf_sqrt(vf x) {
    return sqrtf(x);
}

/* a < b ? yes : no */
static inline vf vf_if_less(vf a, vf b, vf yes, vf no) {
    return a < b ? yes : no;
}

static inline float vf_sum(vf x) {
    return x;
}

static inline float vf_largest(vf x) {
    return x;
}

/* 0, 1, 2, ... */
static inline vu vu_lanes(void) {
    return 0;
}

/* The value of an integer below 2^24. */
static inline vf vf_from_integer(vu x) {
    return (float)x;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the other sets write to it */
static inline void vf_transpose(vf rows[LANES]) {
    (void)rows;
}

/* Makes this thread treat denormals as zero; returns what vf_restore_mode() needs. */
static inline unsigned vf_flush_denormals(void) {
    return 0;
}

static inline void vf_restore_mode(unsigned mode) {
    (void)mode;
}

#endif

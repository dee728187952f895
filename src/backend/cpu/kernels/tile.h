/* The matrix micro-kernel, shared by products and attention. */
#ifndef UR_BACKEND_CPU_KERNELS_TILE_H
#define UR_BACKEND_CPU_KERNELS_TILE_H

#include "backend/cpu/kernels/kernels.h"

#define TILE_COLS (TILE_VECTORS * LANES)
#define HALF_COLS (TILE_COLS / 2)

/* `count` runs of `length` floats, `step` apart. */
typedef struct cpu_lines {
    const float *start;
    size_t count, length, step;
} cpu_lines;

/* c[m, TILE_COLS] = a[m, k] b[k, TILE_COLS] + bias + addend. Elements of a are broadcast, so it
 * may have any layout: (i, p) is at i * a_row + p * a_step. Steps are in floats. */
typedef struct cpu_panel {
    size_t m, k;
    const float *a;
    size_t a_row, a_step;
    const float *b;
    size_t b_step;
    const float *bias;   /* optional [TILE_COLS] */
    const float *addend; /* optional; laid out like c, and may be c */
    float *c;
    size_t c_step;
    cpu_lines next; /* what to fetch into the cache meanwhile */
} cpu_panel;

void UR_KERNEL(panel)(const cpu_panel *panel);

/* The same for HALF_COLS columns. */
void UR_KERNEL(half_panel)(const cpu_panel *panel);

/* The same for n columns, a multiple of HALF_COLS. */
static inline void multiply_panels(cpu_panel panel, size_t n) {
    for (; n >= TILE_COLS; n -= TILE_COLS) {
        UR_KERNEL(panel)(&panel);
        panel.b += TILE_COLS;
        panel.c += TILE_COLS;
        panel.addend = panel.addend ? panel.addend + TILE_COLS : NULL;
    }
    if (n) {
        UR_KERNEL(half_panel)(&panel);
    }
}

#endif

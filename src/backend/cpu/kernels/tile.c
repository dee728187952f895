#include "backend/cpu/kernels/tile.h"

#define UNROLLED _Pragma("GCC unroll 16")

#define LINE_FLOATS (UR_ALIGNMENT / sizeof(float))

/* `rows` and `vectors` are constants at every call, so the sums stay in registers. */
UR_INLINE void tile(const cpu_panel *p, size_t first, const size_t rows, const size_t vectors) {
    vf sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (size_t v = 0; v < vectors; v++) {
        vf start = p->bias ? vf_load(p->bias + v * LANES) : vf_zero();
        UNROLLED for (size_t r = 0; r < rows; r++) {
            sums[r][v] = start;
        }
    }
    const size_t a_row = p->a_row;
    const size_t a_step = p->a_step;
    const size_t b_step = p->b_step;
    const size_t c_step = p->c_step;
    const float *a = p->a + first * a_row;
    const float *b = p->b;
    float *c = p->c + first * c_step;
    UNROLLED for (size_t r = 0; r < rows; r++) {
        __builtin_prefetch(c + r * c_step, 1);
        if (vectors * LANES > LINE_FLOATS) {
            __builtin_prefetch(c + r * c_step + LINE_FLOATS, 1);
        }
        __builtin_prefetch(c + r * c_step + vectors * LANES - 1, 1);
    }
    _Pragma("GCC unroll 4") for (size_t left = p->k; left > 0; left--, a += a_step, b += b_step) {
        vf across[TILE_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            across[v] = vf_load(b + v * LANES);
        }
        UNROLLED for (size_t r = 0; r < rows; r++) {
            vf down = vf_set(a[r * a_row]);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[r][v] = vf_fma(down, across[v], sums[r][v]);
            }
        }
    }
    if (p->addend) {
        const float *addend = p->addend + first * c_step;
        UNROLLED for (size_t r = 0; r < rows; r++) {
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[r][v] += vf_load(addend + r * c_step + v * LANES);
            }
        }
    }
    UNROLLED for (size_t r = 0; r < rows; r++) {
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            vf_store(c + r * c_step + v * LANES, sums[r][v]);
        }
    }
}

/* Asks for up to `most` runs, into the second-level cache. */
UR_INLINE void fetch_some(cpu_lines *lines, size_t most) {
    for (; most > 0 && lines->count > 0; most--, lines->start += --lines->count ? lines->step : 0) {
        for (size_t i = 0; i < lines->length; i += LINE_FLOATS) {
            __builtin_prefetch(lines->start + i, 0, 2);
        }
        __builtin_prefetch(lines->start + lines->length - 1, 0, 2);
    }
}

UR_INLINE void all_tiles(const cpu_panel p, const size_t vectors) {
    cpu_lines next = p.next;
    size_t per_tile = next.count ? ur_ceil_div(next.count, UR_MAX(p.m / TILE_ROWS, 1)) : 0;
    size_t i = 0;
    /* Two rows alone can't hide the latency of a multiply-add, so 6 + 2 is done as 4 + 4. */
    for (; i + TILE_ROWS <= p.m && (TILE_ROWS != 6 || p.m - i != 8); i += TILE_ROWS) {
        fetch_some(&next, per_tile);
        tile(&p, i, TILE_ROWS, vectors);
    }
#if TILE_ROWS > 4
    for (; i + 4 <= p.m; i += 4) {
        tile(&p, i, 4, vectors);
    }
#endif
    for (; i + 2 <= p.m; i += 2) {
        tile(&p, i, 2, vectors);
    }
    if (i < p.m) {
        tile(&p, i, 1, vectors);
    }
}

void UR_KERNEL(panel)(const cpu_panel *panel) {
    all_tiles(*panel, TILE_VECTORS);
}

void UR_KERNEL(half_panel)(const cpu_panel *panel) {
    all_tiles(*panel, TILE_VECTORS / 2);
}

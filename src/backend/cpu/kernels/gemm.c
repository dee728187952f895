/* Matrix products. A panel of b stays in L1 while a block of a streams past it from L2. Thin
 * operands, the usual case, are read where they lie; others are first copied to be contiguous. */
#include "backend/cpu/kernels/tile.h"

/* Rows further apart than this fall into too few cache sets to be read in place. */
static const size_t longest_step = 256;

/* Points the panel at rows [i, i + m) and depths [p, p + k) of a. */
static void place_a(cpu_panel *panel, const ur_gemm_args *g, size_t i, size_t p, float *copy) {
    size_t step = g->transpose_a ? g->m : g->k;
    size_t n_lines = g->transpose_a ? panel->k : panel->m;
    size_t length = g->transpose_a ? panel->m : panel->k;
    const float *a = g->transpose_a ? g->a + p * step + i : g->a + i * step + p;
    if (step > longest_step && g->n > 2 * TILE_COLS) {
        for (size_t line = 0; line < n_lines; line++) {
            memcpy(copy + line * length, a + line * step, length * sizeof(float));
        }
        a = copy;
        step = length;
    }
    panel->a = a;
    panel->a_row = g->transpose_a ? 1 : step;
    panel->a_step = g->transpose_a ? step : 1;
}

UR_INLINE void copy_panel(float *to, const float *from, size_t step, size_t n_rows, size_t width) {
    for (size_t row = 0; row < n_rows; row++, to += TILE_COLS, from += step) {
        for (size_t c = 0; c < width; c += LANES) {
            vf_store(to + c, vf_load_part(from + c, lanes_at(c, width)));
        }
    }
}

/* Points the panel at depths [p, p + k) and `width` columns from j of b. */
static void place_b(cpu_panel *panel, const ur_gemm_args *g, size_t p, size_t j, size_t width,
                    float *copy) {
    if (!g->transpose_b && width % HALF_COLS == 0 &&
        (panel->k * g->n <= 4096 || (g->n <= 64 && panel->m <= 64))) {
        panel->b = g->b + p * g->n + j;
        panel->b_step = g->n;
        return;
    }
    if (width % HALF_COLS) {
        memset(copy, 0, panel->k * TILE_COLS * sizeof(float));
    }
    if (g->transpose_b) {
        UR_KERNEL(transpose)(copy, TILE_COLS, g->b + j * g->k + p, g->k, width, panel->k, 1.0F);
    } else if (width == TILE_COLS) {
        copy_panel(copy, g->b + p * g->n + j, g->n, panel->k, TILE_COLS);
    } else {
        copy_panel(copy, g->b + p * g->n + j, g->n, panel->k, width);
    }
    panel->b = copy;
    panel->b_step = TILE_COLS;
}

/* The part of b that the panel at column j needs. A small b is in the cache already. */
static cpu_lines lines_of_b(const ur_gemm_args *g, size_t p, size_t depth, size_t j, size_t end) {
    if (j >= end || g->n * g->k < ((size_t)1 << 16)) {
        return (cpu_lines){0};
    }
    size_t width = UR_MIN(TILE_COLS, end - j);
    return g->transpose_b ? (cpu_lines){g->b + j * g->k + p, width, depth, g->k}
                          : (cpu_lines){g->b + p * g->n + j, depth, width, g->n};
}

/* The last panel of a matrix whose width is no multiple of half the tile's. */
static void narrow_panel(const cpu_panel *panel, size_t width) {
    enum { ROWS = 4 * TILE_ROWS };
    float sums[ROWS * TILE_COLS] = {0};
    float bias[TILE_COLS] = {0};
    if (panel->bias) {
        memcpy(bias, panel->bias, width * sizeof(float));
    }
    cpu_panel part = *panel;
    part.bias = bias;
    part.addend = NULL;
    part.c = sums;
    part.c_step = TILE_COLS;
    for (size_t i = 0; i < panel->m; i += ROWS) {
        part.m = UR_MIN(ROWS, panel->m - i);
        part.a = panel->a + i * panel->a_row;
        for (size_t r = 0; r < part.m; r++) {
            __builtin_prefetch(panel->c + (i + r) * panel->c_step, 1);
            __builtin_prefetch(panel->c + (i + r) * panel->c_step + width - 1, 1);
        }
        multiply_panels(part, ur_round_up(width, HALF_COLS));
        for (size_t r = 0; r < part.m; r++) {
            for (size_t c = 0; c < width; c += LANES) {
                size_t at = (i + r) * panel->c_step + c;
                size_t lanes = lanes_at(c, width);
                vf sum = vf_load(sums + r * TILE_COLS + c);
                vf_store_part(panel->c + at,
                              panel->addend ? sum + vf_load_part(panel->addend + at, lanes) : sum,
                              lanes);
            }
        }
    }
}

static bool only_adds(const ur_epilogue *e) {
    return e->activation == UR_IDENTITY && !e->factor && e->dropout.rate == 0;
}

/* c = a b + bias + addend on at most GEMM_ROWS rows. */
static void multiply(const ur_gemm_args *g, cpu_range rows, cpu_range columns, const float *addend,
                     float *scratch) {
    float *a_copy = scratch + TILE_COLS * GEMM_DEPTH;
    size_t n_passes = UR_MAX(ur_ceil_div(g->k, GEMM_DEPTH), 1);
    size_t depth = ur_round_up(ur_ceil_div(g->k, n_passes), LANES);
    for (size_t pass = 0; pass < n_passes; pass++) {
        size_t p = pass * depth;
        cpu_panel panel = {
            .m = rows.end - rows.begin, .k = UR_MIN(depth, g->k - p), .c_step = g->n};
        place_a(&panel, g, rows.begin, p, a_copy);
        for (size_t j = columns.begin; j < columns.end; j += TILE_COLS) {
            size_t width = UR_MIN(TILE_COLS, columns.end - j);
            size_t at = rows.begin * g->n + j;
            place_b(&panel, g, p, j, width, scratch);
            panel.next = lines_of_b(g, p, panel.k, j + TILE_COLS, columns.end);
            panel.c = g->c + at;
            panel.bias = pass == 0 && g->bias ? g->bias + j : NULL;
            panel.addend = pass > 0 ? panel.c : (addend ? addend + at : NULL);
            if (width % HALF_COLS == 0) {
                multiply_panels(panel, width);
            } else {
                narrow_panel(&panel, width);
            }
        }
    }
}

void UR_KERNEL(gemm_block)(const ur_gemm_args *args, cpu_range rows, cpu_range columns,
                           float *scratch) {
    if (rows.begin == rows.end) {
        return;
    }
    bool simple = only_adds(&args->epilogue);
    size_t n_rows = rows.end - rows.begin;
    size_t height = ur_round_up(ur_ceil_div(n_rows, ur_ceil_div(n_rows, GEMM_ROWS)), TILE_ROWS);
    for (size_t i = rows.begin; i < rows.end; i += height) {
        cpu_range part = {i, UR_MIN(i + height, rows.end)};
        multiply(args, part, columns, simple ? args->epilogue.addend : NULL, scratch);
        if (!simple) {
            cpu_block block = {part, columns, args->n};
            UR_KERNEL(map_block)(args->c, args->c, block, &args->epilogue);
        }
    }
}

static void gemm_share(const void *args, cpu_share share) {
    const ur_gemm_args *g = args;
    cpu_range rows = {0, g->m};
    cpu_range columns = {0, g->n};
    if (g->m >= g->n || g->m >= share.count * GEMM_ROWS) {
        rows = share_range(share, g->m, TILE_ROWS);
    } else {
        columns = share_range(share, g->n, TILE_COLS);
    }
    UR_KERNEL(gemm_block)(g, rows, columns, share.scratch);
}

/* One row times a layer's weights is bound by memory. Several far-apart rows of the weights are
 * read at once, since a core fetches one stream at well under its full rate. */
static void one_row_share(const void *args, cpu_share share) {
    enum { STREAMS = 4 };
    const ur_gemm_args *g = args;
    cpu_range columns = share_range(share, g->n, LANES);
    size_t stride = ur_ceil_div(columns.end - columns.begin, STREAMS);
    bool simple = only_adds(&g->epilogue);
    const float *addend = simple ? g->epilogue.addend : NULL;
    for (size_t first = columns.begin; first < columns.begin + stride; first++) {
        const float *rows[STREAMS];
        vf sums[STREAMS];
        for (size_t s = 0; s < STREAMS; s++) {
            rows[s] = g->b + UR_MIN(first + s * stride, columns.end - 1) * g->k;
            sums[s] = vf_zero();
        }
        for (size_t p = 0; p < g->k; p += LANES) {
            size_t lanes = lanes_at(p, g->k);
            vf x = vf_load_part(g->a + p, lanes);
            for (size_t s = 0; s < STREAMS; s++) {
                sums[s] = vf_fma(x, vf_load_part(rows[s] + p, lanes), sums[s]);
            }
        }
        for (size_t s = 0, j = first; s < STREAMS && j < columns.end; s++, j += stride) {
            g->c[j] = vf_sum(sums[s]) + (g->bias ? g->bias[j] : 0) + (addend ? addend[j] : 0);
        }
    }
    if (!simple) {
        UR_KERNEL(map_block)(g->c, g->c, (cpu_block){{0, 1}, columns, g->n}, &g->epilogue);
    }
}

void UR_KERNEL(gemm)(ur_backend *be, const ur_gemm_args *args) {
    if (args->m == 1 && args->transpose_b) {
        UR_KERNEL(parallel)
        (be, share_count(be, pass_work(args->n * args->k)), 0, one_row_share, args);
        return;
    }
    size_t n_shares = share_count(be, args->m * args->n * args->k);
    UR_KERNEL(parallel)(be, n_shares, GEMM_SCRATCH, gemm_share, args);
}

/* What the kernel files share. Each is compiled once per instruction set, and UR_KERNEL() puts the
 * set's name into every external symbol. */
#ifndef UR_BACKEND_CPU_KERNELS_KERNELS_H
#define UR_BACKEND_CPU_KERNELS_KERNELS_H

#include "backend/backend.h"
#include "backend/cpu/simd/simd.h"
#include "base/sizes.h"

/* One thread's part of a kernel. */
typedef struct cpu_share {
    size_t index, count;
    float *scratch; /* this share's own; aligned */
} cpu_share;

typedef struct cpu_range {
    size_t begin, end;
} cpu_range;

/* The share's part of [0, n), cut at multiples of `grain`. */
static inline cpu_range share_range(cpu_share share, size_t n, size_t grain) {
    size_t grains = ur_ceil_div(n, grain);
    size_t begin = grains * share.index / share.count * grain;
    size_t end = grains * (share.index + 1) / share.count * grain;
    return (cpu_range){UR_MIN(begin, n), UR_MIN(end, n)};
}

/* How many shares are worth their start-up for this many multiply-adds, or their like. */
static inline size_t share_count(const ur_backend *be, size_t work) {
    const size_t least_work = (size_t)1 << 18;
    return UR_CLAMP(work / least_work, 1, (size_t)be->n_threads);
}

/* The work, in those units, of one pass over this many floats in memory. */
static inline size_t pass_work(size_t count) {
    return 16 * count;
}

typedef void (*cpu_task)(const void *args, cpu_share share);

/* Runs each share with scratch_floats of its own and denormals flushed. Returns share 0's scratch;
 * the others follow at steps of scratch_step(). NULL, and nothing was run, if memory ran out. */
float *UR_KERNEL(parallel)(ur_backend *be, size_t n_shares, size_t scratch_floats, cpu_task task,
                           const void *args);

static inline size_t scratch_step(size_t scratch_floats) {
    return ur_round_up(scratch_floats, UR_ALIGNMENT / sizeof(float));
}

/* A block of rows and columns of a matrix that is `cols` wide. */
typedef struct cpu_block {
    cpu_range rows, columns;
    size_t cols;
} cpu_block;

/* y = epilogue(x) on one block. */
void UR_KERNEL(map_block)(float *y, const float *x, cpu_block block, const ur_epilogue *epilogue);

/* One block of a product on the calling thread, with GEMM_SCRATCH floats of scratch. */
#define GEMM_ROWS ((size_t)(LANES < 16 ? 240 : 480)) /* wider vectors come with a larger L2 */
#define GEMM_DEPTH ((size_t)256)
#define GEMM_SCRATCH ((GEMM_ROWS + TILE_VECTORS * LANES) * GEMM_DEPTH)
void UR_KERNEL(gemm_block)(const ur_gemm_args *args, cpu_range rows, cpu_range columns,
                           float *scratch);

/* to[c * to_step + r] = scale * from[r * from_step + c] */
void UR_KERNEL(transpose)(float *to, size_t to_step, const float *from, size_t from_step,
                          size_t rows, size_t cols, float scale);

void UR_KERNEL(gemm)(ur_backend *be, const ur_gemm_args *args);
void UR_KERNEL(map)(ur_backend *be, float *y, const float *x, size_t rows, size_t cols,
                    const ur_epilogue *epilogue);
void UR_KERNEL(column_sums)(ur_backend *be, float *sums, const float *x, size_t rows, size_t cols);
void UR_KERNEL(blend)(ur_backend *be, float *y, float a, const float *x, float b, size_t count);
double UR_KERNEL(sum_squares)(ur_backend *be, const float *x, size_t count);
void UR_KERNEL(layer_norm_forward)(ur_backend *be, const ur_layer_norm_args *args);
void UR_KERNEL(layer_norm_backward)(ur_backend *be, const ur_layer_norm_args *args);
void UR_KERNEL(embed_forward)(ur_backend *be, const ur_embed_args *args);
void UR_KERNEL(embed_backward)(ur_backend *be, const ur_embed_args *args);
void UR_KERNEL(pool_forward)(ur_backend *be, const ur_pool_args *args);
void UR_KERNEL(pool_backward)(ur_backend *be, const ur_pool_args *args);
void UR_KERNEL(loss)(ur_backend *be, const ur_loss_args *args);
void UR_KERNEL(pair_attention_forward)(ur_backend *be, const ur_pair_attention_args *args);
void UR_KERNEL(pair_attention_backward)(ur_backend *be, const ur_pair_attention_args *args);
void UR_KERNEL(attention_forward)(ur_backend *be, const ur_attention_args *args);
void UR_KERNEL(attention_backward)(ur_backend *be, const ur_attention_args *args);
void UR_KERNEL(column_norm_forward)(ur_backend *be, const ur_column_norm_args *args);
void UR_KERNEL(column_norm_backward)(ur_backend *be, const ur_column_norm_args *args);
void UR_KERNEL(sparse_attention_forward)(ur_backend *be, const ur_sparse_attention_args *args);
void UR_KERNEL(sparse_attention_backward)(ur_backend *be, const ur_sparse_attention_args *args);
void UR_KERNEL(adamw)(ur_backend *be, const ur_adamw_args *args);
void UR_KERNEL(muon)(ur_backend *be, const ur_muon_args *args);

/* transpose() for at most LANES rows and columns. */
UR_INLINE void transpose_square(float *to, size_t to_step, const float *from, size_t from_step,
                                size_t rows, size_t cols, float scale) {
    vf square[LANES];
    for (size_t r = 0; r < LANES; r++) {
        square[r] = r < rows ? vf_load_part(from + r * from_step, cols) * scale : vf_zero();
    }
    vf_transpose(square);
    for (size_t c = 0; c < LANES; c++) {
        if (c < cols) {
            vf_store_part(to + c * to_step, square[c], rows);
        }
    }
}

/* The terms of x . y, summed within each lane and added to `sums`. */
UR_INLINE vf lane_products(const float *x, const float *y, size_t n, vf sums) {
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        sums = vf_fma(vf_load(x + i), vf_load(y + i), sums);
    }
    return i < n ? vf_fma(vf_load_part(x + i, n - i), vf_load_part(y + i, n - i), sums) : sums;
}

/* y += scale * x */
UR_INLINE void add_scaled(float *y, const float *x, float scale, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        size_t w = lanes_at(i, n);
        vf_store_part(y + i, vf_fma(vf_load_part(x + i, w), vf_set(scale), vf_load_part(y + i, w)),
                      w);
    }
}

#endif

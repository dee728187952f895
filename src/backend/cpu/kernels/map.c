/* Element-wise kernels. */
#include "backend/cpu/kernels/kernels.h"

UR_INLINE void map_rows(float *y, const float *x, cpu_block block, const ur_epilogue e,
                        const ur_activation activation) {
    for (size_t r = block.rows.begin; r < block.rows.end; r++) {
        uint32_t seed = e.dropout.rate > 0 ? ur_dropout_seed(&e.dropout, r) : 0;
        for (size_t c = block.columns.begin; c < block.columns.end; c += LANES) {
            size_t w = lanes_at(c, block.columns.end);
            size_t at = r * block.cols + c;
            vf value = vf_load_part(x + at, w);
            vf slope = vf_zero();
            if (activation == UR_GELU) {
                value = vf_gelu(value, &slope);
            } else if (activation == UR_RELU) {
                slope = vf_if_less(vf_zero(), value, vf_set(1.0F), vf_zero());
                value = vf_max(vf_zero(), value);
            }
            if (activation != UR_IDENTITY && e.slope) {
                vf_store_part(e.slope + at, slope, w);
            }
            if (e.factor) {
                value *= vf_load_part(e.factor + at, w);
            }
            if (e.dropout.rate > 0) {
                value *= vf_dropout_columns(seed, c, e.dropout.rate);
            }
            if (e.addend) {
                value += vf_load_part(e.addend + at, w);
            }
            vf_store_part(y + at, value, w);
        }
    }
}

void UR_KERNEL(map_block)(float *y, const float *x, cpu_block block, const ur_epilogue *epilogue) {
    if (epilogue->activation == UR_GELU) {
        map_rows(y, x, block, *epilogue, UR_GELU);
    } else if (epilogue->activation == UR_RELU) {
        map_rows(y, x, block, *epilogue, UR_RELU);
    } else {
        map_rows(y, x, block, *epilogue, UR_IDENTITY);
    }
}

typedef struct map_args {
    float *y;
    const float *x;
    size_t rows, cols;
    const ur_epilogue *epilogue;
} map_args;

static void map_share(const void *args, cpu_share share) {
    const map_args *m = args;
    cpu_block block = {share_range(share, m->rows, 1), {0, m->cols}, m->cols};
    UR_KERNEL(map_block)(m->y, m->x, block, m->epilogue);
}

void UR_KERNEL(map)(ur_backend *be, float *y, const float *x, size_t rows, size_t cols,
                    const ur_epilogue *epilogue) {
    map_args args = {y, x, rows, cols, epilogue};
    UR_KERNEL(parallel)(be, share_count(be, pass_work(rows * cols)), 0, map_share, &args);
}

typedef struct blend_args {
    float *y;
    const float *x;
    float a, b;
    size_t count;
} blend_args;

static void blend_share(const void *args, cpu_share share) {
    const blend_args m = *(const blend_args *)args;
    cpu_range range = share_range(share, m.count, UR_ALIGNMENT);
    for (size_t i = range.begin; i < range.end; i += LANES) {
        size_t w = lanes_at(i, range.end);
        vf_store_part(m.y + i, vf_load_part(m.y + i, w) * m.a + vf_load_part(m.x + i, w) * m.b, w);
    }
}

void UR_KERNEL(blend)(ur_backend *be, float *y, float a, const float *x, float b, size_t count) {
    blend_args args = {y, x, a, b, count};
    UR_KERNEL(parallel)(be, share_count(be, pass_work(count)), 0, blend_share, &args);
}

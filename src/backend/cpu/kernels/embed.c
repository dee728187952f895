#include "backend/cpu/kernels/kernels.h"

static void forward_share(const void *args, cpu_share share) {
    const ur_embed_args a = *(const ur_embed_args *)args;
    cpu_range rows = share_range(share, a.rows, 1);
    for (size_t r = rows.begin; r < rows.end; r++) {
        const int32_t *index = a.index + r * a.n_fields;
        for (size_t c = 0; c < a.cols; c += LANES) {
            size_t w = lanes_at(c, a.cols);
            vf sum = vf_zero();
            for (size_t f = 0; f < a.n_fields; f++) {
                if (index[f] >= 0) {
                    sum += vf_load_part(a.table + (size_t)index[f] * a.cols + c, w);
                }
            }
            vf_store_part(a.y + r * a.cols + c, sum, w);
        }
    }
}

void UR_KERNEL(embed_forward)(ur_backend *be, const ur_embed_args *args) {
    size_t n_shares = share_count(be, pass_work(args->rows * args->cols));
    UR_KERNEL(parallel)(be, n_shares, 0, forward_share, args);
}

/* Shares own columns, so no two add to one element. */
static void backward_share(const void *args, cpu_share share) {
    const ur_embed_args a = *(const ur_embed_args *)args;
    cpu_range columns = share_range(share, a.cols, UR_ALIGNMENT / sizeof(float));
    for (size_t r = 0; r < a.rows; r++) {
        const int32_t *index = a.index + r * a.n_fields;
        for (size_t c = columns.begin; c < columns.end; c += LANES) {
            size_t w = lanes_at(c, columns.end);
            vf d_y = vf_load_part(a.d_y + r * a.cols + c, w);
            for (size_t f = 0; f < a.n_fields; f++) {
                if (index[f] >= 0) {
                    vf_add_part(a.d_table + (size_t)index[f] * a.cols + c, d_y, w);
                }
            }
        }
    }
}

void UR_KERNEL(embed_backward)(ur_backend *be, const ur_embed_args *args) {
    size_t n_shares = share_count(be, pass_work(args->rows * args->cols));
    UR_KERNEL(parallel)(be, n_shares, 0, backward_share, args);
}

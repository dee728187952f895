#include "backend/cpu/kernels/kernels.h"

static float weight(const ur_pool_args *a, size_t example) {
    int64_t count = a->offsets[example + 1] - a->offsets[example];
    return a->kind == UR_POOL_MEAN && count > 0 ? a->scale / (float)count : a->scale;
}

/* The element of x that is the largest in a column of these rows. */
static size_t largest(const ur_pool_args *a, cpu_range rows, size_t column) {
    size_t best = rows.begin * a->cols + column;
    for (size_t at = best; at < rows.end * a->cols; at += a->cols) {
        best = a->x[at] > a->x[best] ? at : best;
    }
    return best;
}

static void forward_share(const void *args, cpu_share share) {
    const ur_pool_args a = *(const ur_pool_args *)args;
    cpu_range examples = share_range(share, a.n_examples, 1);
    for (size_t e = examples.begin; e < examples.end; e++) {
        cpu_range rows = {(size_t)a.offsets[e], (size_t)a.offsets[e + 1]};
        if (a.kind == UR_POOL_MAX && rows.end > rows.begin) {
            for (size_t c = 0; c < a.cols; c++) {
                a.y[e * a.cols + c] = a.scale * a.x[largest(&a, rows, c)];
            }
            continue;
        }
        float factor = weight(&a, e);
        for (size_t c = 0; c < a.cols; c += LANES) {
            size_t w = lanes_at(c, a.cols);
            vf sum = vf_zero();
            for (size_t r = rows.begin; r < rows.end; r++) {
                sum = vf_fma(vf_load_part(a.x + r * a.cols + c, w), vf_set(factor), sum);
            }
            vf_store_part(a.y + e * a.cols + c, sum, w);
        }
    }
}

static void backward_share(const void *args, cpu_share share) {
    const ur_pool_args a = *(const ur_pool_args *)args;
    cpu_range examples = share_range(share, a.n_examples, 1);
    for (size_t e = examples.begin; e < examples.end; e++) {
        cpu_range rows = {(size_t)a.offsets[e], (size_t)a.offsets[e + 1]};
        if (a.kind == UR_POOL_MAX && rows.end > rows.begin) {
            for (size_t c = 0; c < a.cols; c++) {
                a.d_x[largest(&a, rows, c)] += a.scale * a.d_y[e * a.cols + c];
            }
            continue;
        }
        float factor = weight(&a, e);
        for (size_t r = rows.begin; r < rows.end; r++) {
            add_scaled(a.d_x + r * a.cols, a.d_y + e * a.cols, factor, a.cols);
        }
    }
}

static size_t pool_shares(const ur_backend *be, const ur_pool_args *a) {
    return share_count(be, pass_work((size_t)a->offsets[a->n_examples] * a->cols));
}

void UR_KERNEL(pool_forward)(ur_backend *be, const ur_pool_args *args) {
    UR_KERNEL(parallel)(be, pool_shares(be, args), 0, forward_share, args);
}

void UR_KERNEL(pool_backward)(ur_backend *be, const ur_pool_args *args) {
    UR_KERNEL(parallel)(be, pool_shares(be, args), 0, backward_share, args);
}

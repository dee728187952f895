#include "backend/cpu/kernels/kernels.h"

static float weight(const ur_pool_args *a, size_t example) {
    int64_t count = a->offsets[example + 1] - a->offsets[example];
    return a->mean && count > 0 ? a->scale / (float)count : a->scale;
}

static void forward_share(const void *args, cpu_share share) {
    const ur_pool_args *a = args;
    cpu_range examples = share_range(share, a->n_examples, 1);
    for (size_t e = examples.begin; e < examples.end; e++) {
        memset(a->y + e * a->cols, 0, a->cols * sizeof(float));
        for (size_t r = (size_t)a->offsets[e]; r < (size_t)a->offsets[e + 1]; r++) {
            add_scaled(a->y + e * a->cols, a->x + r * a->cols, weight(a, e), a->cols);
        }
    }
}

static void backward_share(const void *args, cpu_share share) {
    const ur_pool_args *a = args;
    cpu_range examples = share_range(share, a->n_examples, 1);
    for (size_t e = examples.begin; e < examples.end; e++) {
        for (size_t r = (size_t)a->offsets[e]; r < (size_t)a->offsets[e + 1]; r++) {
            add_scaled(a->d_x + r * a->cols, a->d_y + e * a->cols, weight(a, e), a->cols);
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

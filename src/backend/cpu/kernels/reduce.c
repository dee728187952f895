/* Sums over many elements. */
#include "backend/cpu/kernels/kernels.h"

typedef struct reduce_args {
    float *sums;
    const float *x;
    size_t rows, cols;
} reduce_args;

static void column_sums_share(const void *args, cpu_share share) {
    const reduce_args a = *(const reduce_args *)args;
    cpu_range columns = share_range(share, a.cols, UR_ALIGNMENT / sizeof(float));
    size_t r = 0;
    for (; r + 4 <= a.rows; r += 4) {
        for (size_t c = columns.begin; c < columns.end; c += LANES) {
            size_t w = lanes_at(c, columns.end);
            const float *x = a.x + r * a.cols + c;
            vf upper = vf_load_part(x, w) + vf_load_part(x + a.cols, w);
            vf lower = vf_load_part(x + 2 * a.cols, w) + vf_load_part(x + 3 * a.cols, w);
            vf_add_part(a.sums + c, upper + lower, w);
        }
    }
    for (; r < a.rows; r++) {
        add_scaled(a.sums + columns.begin, a.x + r * a.cols + columns.begin, 1.0F,
                   columns.end - columns.begin);
    }
}

void UR_KERNEL(column_sums)(ur_backend *be, float *sums, const float *x, size_t rows, size_t cols) {
    reduce_args args = {sums, x, rows, cols};
    UR_KERNEL(parallel)(be, share_count(be, pass_work(rows * cols)), 0, column_sums_share, &args);
}

/* Short runs are summed in float and the runs in double. The result goes to the scratch. */
static void sum_squares_share(const void *args, cpu_share share) {
    const reduce_args *a = args;
    const size_t run = 32 * LANES;
    cpu_range range = share_range(share, a->cols, run);
    double total = 0;
    for (size_t start = range.begin; start < range.end; start += run) {
        size_t end = UR_MIN(start + run, range.end);
        vf sum = vf_zero();
        for (size_t i = start; i < end; i += LANES) {
            vf x = vf_load_part(a->x + i, lanes_at(i, end));
            sum += x * x;
        }
        total += vf_sum(sum);
    }
    memcpy(share.scratch, &total, sizeof total);
}

double UR_KERNEL(sum_squares)(ur_backend *be, const float *x, size_t count) {
    reduce_args args = {.x = x, .cols = count};
    size_t n_shares = share_count(be, pass_work(count));
    const float *parts = UR_KERNEL(parallel)(be, n_shares, 2, sum_squares_share, &args);
    double total = 0;
    for (size_t i = 0; parts && i < n_shares; i++) {
        double part = 0;
        memcpy(&part, parts + i * scratch_step(2), sizeof part);
        total += part;
    }
    return total;
}

#include <math.h>

#include "backend/cpu/kernels/kernels.h"

/* Each pass runs over several rows, so that their chains of dependent sums overlap. */
enum { ROWS_AT_ONCE = 16 };

static void forward_rows(const ur_layer_norm_args a, size_t begin, size_t end) {
    const float share = 1.0F / (float)a.cols;
    for (size_t r = begin; r < end; r++) {
        vf sum = vf_zero();
        for (size_t c = 0; c < a.cols; c += LANES) {
            sum += vf_load_part(a.x + r * a.cols + c, lanes_at(c, a.cols));
        }
        a.statistics[2 * r] = vf_sum(sum) * share;
    }
    for (size_t r = begin; r < end; r++) {
        vf squares = vf_zero();
        for (size_t c = 0; c < a.cols; c += LANES) {
            size_t w = lanes_at(c, a.cols);
            vf z = vf_load_part(a.x + r * a.cols + c, w) - a.statistics[2 * r];
            squares += vf_first(z * z, w, vf_zero());
        }
        a.statistics[2 * r + 1] = 1.0F / sqrtf(vf_sum(squares) * share + UR_NORM_EPSILON);
    }
    for (size_t r = begin; r < end; r++) {
        float mean = a.statistics[2 * r];
        float inverse_std = a.statistics[2 * r + 1];
        for (size_t c = 0; c < a.cols; c += LANES) {
            size_t w = lanes_at(c, a.cols);
            vf unit = (vf_load_part(a.x + r * a.cols + c, w) - mean) * inverse_std;
            vf y = vf_fma(unit, vf_load_part(a.gain + c, w), vf_load_part(a.bias + c, w));
            vf_store_part(a.y + r * a.cols + c, y, w);
        }
    }
}

static void forward_share(const void *args, cpu_share share) {
    const ur_layer_norm_args *a = args;
    cpu_range rows = share_range(share, a->rows, ROWS_AT_ONCE);
    for (size_t r = rows.begin; r < rows.end; r += ROWS_AT_ONCE) {
        forward_rows(*a, r, UR_MIN(r + ROWS_AT_ONCE, rows.end));
    }
}

void UR_KERNEL(layer_norm_forward)(ur_backend *be, const ur_layer_norm_args *args) {
    size_t n_shares = share_count(be, pass_work(args->rows * args->cols));
    UR_KERNEL(parallel)(be, n_shares, 0, forward_share, args);
}

/* With g = gain * d_y and u the normalised row: d_x = (g - mean(g) - u mean(g u)) inverse_std. */
static void backward_rows(const ur_layer_norm_args a, size_t begin, size_t end, float *d_gain,
                          float *d_bias) {
    float mean_g[ROWS_AT_ONCE];
    float mean_gu[ROWS_AT_ONCE];
    for (size_t r = begin; r < end; r++) {
        float mean = a.statistics[2 * r];
        float inverse_std = a.statistics[2 * r + 1];
        vf sum_g = vf_zero();
        vf sum_gu = vf_zero();
        for (size_t c = 0; c < a.cols; c += LANES) {
            size_t w = lanes_at(c, a.cols);
            vf unit = (vf_load_part(a.x + r * a.cols + c, w) - mean) * inverse_std;
            vf d_y = vf_load_part(a.d_y + r * a.cols + c, w);
            vf g = d_y * vf_load_part(a.gain + c, w);
            sum_g += g;
            sum_gu = vf_fma(g, unit, sum_gu);
            vf_add_part(d_gain + c, d_y * unit, w);
            vf_add_part(d_bias + c, d_y, w);
        }
        mean_g[r - begin] = vf_sum(sum_g) / (float)a.cols;
        mean_gu[r - begin] = vf_sum(sum_gu) / (float)a.cols;
    }
    for (size_t r = begin; r < end; r++) {
        float mean = a.statistics[2 * r];
        float inverse_std = a.statistics[2 * r + 1];
        for (size_t c = 0; c < a.cols; c += LANES) {
            size_t w = lanes_at(c, a.cols);
            size_t at = r * a.cols + c;
            vf unit = (vf_load_part(a.x + at, w) - mean) * inverse_std;
            vf g = vf_load_part(a.d_y + at, w) * vf_load_part(a.gain + c, w);
            vf d_x = (g - mean_g[r - begin] - unit * mean_gu[r - begin]) * inverse_std;
            vf_store_part(a.d_x + at, a.add_d_x ? d_x + vf_load_part(a.d_x + at, w) : d_x, w);
        }
    }
}

static void backward_share(const void *args, cpu_share share) {
    const ur_layer_norm_args *a = args;
    memset(share.scratch, 0, 2 * a->cols * sizeof(float));
    cpu_range rows = share_range(share, a->rows, ROWS_AT_ONCE);
    for (size_t r = rows.begin; r < rows.end; r += ROWS_AT_ONCE) {
        backward_rows(*a, r, UR_MIN(r + ROWS_AT_ONCE, rows.end), share.scratch,
                      share.scratch + a->cols);
    }
}

void UR_KERNEL(layer_norm_backward)(ur_backend *be, const ur_layer_norm_args *args) {
    size_t n_shares = share_count(be, pass_work(args->rows * args->cols));
    const float *parts = UR_KERNEL(parallel)(be, n_shares, 2 * args->cols, backward_share, args);
    for (size_t i = 0; parts && i < n_shares; i++) {
        const float *part = parts + i * scratch_step(2 * args->cols);
        add_scaled(args->d_gain, part, 1.0F, args->cols);
        add_scaled(args->d_bias, part + args->cols, 1.0F, args->cols);
    }
}

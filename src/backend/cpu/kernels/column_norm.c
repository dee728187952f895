/* Each direction takes two sums per column, and then is an affine map per column. Many groups are
 * divided among the shares; a single group is divided by rows, with the sums joined in between. */
#include <math.h>

#include "backend/cpu/kernels/kernels.h"

/* Rows that are summed in single precision, before the sums go on in double. */
#define RUN ((size_t)64)

typedef struct norm_job {
    const ur_column_norm_args *a;
    bool backward;
    float *map; /* [3, cols]: the result is map[0] * (x - mean) + map[1] + map[2] * d_y */
} norm_job;

/* sums[2, cols] = those of u and of u * (x - centre), where u is d_y or else x - centre. */
static void sum_rows(const norm_job *job, cpu_range rows, const float *centre, double *sums) {
    const size_t cols = job->a->cols;
    const float *x = job->a->x;
    const float *d_y = job->backward ? job->a->d_y : NULL;
    memset(sums, 0, 2 * cols * sizeof *sums);
    for (size_t first = rows.begin; first < rows.end; first += RUN) {
        size_t end = UR_MIN(first + RUN, rows.end);
        for (size_t c = 0; c < cols; c += LANES) {
            size_t w = lanes_at(c, cols);
            vf middle = vf_load_part(centre + c, w);
            vf plain = vf_zero();
            vf product = vf_zero();
            for (size_t r = first; r < end; r++) {
                vf z = vf_load_part(x + r * cols + c, w) - middle;
                vf u = d_y ? vf_load_part(d_y + r * cols + c, w) : z;
                plain += u;
                product = vf_fma(u, z, product);
            }
            float lanes[2][LANES];
            vf_store(lanes[0], plain);
            vf_store(lanes[1], product);
            for (size_t i = 0; i < w; i++) {
                sums[c + i] += lanes[0][i];
                sums[cols + c + i] += lanes[1][i];
            }
        }
    }
}

static float *means(const ur_column_norm_args *a, size_t group) {
    return a->statistics + 2 * group * a->cols;
}

/* The forward pass sums around the first row, which spares it a pass for the mean. */
static const float *centre_of(const norm_job *job, size_t group, size_t first_row) {
    return job->backward ? means(job->a, group) : job->a->x + first_row * job->a->cols;
}

static void plan_forward(const norm_job *job, size_t group, cpu_range rows, const double *sums) {
    const ur_column_norm_args *a = job->a;
    const size_t cols = a->cols;
    double n = (double)(rows.end - rows.begin);
    for (size_t c = 0; c < cols; c++) {
        double mean = a->frozen ? a->running[c] : a->x[rows.begin * cols + c] + sums[c] / n;
        double variance = a->frozen ? a->running[cols + c]
                                    : fmax((sums[cols + c] - sums[c] * sums[c] / n) / n, 0);
        if (a->running && !a->frozen && n > 1) {
            a->running[c] += UR_NORM_MOMENTUM * (float)(mean - a->running[c]);
            a->running[cols + c] +=
                UR_NORM_MOMENTUM * (float)(variance * n / (n - 1) - a->running[cols + c]);
        }
        double left = a->alpha ? (1 - a->alpha[c]) * mean : 0; /* the mean of z */
        double inverse_std = 1 / sqrt(variance + left * left + UR_NORM_EPSILON);
        means(a, group)[c] = (float)mean;
        means(a, group)[cols + c] = (float)inverse_std;
        job->map[c] = (float)(a->gain[c] * inverse_std);
        job->map[cols + c] = (float)(a->bias[c] + a->gain[c] * inverse_std * left);
    }
}

/* d_z = gain (d_y - u mean(d_y u)) inverse_std for the normalised u; d_x = d_z - alpha mean(d_z).
 * Adds to grads[3, cols]: the gain's, the bias's and alpha's. */
static void plan_backward(const norm_job *job, size_t group, cpu_range rows, const double *sums,
                          float *grads) {
    const ur_column_norm_args *a = job->a;
    const size_t cols = a->cols;
    double n = (double)(rows.end - rows.begin);
    for (size_t c = 0; c < cols; c++) {
        double mean = means(a, group)[c];
        double inverse_std = means(a, group)[cols + c];
        double alpha = a->alpha ? a->alpha[c] : 1;
        double left = (1 - alpha) * mean;
        double d_gain = (sums[cols + c] + left * sums[c]) * inverse_std;
        double along = a->gain[c] * inverse_std;
        double against = -along * inverse_std * d_gain / n;
        double mean_d_z = along * sums[c] / n + against * left;
        job->map[c] = (float)against;
        job->map[cols + c] = (float)(against * left - alpha * mean_d_z);
        job->map[2 * cols + c] = (float)along;
        grads[c] += (float)d_gain;
        grads[cols + c] += (float)sums[c];
        grads[2 * cols + c] -= (float)(mean * n * mean_d_z);
    }
}

static void plan(const norm_job *job, size_t group, cpu_range rows, const double *sums,
                 float *grads) {
    if (job->backward) {
        plan_backward(job, group, rows, sums, grads);
    } else {
        plan_forward(job, group, rows, sums);
    }
}

static void apply(const norm_job *job, size_t group, cpu_range rows) {
    const ur_column_norm_args a = *job->a;
    const float *mean = means(&a, group);
    const float *map = job->map;
    const bool backward = job->backward;
    for (size_t r = rows.begin; r < rows.end; r++) {
        for (size_t c = 0; c < a.cols; c += LANES) {
            size_t w = lanes_at(c, a.cols);
            size_t at = r * a.cols + c;
            vf value = vf_fma(vf_load_part(a.x + at, w) - vf_load_part(mean + c, w),
                              vf_load_part(map + c, w), vf_load_part(map + a.cols + c, w));
            if (backward) {
                value = vf_fma(vf_load_part(a.d_y + at, w), vf_load_part(map + 2 * a.cols + c, w),
                               value);
                value = a.add_d_x ? value + vf_load_part(a.d_x + at, w) : value;
            }
            vf_store_part((backward ? a.d_x : a.y) + at, value, w);
        }
    }
}

/* A share's scratch, in multiples of cols floats. */
enum { SUMS = 0, MAP = 4, GRADS = 7, SCRATCH = 10 };

static void groups_share(const void *args, cpu_share share) {
    norm_job job = *(const norm_job *)args;
    const ur_column_norm_args *a = job.a;
    double *sums = (double *)(void *)share.scratch;
    job.map = share.scratch + MAP * a->cols;
    memset(share.scratch + GRADS * a->cols, 0, 3 * a->cols * sizeof(float));
    cpu_range groups = share_range(share, a->n_groups, 1);
    for (size_t g = groups.begin; g < groups.end; g++) {
        cpu_range rows = {(size_t)a->offsets[g], (size_t)a->offsets[g + 1]};
        if (rows.end > rows.begin) {
            sum_rows(&job, rows, centre_of(&job, g, rows.begin), sums);
            plan(&job, g, rows, sums, share.scratch + GRADS * a->cols);
            apply(&job, g, rows);
        }
    }
}

static void sum_share(const void *args, cpu_share share) {
    const norm_job *job = args;
    cpu_range rows = share_range(share, job->a->frozen ? 0 : job->a->rows, 1);
    sum_rows(job, rows, centre_of(job, 0, 0), (double *)(void *)share.scratch);
    memset(share.scratch + GRADS * job->a->cols, 0, 3 * job->a->cols * sizeof(float));
}

static void apply_share(const void *args, cpu_share share) {
    const norm_job *job = args;
    apply(job, 0, share_range(share, job->a->rows, 1));
}

static void run(ur_backend *be, const ur_column_norm_args *a, bool backward) {
    if (a->rows == 0) {
        return;
    }
    norm_job job = {a, backward, NULL};
    size_t n_shares = share_count(be, pass_work(a->rows * a->cols));
    size_t step = scratch_step(SCRATCH * a->cols);
    bool single = a->n_groups == 1;
    float *scratch =
        UR_KERNEL(parallel)(be, n_shares, step, single ? sum_share : groups_share, &job);
    if (scratch && single) {
        double *sums = (double *)(void *)scratch;
        for (size_t i = 1; i < n_shares; i++) {
            for (size_t c = 0; c < 2 * a->cols; c++) {
                sums[c] += sums[i * step / 2 + c];
            }
        }
        job.map = scratch + MAP * a->cols;
        plan(&job, 0, (cpu_range){0, a->rows}, sums, scratch + GRADS * a->cols);
        UR_KERNEL(parallel)(be, n_shares, step, apply_share, &job); /* keeps the scratch */
    }
    float *const grads[] = {a->d_gain, a->d_bias, a->d_alpha};
    for (size_t i = 0; scratch && backward && i < n_shares; i++) {
        for (size_t g = 0; g < UR_COUNT(grads) && grads[g]; g++) {
            add_scaled(grads[g], scratch + i * step + (GRADS + g) * a->cols, 1.0F, a->cols);
        }
    }
}

void UR_KERNEL(column_norm_forward)(ur_backend *be, const ur_column_norm_args *args) {
    run(be, args, false);
}

void UR_KERNEL(column_norm_backward)(ur_backend *be, const ur_column_norm_args *args) {
    run(be, args, true);
}

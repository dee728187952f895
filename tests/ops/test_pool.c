#include "support/device.h"

typedef struct setup {
    size_t count, cols;
    ur_pooling kind;
    const int64_t *offsets;
} setup;

static const float scale = 0.25F;

static ur_tensor *run(ur_tape *tape, ur_tensor *const *in, const void *state) {
    const setup *s = state;
    ur_segments segments = device_segments(tape, s->offsets, s->count);
    return ur_pool(tape, in[0], &segments, s->kind, scale);
}

static void reference(double *y, double *const *in, const void *state) {
    const setup *s = state;
    for (size_t i = 0; i < s->count * s->cols; i++) {
        const int64_t *range = s->offsets + i / s->cols;
        y[i] = 0;
        for (int64_t r = range[0]; r < range[1]; r++) {
            double x = scale * in[0][r * s->cols + i % s->cols];
            if (s->kind == UR_POOL_MAX) {
                y[i] = r == range[0] || x > y[i] ? x : y[i];
            } else {
                y[i] += s->kind == UR_POOL_MEAN ? x / (double)(range[1] - range[0]) : x;
            }
        }
    }
}

void device_test(ur_backend *be) {
    ur_random random = {4, 0};
    for (size_t i = 0; i < 8; i++) {
        setup s = {1 + 9 * i, random_size(&random, 1 + 8 * i, 70), i % 3, NULL};
        s.offsets = random_offsets(&random, s.count, i < 1, 30);
        check_case("%zu examples of %zu", s.count, s.cols);
        op_case op = {
            .output_size = s.count * s.cols, .setup = &s, .run = run, .reference = reference};
        set_input(&op, 0, &random, (size_t)s.offsets[s.count], s.cols, 1);
        check_op(be, &op, &random);
    }
}

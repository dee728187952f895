#include <math.h>

#include "reference/reference.h"
#include "support/device.h"

static float random_label(ur_random *random, ur_loss_kind kind, size_t cols) {
    if (one_in(random, 4)) {
        return NAN;
    }
    if (kind == UR_LOSS_SOFTMAX || kind == UR_LOSS_LOGISTIC) {
        return (float)ur_random_below(random, kind == UR_LOSS_SOFTMAX ? cols : 2);
    }
    return (float)ur_random_normal(random);
}

static void check_loss(ur_backend *be, ur_random *random, ur_loss_kind kind, size_t rows,
                       size_t cols, double std) {
    const double step = 1e-6;
    const float scale = 0.5F;
    check_case("kind %d, %zu x %zu", kind, rows, cols);
    size_t per_row = kind == UR_LOSS_SOFTMAX ? 1 : cols;
    float *labels = test_alloc(rows * per_row, sizeof *labels);
    for (size_t i = 0; i < rows * per_row; i++) {
        labels[i] = random_label(random, kind, cols);
    }
    const float *x = random_floats(random, rows * cols, std);
    const float *weights = rows < 10 ? random_floats(random, rows, 1) : NULL;
    double *wide = widened(x, rows * cols);
    double *losses = test_alloc(rows, sizeof *losses);
    double *slopes = test_alloc(rows * cols, sizeof *slopes);
    for (size_t i = 0; i < rows * cols; i++) {
        size_t r = i / cols;
        double weight = weights ? weights[r] : 1;
        for (int sign = -1; sign <= 1; sign += 2) {
            wide[i] = x[i] + sign * step;
            slopes[i] += sign * weight * scale / (2 * step) *
                         ref_row_loss(kind, wide + r * cols, labels + r * per_row, cols);
        }
        wide[i] = x[i];
        losses[r] = weight * ref_row_loss(kind, wide + r * cols, labels + r * per_row, cols);
    }
    ur_loss_args args = {kind, rows, cols, .scale = scale};
    args.x = to_device(be, x, rows * cols, sizeof *x);
    args.labels = to_device(be, labels, rows * per_row, sizeof *labels);
    args.weights = to_device(be, weights, rows, sizeof *weights);
    args.losses = poisoned(be, rows);
    args.d_x = poisoned(be, rows * cols);
    be->run->loss(be, &args);
    CHECK_ARRAY(to_host(be, args.losses, rows), losses, rows, 1e-5);
    CHECK_ARRAY(to_host(be, args.d_x, rows * cols), slopes, rows * cols, 1e-5);
    device_release(be);
}

void device_test(ur_backend *be) {
    ur_random random = {7, 0};
    for (ur_loss_kind kind = UR_LOSS_SQUARED; kind <= UR_LOSS_SOFTMAX; kind++) {
        check_loss(be, &random, kind, 1, 1, 1);
        check_loss(be, &random, kind, 9, 13, 60);
        check_loss(be, &random, kind, 3, 300, 2);
        check_loss(be, &random, kind, 9000, 4, 2);
    }
}

#include <math.h>

#include "base/sizes.h"
#include "reference/reference.h"
#include "support/device.h"

static void test_adamw(ur_backend *be, ur_random *random, size_t count) {
    check_case("adamw, %zu", count);
    const float *start = random_floats(random, count, 1);
    double *weights = widened(start, count);
    double *mean = test_alloc(count, sizeof *mean);
    double *square = test_alloc(count, sizeof *square);
    ur_adamw_args a = {.count = count,
                       .grad_scale = 0.5F,
                       .rate = 0.1F,
                       .decay = 0.2F,
                       .beta1 = 0.9F,
                       .beta2 = 0.999F,
                       .epsilon = 1e-8F};
    a.weights = to_device(be, start, count, sizeof(float));
    a.mean = to_device(be, mean, count, sizeof(float));
    a.square = to_device(be, square, count, sizeof(float));
    for (int step = 1; step <= 3; step++) {
        float *grad = random_floats(random, count, 1);
        grad[count / 2] = 0;
        a.grad = to_device(be, grad, count, sizeof(float));
        a.correction1 = (float)(1 - pow(0.9, step));
        a.correction2 = (float)(1 - pow(0.999, step));
        be->run->adamw(be, &a);
        for (size_t i = 0; i < count; i++) {
            double g = 0.5 * grad[i];
            mean[i] = 0.9 * mean[i] + 0.1 * g;
            square[i] = 0.999 * square[i] + 0.001 * g * g;
            weights[i] = weights[i] * (1 - 0.1 * 0.2) -
                         0.1 * mean[i] / a.correction1 / (sqrt(square[i] / a.correction2) + 1e-8);
        }
    }
    CHECK_ARRAY(to_host(be, a.weights, count), weights, count, 1e-5);
}

static void test_muon(ur_backend *be, ur_random *random) {
    check_case("muon");
    ur_matrix_place places[] = {{0, 1, 1},   {0, 5, 19}, {0, 96, 32},  {0, 33, 33}, {0, 32, 64},
                                {0, 96, 32}, {0, 7, 1},  {0, 20, 300}, {0, 4, 4}};
    size_t count = 0;
    for (size_t m = 0; m < UR_COUNT(places); m++) {
        places[m].offset = count;
        count += ur_round_up(places[m].rows * places[m].cols, 16);
    }
    const float *start = random_floats(random, count, 0.1);
    double *weights = widened(start, count);
    double *momentum = test_alloc(count, sizeof *momentum);
    double *x = test_alloc(count, sizeof *x);
    ur_muon_args a = {UR_COUNT(places), places,        .grad_scale = 0.5F,
                      .rate = 0.5F,     .decay = 0.2F, .beta = 0.95F};
    a.weights = to_device(be, start, count, sizeof(float));
    a.momentum = to_device(be, momentum, count, sizeof(float));
    for (int step = 0; step < 2; step++) {
        float *grad = random_floats(random, count, 1);
        for (size_t i = count - 16; i < count; i++) {
            grad[i] = 0; /* the last matrix only decays */
        }
        a.grad = to_device(be, grad, count, sizeof(float));
        be->run->muon(be, &a);
        for (const ur_matrix_place *p = places; p < places + UR_COUNT(places); p++) {
            size_t end = p->offset + p->rows * p->cols;
            for (size_t i = p->offset; i < end; i++) {
                momentum[i] = 0.95 * momentum[i] + 0.5 * grad[i];
                x[i] = 0.5 * grad[i] + 0.95 * momentum[i];
            }
            ref_newton_schulz(x + p->offset, p->rows, p->cols);
            for (size_t i = p->offset; i < end; i++) {
                weights[i] = weights[i] * (1 - 0.5 * 0.2) -
                             0.5 * 0.2 * sqrt((double)UR_MAX(p->rows, p->cols)) * x[i];
            }
        }
    }
    CHECK_ARRAY(to_host(be, a.weights, count), weights, count, 1e-4);
}

static void test_blend_and_norm(ur_backend *be, ur_random *random, size_t count) {
    check_case("blend, %zu", count);
    const float *x = random_floats(random, count, 1);
    const float *y = random_floats(random, count, 1);
    double *want = test_alloc(count, sizeof *want);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        want[i] = 0.25 * y[i] - 2.0 * x[i];
        squares += want[i] * want[i];
    }
    float *blended = to_device(be, y, count, sizeof *y);
    be->run->blend(be, blended, 0.25F, to_device(be, x, count, sizeof *x), -2.0F, count);
    CHECK_ARRAY(to_host(be, blended, count), want, count, 1e-6);
    CHECK_NEAR(be->run->sum_squares(be, blended, count), squares, 1e-5 * squares);
    CHECK(count == 0 || isnan(be->run->sum_squares(be, poisoned(be, count), count)));
}

void device_test(ur_backend *be) {
    ur_random random = {8, 0};
    static const size_t counts[] = {0, 1, 13, 70001};
    for (size_t i = 0; i < UR_COUNT(counts); i++) {
        test_adamw(be, &random, counts[i]);
        test_blend_and_norm(be, &random, counts[i]);
    }
    test_muon(be, &random);
}

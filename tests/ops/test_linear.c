#include <string.h>

#include "base/sizes.h"
#include "reference/reference.h"
#include "support/device.h"

enum { X, WEIGHT, BIAS, RESIDUAL };

typedef struct setup {
    size_t rows, in, out;
    ur_activation activation;
    ur_dropout dropout;
} setup;

static ur_tensor *run(ur_tape *tape, ur_tensor *const *in, const void *state) {
    const setup *s = state;
    ur_finish finish = {s->activation, on_device(tape, s->dropout, s->rows), in[RESIDUAL]};
    return in[WEIGHT] ? ur_linear(tape, in[X], in[WEIGHT], in[BIAS], finish)
                      : ur_map(tape, in[X], finish);
}

static void reference(double *y, double *const *in, const void *state) {
    const setup *s = state;
    if (in[WEIGHT]) {
        ref_linear(y, in[X], in[WEIGHT], in[BIAS], s->rows, s->in, s->out);
    } else {
        memcpy(y, in[X], s->rows * s->out * sizeof *y);
    }
    ref_finish(y, s->rows, s->out, s->activation, &s->dropout, in[RESIDUAL]);
}

static void check_case_of(ur_backend *be, ur_random *random, setup s, bool product) {
    s.in = product ? s.in : s.out;
    check_case("%s %zu x %zu to %zu, activation %d", product ? "linear" : "map", s.rows, s.in,
               s.out, s.activation);
    if (one_in(random, 2)) {
        s.dropout = random_dropout(random, s.rows);
    }
    op_case op = {.output_size = s.rows * s.out, .setup = &s, .run = run, .reference = reference};
    set_input(&op, X, random, s.rows, s.in, product ? 1 : 3);
    if (product) {
        set_input(&op, WEIGHT, random, s.out, s.in, 0.2);
    }
    if (product && !one_in(random, 3)) {
        set_input(&op, BIAS, random, 1, s.out, 1);
    }
    if (one_in(random, 2)) {
        set_input(&op, RESIDUAL, random, s.rows, s.out, 1);
    }
    check_op(be, &op, random);
}

static void test_dropout_is_unbiased_and_independent(ur_random *random) {
    enum { SIDE = 400 };
    ur_dropout dropout = random_dropout(random, SIDE);
    ur_dropout elsewhere = dropout;
    elsewhere.site++;
    double means[4] = {0};
    for (size_t r = 1; r < SIDE; r++) {
        for (size_t c = 1; c < SIDE; c++) {
            double factor = ref_dropout(&dropout, r, c) / ((SIDE - 1) * (SIDE - 1));
            means[0] += factor;
            means[1] += factor * ref_dropout(&dropout, r - 1, c);
            means[2] += factor * ref_dropout(&dropout, r, c - 1);
            means[3] += factor * ref_dropout(&elsewhere, r, c);
        }
    }
    for (size_t i = 0; i < UR_COUNT(means); i++) {
        CHECK_NEAR(means[i], 1, 0.015);
    }
}

void device_test(ur_backend *be) {
    ur_random random = {1, 0};
    test_dropout_is_unbiased_and_independent(&random);
    for (int i = 0; i < 45; i++) {
        setup s = {random_size(&random, 1, 20), random_size(&random, 1, 35),
                   random_size(&random, 1, 35), .activation = (ur_activation)(i % 3)};
        check_case_of(be, &random, s, i % 5 != 0);
    }
    /* Past each block size of the products, and large enough for threads. */
    static const size_t large[][3] = {{530, 37, 50},  {7, 530, 270}, {61, 64, 192},
                                      {270, 270, 35}, {1, 200, 333}, {1, 77, 555}};
    for (size_t i = 0; i < UR_COUNT(large); i++) {
        setup s = {large[i][0], large[i][1], large[i][2],
                   .activation = i % 2 ? UR_IDENTITY : UR_GELU};
        check_case_of(be, &random, s, true);
    }
    check_case_of(be, &random, (setup){700, 0, 75, .activation = UR_GELU}, false);
}

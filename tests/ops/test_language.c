/* The ops that only the language model uses. */
#include "support/device.h"

typedef struct setup {
    size_t rows, in, out, count;
    const int64_t *offsets[2];
} setup;

static ur_tensor *run_product(ur_tape *tape, ur_tensor *const *inputs, const void *unused) {
    (void)unused;
    return ur_product(tape, inputs[0], inputs[1]);
}

static void reference_product(double *y, double *const *inputs, const void *shape) {
    const setup *s = shape;
    for (size_t i = 0; i < s->rows * s->out; i++) {
        y[i] = 0;
        for (size_t k = 0; k < s->in; k++) {
            y[i] += inputs[0][i / s->out * s->in + k] * inputs[1][k * s->out + i % s->out];
        }
    }
}

static ur_tensor *run_join(ur_tape *tape, ur_tensor *const *inputs, const void *shape) {
    const setup *s = shape;
    return ur_join(tape, (ur_row_groups){inputs[0], s->offsets[0]},
                   (ur_row_groups){inputs[1], s->offsets[1]}, s->count);
}

static void reference_join(double *y, double *const *inputs, const void *shape) {
    const setup *s = shape;
    for (size_t i = 0; i < 2 * s->count; i++) {
        const int64_t *ends = s->offsets[i % 2] + i / 2;
        for (size_t at = (size_t)ends[0] * s->in; at < (size_t)ends[1] * s->in; at++) {
            *y++ = inputs[i % 2][at];
        }
    }
}

/* Against the two ops that it fuses, each of which has its own reference. */
static void check_softmax_loss(ur_backend *be, ur_random *random, setup s) {
    check_case("softmax loss, %zu x %zu to %zu", s.rows, s.in, s.out);
    const size_t shapes[3][2] = {{s.rows, s.in}, {s.out, s.in}, {1, s.out}};
    float *labels = test_alloc(s.rows, sizeof *labels);
    for (size_t r = 0; r < s.rows; r++) {
        labels[r] = (float)ur_random_below(random, s.out);
    }
    labels = to_device(be, labels, s.rows, sizeof *labels);
    ur_tape tape;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, true);
    ur_tensor *x[2][3];
    for (size_t i = 0; i < 3; i++) {
        size_t size = shapes[i][0] * shapes[i][1];
        const float *values = to_device(be, random_floats(random, size, 1), size, sizeof(float));
        const float *start = random_floats(random, size, 0.1);
        for (size_t fused = 0; fused < 2; fused++) {
            x[fused][i] = ur_tape_leaf(&tape, values, to_device(be, start, size, sizeof(float)),
                                       shapes[i][0], shapes[i][1]);
        }
    }
    ur_tensor *logits = ur_linear(&tape, x[0][0], x[0][1], x[0][2], (ur_finish){0});
    const ur_tensor *want = ur_loss(&tape, logits, labels, NULL, UR_LOSS_SOFTMAX, 0.5F);
    const ur_tensor *got = ur_linear_softmax_loss(&tape, x[1][0], x[1][1], x[1][2], labels, 0.5F);
    ur_tape_backward(&tape);
    CHECK_ARRAY(to_host(be, got->data, s.rows), widened(to_host(be, want->data, s.rows), s.rows),
                s.rows, 1e-5);
    for (size_t i = 0; i < 3; i++) {
        size_t size = shapes[i][0] * shapes[i][1];
        CHECK_ARRAY(to_host(be, x[1][i]->grad, size),
                    widened(to_host(be, x[0][i]->grad, size), size), size, 1e-5);
    }
    ur_tape_free(&tape);
    device_release(be);
}

void device_test(ur_backend *be) {
    ur_random random = {11, 0};
    for (int i = 0; i < 10; i++) {
        check_case("case %d", i);
        setup s = {random_size(&random, 1, 9), random_size(&random, 1, 20),
                   random_size(&random, 1, 40), .count = random_size(&random, 1, 4)};
        op_case product = {.output_size = s.rows * s.out,
                           .setup = &s,
                           .run = run_product,
                           .reference = reference_product};
        set_input(&product, 0, &random, s.rows, s.in, 1);
        set_input(&product, 1, &random, s.in, s.out, 1);
        check_op(be, &product, &random);

        op_case join = {.setup = &s, .run = run_join, .reference = reference_join};
        for (int part = 0; part < 2; part++) {
            s.offsets[part] = random_offsets(&random, s.count, s.count == 1 || part, 5);
            size_t rows = (size_t)s.offsets[part][s.count];
            set_input(&join, part, &random, rows, s.in, 1);
            join.output_size += rows * s.in;
        }
        check_op(be, &join, &random);
        check_softmax_loss(be, &random, s);
    }
    if (be->run->host_memory) { /* more than one chunk */
        check_softmax_loss(be, &random, (setup){71, 3, .out = 66000});
    }
}

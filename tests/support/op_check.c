#include <math.h>
#include <string.h>

#include "support/device.h"

static const double tolerance = 1e-4, step = 1e-6;

/* What a gradient buffer holds beforehand, when it is to be added to. */
static const float earlier_gradient = 0.25F;

typedef struct op_result {
    float *output, *gradients[MAX_INPUTS];
} op_result;

void set_input(op_case *op, int index, ur_random *random, size_t rows, size_t cols, double std) {
    op->inputs[index].values = random_floats(random, rows * cols, std);
    op->inputs[index].rows = rows;
    op->inputs[index].cols = cols;
}

static size_t input_size(const op_case *op, int index) {
    return op->inputs[index].values ? op->inputs[index].rows * op->inputs[index].cols : 0;
}

static op_result run_op(ur_backend *be, const op_case *op, const float *d_output, bool add) {
    ur_tape tape;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, true);
    /* Fills the arena with NaN, to show what a kernel fails to write. */
    size_t room = (size_t)1 << 18;
    be->run->copy(be, ur_tape_device(&tape, room, sizeof(float)), poisoned(be, room),
                  room * sizeof(float));
    ur_tape_begin(&tape, true);
    ur_tensor *inputs[MAX_INPUTS] = {0};
    for (int i = 0; i < MAX_INPUTS; i++) {
        size_t size = input_size(op, i);
        float *earlier = test_alloc(size, sizeof(float));
        for (size_t e = 0; e < size; e++) {
            earlier[e] = earlier_gradient;
        }
        if (op->inputs[i].values) {
            inputs[i] =
                ur_tape_leaf(&tape, to_device(be, op->inputs[i].values, size, sizeof(float)),
                             add ? to_device(be, earlier, size, sizeof(float)) : NULL,
                             op->inputs[i].rows, op->inputs[i].cols);
            inputs[i]->needs_grad = true;
        }
    }
    ur_tensor *y = op->run(&tape, inputs, op->setup);
    CHECK(y && y->rows * y->cols == op->output_size);
    op_result result = {.output = to_host(be, y->data, op->output_size)};
    ur_grad_pass(&tape, y, to_device(be, d_output, op->output_size, sizeof(float)));
    ur_tape_backward(&tape);
    CHECK_OK(ur_tape_finish(&tape, &check_error));
    for (int i = 0; i < MAX_INPUTS; i++) {
        CHECK(!inputs[i] || inputs[i]->grad);
        result.gradients[i] = inputs[i] ? to_host(be, inputs[i]->grad, input_size(op, i)) : NULL;
    }
    ur_tape_free(&tape);
    return result;
}

/* The derivative of output . d_output along a direction in one input. */
static double finite_difference(const op_case *op, double *const *inputs, int index,
                                const float *direction, const float *d_output) {
    double *output = test_alloc(op->output_size, sizeof *output);
    double total = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t e = 0; e < input_size(op, index); e++) {
            inputs[index][e] = op->inputs[index].values[e] + sign * step * direction[e];
        }
        op->reference(output, inputs, op->setup);
        for (size_t e = 0; e < op->output_size; e++) {
            total += sign * output[e] * d_output[e];
        }
    }
    for (size_t e = 0; e < input_size(op, index); e++) {
        inputs[index][e] = op->inputs[index].values[e];
    }
    return total / (2 * step);
}

/* A random direction involves every element; single elements are the sharper test. */
static void check_gradient(const op_case *op, double *const *inputs, int index,
                           const float *gradient, const float *d_output, ur_random *random) {
    size_t size = input_size(op, index);
    double squares = 0;
    double largest = 0;
    for (size_t e = 0; e < size; e++) {
        CHECK(isfinite(gradient[e]));
        squares += (double)gradient[e] * gradient[e];
        largest = fmax(largest, fabsf(gradient[e]));
    }
    for (int trial = 0; trial < 3; trial++) {
        bool dense = trial == 0;
        float *direction = random_floats(random, size, dense);
        direction[trial == 1 ? size - 1 : ur_random_below(random, size)] = 1;
        double slope = 0;
        for (size_t e = 0; e < size; e++) {
            slope += (double)gradient[e] * direction[e];
        }
        double want = finite_difference(op, inputs, index, direction, d_output);
        double allowed =
            tolerance * (dense ? sqrt(squares + 0.01 * (double)size) + 1 : largest + 1);
        if (!(fabs(slope - want) <= allowed)) {
            check_failed(__FILE__, __LINE__, "input %d, trial %d: slope %.9g, not %.9g", index,
                         trial, slope, want);
        }
    }
}

void check_op(ur_backend *be, const op_case *op, ur_random *random) {
    double *inputs[MAX_INPUTS] = {0};
    for (int i = 0; i < MAX_INPUTS; i++) {
        inputs[i] = op->inputs[i].values ? widened(op->inputs[i].values, input_size(op, i)) : NULL;
    }
    double *want = test_alloc(op->output_size, sizeof *want);
    op->reference(want, inputs, op->setup);
    const float *d_output = random_floats(random, op->output_size, 1);
    op_result first = run_op(be, op, d_output, false);
    op_result again = run_op(be, op, d_output, false);
    op_result added = run_op(be, op, d_output, true);
    CHECK_ARRAY(first.output, want, op->output_size, tolerance / 5);
    CHECK(memcmp(first.output, again.output, op->output_size * sizeof(float)) == 0);
    for (int i = 0; i < MAX_INPUTS; i++) {
        size_t size = input_size(op, i);
        if (size == 0) {
            continue;
        }
        check_gradient(op, inputs, i, first.gradients[i], d_output, random);
        CHECK(memcmp(first.gradients[i], again.gradients[i], size * sizeof(float)) == 0);
        double *sum = widened(first.gradients[i], size);
        for (size_t e = 0; e < size; e++) {
            sum[e] += earlier_gradient;
        }
        CHECK_ARRAY(added.gradients[i], sum, size, tolerance);
    }
    device_release(be);
}

#include "reference/reference.h"
#include "support/device.h"

static ur_tensor *run(ur_tape *tape, ur_tensor *const *in, const void *state) {
    (void)state;
    return ur_layer_norm(tape, in[0], in[1], in[2]);
}

static void reference(double *y, double *const *in, const void *state) {
    const size_t *shape = state;
    ref_layer_norm(y, in[0], in[1], in[2], shape[0], shape[1]);
}

void device_test(ur_backend *be) {
    ur_random random = {2, 0};
    static const size_t shapes[][2] = {{1, 1},   {1, 8},   {3, 5},    {17, 15},
                                       {33, 64}, {5, 410}, {900, 67}, {2, 2100}};
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++) {
        const size_t *shape = shapes[i];
        check_case("%zu x %zu", shape[0], shape[1]);
        op_case op = {
            .output_size = shape[0] * shape[1], .setup = shape, .run = run, .reference = reference};
        set_input(&op, 0, &random, shape[0], shape[1], 2);
        set_input(&op, 1, &random, 1, shape[1], 1);
        set_input(&op, 2, &random, 1, shape[1], 1);
        /* A mean far above the spread would ruin a variance taken in one pass. */
        for (size_t e = 0; shape[1] == 64 && e < op.output_size; e++) {
            ((float *)op.inputs[0].values)[e] += 100;
        }
        check_op(be, &op, &random);
    }
}

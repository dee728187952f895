#include "ops/ops.h"

typedef struct saved_norm {
    ur_tensor *x, *gain, *bias;
    ur_layer_norm_args args;
} saved_norm;

static void layer_norm_backward(ur_tape *tape, ur_tensor *y, void *saved) {
    saved_norm *s = saved;
    s->args.d_y = y->grad;
    s->args.d_x = ur_grad_slot(tape, s->x, &s->args.add_d_x);
    s->args.d_gain = ur_grad_sum(tape, s->gain);
    s->args.d_bias = ur_grad_sum(tape, s->bias);
    if (!tape->failed) {
        tape->backend->run->layer_norm_backward(tape->backend, &s->args);
    }
}

ur_tensor *ur_layer_norm(ur_tape *tape, ur_tensor *x, ur_tensor *gain, ur_tensor *bias) {
    if (tape->failed) {
        return NULL;
    }
    float *statistics = ur_tape_device(tape, x->rows, 2 * sizeof(float));
    ur_tensor *y = ur_tape_output(tape, x->rows, x->cols);
    if (!y) {
        return NULL;
    }
    saved_norm s = {.x = x, .gain = gain, .bias = bias};
    s.args = (ur_layer_norm_args){
        .rows = x->rows,
        .cols = x->cols,
        .x = x->data,
        .gain = gain->data,
        .bias = bias->data,
        .y = y->data,
        .statistics = statistics,
    };
    tape->backend->run->layer_norm_forward(tape->backend, &s.args);
    return ur_tape_record(tape, y, layer_norm_backward, &s, sizeof s);
}

#include "ops/ops.h"

typedef struct saved_scale {
    ur_tensor *x;
    float factor;
} saved_scale;

static void scale_backward(ur_tape *tape, ur_tensor *y, void *saved) {
    const saved_scale *s = saved;
    tape->backend->run->blend(tape->backend, y->grad, s->factor, y->grad, 0, y->rows * y->cols);
    ur_grad_pass(tape, s->x, y->grad);
}

ur_tensor *ur_scale(ur_tape *tape, ur_tensor *x, float factor) {
    ur_tensor *y = x ? ur_tape_output(tape, x->rows, x->cols) : NULL;
    if (!y) {
        return NULL;
    }
    size_t count = x->rows * x->cols;
    tape->backend->run->zero(tape->backend, y->data, count * sizeof(float));
    tape->backend->run->blend(tape->backend, y->data, 0, x->data, factor, count);
    saved_scale s = {x, factor};
    return ur_tape_record(tape, y, scale_backward, &s, sizeof s);
}

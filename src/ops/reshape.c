#include "ops/ops.h"

static void reshape_backward(ur_tape *tape, ur_tensor *y, void *saved) {
    ur_grad_pass(tape, *(ur_tensor **)saved, y->grad);
}

ur_tensor *ur_reshape(ur_tape *tape, ur_tensor *x, size_t cols) {
    ur_tensor *y = x ? ur_tape_leaf(tape, x->data, NULL, x->rows * x->cols / cols, cols) : NULL;
    return y ? ur_tape_record(tape, y, reshape_backward, &x, sizeof(ur_tensor *)) : NULL;
}

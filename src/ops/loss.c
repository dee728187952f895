#include "ops/ops.h"

ur_tensor *ur_loss(ur_tape *tape, ur_tensor *x, const float *labels, const float *weights,
                   ur_loss_kind kind, float scale) {
    if (tape->failed) {
        return NULL;
    }
    float *d_x = ur_tape_device(tape, x->rows * x->cols, sizeof(float));
    ur_tensor *losses = ur_tape_output(tape, x->rows, 1);
    if (!losses) {
        return NULL;
    }
    ur_loss_args args = {kind,         x->rows, x->cols, x->data, labels,
                         losses->data, scale,   d_x,     weights};
    tape->backend->run->loss(tape->backend, &args);
    ur_grad_pass(tape, x, d_x);
    return losses;
}

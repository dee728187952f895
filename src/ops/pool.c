#include "ops/ops.h"

typedef struct saved_pool {
    ur_tensor *x;
    ur_pool_args args;
} saved_pool;

static void pool_backward(ur_tape *tape, ur_tensor *y, void *saved) {
    saved_pool *s = saved;
    s->args.d_y = y->grad;
    if (s->x->needs_grad && (s->args.d_x = ur_grad_sum(tape, s->x))) {
        tape->backend->run->pool_backward(tape->backend, &s->args);
    }
}

ur_tensor *ur_pool(ur_tape *tape, ur_tensor *x, const ur_segments *segments, ur_pooling kind,
                   float scale) {
    ur_tensor *y = x ? ur_tape_output(tape, segments->count, x->cols) : NULL;
    if (!y) {
        return NULL;
    }
    saved_pool s = {.x = x};
    s.args = (ur_pool_args){
        .n_examples = segments->count,
        .cols = x->cols,
        .offsets = segments->offsets,
        .kind = kind,
        .scale = scale,
        .x = x->data,
        .y = y->data,
    };
    tape->backend->run->pool_forward(tape->backend, &s.args);
    return ur_tape_record(tape, y, pool_backward, &s, sizeof s);
}

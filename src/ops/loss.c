#include "base/sizes.h"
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

typedef struct softmax_layer {
    ur_tensor *x, *weight, *bias;
    float *d_x;
} softmax_layer;

/* The chunk's logits are made from x's rows from `first` on. */
static void take_chunk(ur_tape *tape, const softmax_layer *layer, size_t first,
                       const ur_loss_args *chunk) {
    ur_backend *be = tape->backend;
    size_t width = layer->x->cols;
    const float *x = layer->x->data + first * width;
    const float *weight = layer->weight->data;
    be->run->gemm(be,
                  &(ur_gemm_args){chunk->rows, chunk->cols, width, x, weight, .transpose_b = true,
                                  .bias = layer->bias->data, .c = (float *)chunk->x});
    be->run->loss(be, chunk);
    if (layer->bias->needs_grad) {
        be->run->column_sums(be, layer->bias->grad, chunk->d_x, chunk->rows, chunk->cols);
    }
    if (layer->weight->needs_grad) {
        float *sum = layer->weight->grad;
        be->run->gemm(be, &(ur_gemm_args){chunk->cols, width, chunk->rows, chunk->d_x, x,
                                          .transpose_a = true, .epilogue.addend = sum, .c = sum});
    }
    if (layer->d_x) {
        be->run->gemm(be, &(ur_gemm_args){chunk->rows, width, chunk->cols, chunk->d_x, weight,
                                          .c = layer->d_x + first * width});
    }
}

ur_tensor *ur_linear_softmax_loss(ur_tape *tape, ur_tensor *x, ur_tensor *weight, ur_tensor *bias,
                                  const float *labels, float scale) {
    const size_t most_logits = (size_t)4 << 20;
    const size_t least_rows = 64; /* to pay for reading the weights */
    if (tape->failed || (weight->needs_grad && !ur_grad_sum(tape, weight)) ||
        (bias->needs_grad && !ur_grad_sum(tape, bias))) {
        return NULL;
    }
    softmax_layer layer = {x, weight, bias, NULL};
    layer.d_x = x->needs_grad ? ur_tape_device(tape, x->rows * x->cols, sizeof(float)) : NULL;
    ur_tensor *losses = ur_tape_output(tape, x->rows, 1);
    size_t n_chunks = ur_ceil_div(x->rows, UR_MAX(most_logits / weight->rows, least_rows));
    size_t height = ur_ceil_div(x->rows, UR_MAX(n_chunks, 1));
    ur_arena_mark mark = tape->device.top;
    ur_loss_args chunk = {UR_LOSS_SOFTMAX, .cols = weight->rows, .scale = scale};
    chunk.x = ur_tape_device(tape, height * chunk.cols, sizeof(float));
    chunk.d_x = ur_tape_device(tape, height * chunk.cols, sizeof(float));
    if (tape->failed) {
        return NULL;
    }
    for (size_t first = 0; first < x->rows; first += height) {
        chunk.rows = UR_MIN(height, x->rows - first);
        chunk.labels = labels + first;
        chunk.losses = losses->data + first;
        take_chunk(tape, &layer, first, &chunk);
    }
    tape->device.top = mark;
    ur_grad_pass(tape, x, layer.d_x);
    return losses;
}

#include "ops/ops.h"

typedef struct saved_attention {
    ur_tensor *qkv;
    ur_attention_terms terms;
    ur_attention_args args;
} saved_attention;

/* Points q, k and v into a matrix of [tokens, 3, heads, head_dim]. */
static void split_qkv(const ur_attention_args *a, float *qkv, ur_heads *q, ur_heads *k,
                      ur_heads *v) {
    int64_t width = (int64_t)(a->n_heads * a->head_dim);
    *q = *k = *v = (ur_heads){qkv, 0, 3 * width, (int64_t)a->head_dim};
    k->data += width;
    v->data += 2 * width;
}

static float *gradient_of(ur_tape *tape, ur_tensor *x) {
    return x && x->needs_grad ? ur_grad_sum(tape, x) : NULL;
}

static void attention_backward(ur_tape *tape, ur_tensor *y, void *saved) {
    saved_attention *s = saved;
    ur_attention_args *a = &s->args;
    float *d_qkv = ur_tape_device(tape, s->qkv->rows * s->qkv->cols, sizeof(float));
    a->bias.grad = gradient_of(tape, s->terms.bias.values);
    a->gate.grad = gradient_of(tape, s->terms.gate.values);
    a->query_table.grad = gradient_of(tape, s->terms.query_table.values);
    a->key_table.grad = gradient_of(tape, s->terms.key_table.values);
    a->content_shift.grad = gradient_of(tape, s->terms.content_shift);
    a->position_shift.grad = gradient_of(tape, s->terms.position_shift);
    if (tape->failed) {
        return;
    }
    a->d_y = a->y;
    a->d_y.data = y->grad;
    split_qkv(a, d_qkv, &a->d_q, &a->d_k, &a->d_v);
    tape->backend->run->attention_backward(tape->backend, a);
    ur_grad_pass(tape, s->qkv, d_qkv);
}

/* A tensor with one entry per row is shared by the heads. */
static ur_offset_table kernel_table(const ur_by_offset *table, size_t entry_size) {
    const ur_tensor *x = table->values;
    if (!x) {
        return (ur_offset_table){0};
    }
    return (ur_offset_table){
        .values = x->data,
        .rows = table->rows,
        .lowest = table->lowest,
        .highest = table->highest,
        .n_rows = x->rows,
        .row_step = x->cols,
        .head_step = x->cols > entry_size ? entry_size : 0,
    };
}

ur_tensor *ur_attention(ur_tape *tape, ur_tensor *qkv, const ur_attention_terms *terms,
                        const ur_segments *segments, ur_dropout dropout) {
    if (tape->failed) {
        return NULL;
    }
    size_t width = qkv->cols / 3;
    size_t head_dim = width / terms->n_heads;
    float *log_sum =
        tape->training ? ur_tape_device(tape, qkv->rows * terms->n_heads, sizeof(float)) : NULL;
    ur_tensor *y = ur_tape_output(tape, qkv->rows, width);
    if (!y) {
        return NULL;
    }
    saved_attention s = {.qkv = qkv, .terms = *terms};
    s.args = (ur_attention_args){
        .n_examples = segments->count,
        .n_heads = terms->n_heads,
        .head_dim = head_dim,
        .n_queries = segments->longest,
        .n_keys = segments->longest,
        .query_offsets = segments->offsets,
        .key_offsets = segments->offsets,
        .total_queries = qkv->rows,
        .causal = terms->causal,
        .scale = terms->scale,
        .dropout = dropout,
        .bias = kernel_table(&terms->bias, 1),
        .gate = kernel_table(&terms->gate, 1),
        .query_table = kernel_table(&terms->query_table, head_dim),
        .key_table = kernel_table(&terms->key_table, head_dim),
        .content_shift = {terms->content_shift ? terms->content_shift->data : NULL, NULL},
        .position_shift = {terms->position_shift ? terms->position_shift->data : NULL, NULL},
        .y = {y->data, 0, (int64_t)width, (int64_t)head_dim},
        .log_sum = log_sum,
    };
    split_qkv(&s.args, qkv->data, &s.args.q, &s.args.k, &s.args.v);
    tape->backend->run->attention_forward(tape->backend, &s.args);
    return ur_tape_record(tape, y, attention_backward, &s, sizeof s);
}

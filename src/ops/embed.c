#include "ops/ops.h"

typedef struct saved_embed {
    ur_tensor *table;
    ur_embed_args args;
} saved_embed;

static void embed_backward(ur_tape *tape, ur_tensor *y, void *saved) {
    saved_embed *s = saved;
    s->args.d_y = y->grad;
    if (s->table->needs_grad && (s->args.d_table = ur_grad_sum(tape, s->table))) {
        tape->backend->run->embed_backward(tape->backend, &s->args);
    }
}

ur_tensor *ur_embed(ur_tape *tape, ur_tensor *table, const int32_t *index, size_t rows,
                    size_t n_fields) {
    ur_tensor *y = table ? ur_tape_output(tape, rows, table->cols) : NULL;
    if (!y) {
        return NULL;
    }
    saved_embed s = {.table = table};
    s.args = (ur_embed_args){
        .rows = rows,
        .n_fields = n_fields,
        .table_rows = table->rows,
        .cols = table->cols,
        .index = index,
        .table = table->data,
        .y = y->data,
    };
    tape->backend->run->embed_forward(tape->backend, &s.args);
    return ur_tape_record(tape, y, embed_backward, &s, sizeof s);
}

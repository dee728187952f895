#include "models/memory.h"

#include "base/sizes.h"

static float *row_at(const ur_memory *memory, size_t layer, size_t row) {
    return memory->rows + (layer * memory->capacity + row) * memory->cols;
}

static void copy_rows(const ur_pass *pass, float *to, const float *from, size_t rows, size_t cols) {
    ur_backend *be = pass->tape->backend;
    be->run->copy(be, to, from, rows * cols * sizeof(float));
}

bool ur_recall_begin(ur_recall *recall, const ur_pass *pass) {
    size_t count = pass->examples.count;
    int64_t *offsets = ur_tape_host(pass->tape, 2 * (count + 1), sizeof *offsets);
    if (!offsets) {
        return false;
    }
    *recall = (ur_recall){pass, offsets, .keys.count = count};
    int64_t *key_offsets = offsets + count + 1;
    offsets[0] = key_offsets[0] = 0;
    for (size_t e = 0; e < count; e++) {
        const ur_example *example = pass->examples.items[e];
        size_t length = example->memory ? example->memory->length : 0;
        offsets[e + 1] = offsets[e] + (int64_t)length;
        key_offsets[e + 1] = offsets[e + 1] + pass->batch.offsets[e + 1];
        recall->keys.longest = UR_MAX(recall->keys.longest, length + example->n_tokens);
    }
    recall->keys.offsets = ur_tape_upload(pass->tape, key_offsets, count + 1, sizeof *offsets);
    ur_memory *m = count == 1 ? pass->examples.items[0]->memory : NULL;
    recall->in_place = m && !pass->tape->training && m->capacity >= 2 * m->limit + pass->n_tokens;
    if (recall->in_place && m->begin + m->length + pass->n_tokens > m->capacity) {
        for (size_t l = 0; l < (size_t)pass->model->config.layers; l++) {
            copy_rows(pass, row_at(m, l, 0), row_at(m, l, m->begin), m->length, m->cols);
        }
        m->begin = 0;
    }
    return !pass->tape->failed;
}

/* Packs the memories, and replaces each by the last rows of it and of x. */
static ur_tensor *exchange(const ur_recall *recall, size_t layer, const ur_tensor *x) {
    const ur_pass *pass = recall->pass;
    size_t cols = x->cols;
    ur_tensor *old =
        ur_tape_output(pass->tape, (size_t)recall->offsets[pass->examples.count], cols);
    for (size_t e = 0; old && e < pass->examples.count; e++) {
        const ur_memory *m = pass->examples.items[e]->memory;
        float *packed = old->data + (size_t)recall->offsets[e] * cols;
        size_t n_new = UR_MIN(pass->examples.items[e]->n_tokens, m->limit);
        size_t n_old = UR_MIN(m->length, m->limit - n_new);
        copy_rows(pass, packed, row_at(m, layer, m->begin), m->length, cols);
        copy_rows(pass, row_at(m, layer, 0), packed + (m->length - n_old) * cols, n_old, cols);
        copy_rows(pass, row_at(m, layer, n_old),
                  x->data + ((size_t)pass->batch.offsets[e + 1] - n_new) * cols, n_new, cols);
    }
    return old;
}

ur_tensor *ur_recall_layer(const ur_recall *recall, size_t layer, ur_tensor *x,
                           ur_tensor *projection) {
    const ur_pass *pass = recall->pass;
    ur_tape *tape = pass->tape;
    const ur_memory *m = pass->examples.items[0]->memory;
    if (tape->failed) {
        return NULL;
    }
    if (recall->in_place) {
        copy_rows(pass, row_at(m, layer, m->begin + m->length), x->data, x->rows, x->cols);
        return ur_tape_leaf(tape, row_at(m, layer, m->begin), NULL, m->length + x->rows, x->cols);
    }
    ur_tensor *old = m ? exchange(recall, layer, x) : NULL;
    x = projection ? ur_linear(tape, x, projection, NULL, (ur_finish){0}) : x;
    if (!old || old->rows == 0) {
        return x;
    }
    old = projection ? ur_linear(tape, old, projection, NULL, (ur_finish){0}) : old;
    return ur_join(tape, (ur_row_groups){old, recall->offsets},
                   (ur_row_groups){x, pass->batch.offsets}, pass->examples.count);
}

void ur_recall_end(const ur_recall *recall) {
    for (size_t e = 0; e < recall->pass->examples.count; e++) {
        const ur_example *example = recall->pass->examples.items[e];
        ur_memory *m = example->memory;
        if (m) {
            size_t total = m->length + example->n_tokens;
            m->length = UR_MIN(total, m->limit);
            m->begin = recall->in_place ? m->begin + total - m->length : 0;
        }
    }
}

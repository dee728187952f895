/* Brings a head's operands into the layout that attention.h describes. */
#include <math.h>

#include "backend/cpu/kernels/attention.h"

void UR_KERNEL(carve_head)(head_work *w, const ur_attention_args *a, carver *c) {
    size_t line = line_length(a->n_queries, a->n_keys);
    *w = (head_work){.a = a, .depth = ur_round_up(a->head_dim, HALF_COLS)};
    w->step = ur_round_up(w->depth, 16) | 16;
    w->k = carve(c, a->n_keys * w->step);
    w->v = carve(c, a->n_keys * w->step);
    w->bias = carve(c, line);
    w->gate = a->gate.values ? carve(c, line) : NULL;
    w->q = carve_block(w, c);
    w->position_q = a->query_table.values ? carve_block(w, c) : w->q;
    w->query_line = a->query_table.values ? carve(c, line * w->step) : NULL;
    w->key_line = a->key_table.values ? carve(c, line * w->step) : NULL;
    w->scores = carve(c, BLOCK_KEYS * TILE_STEP);
    if (a->query_table.values || a->key_table.values) {
        w->skewed = carve(c, BLOCK_KEYS * BLOCK_DIAGONALS);
        w->turned = carve(c, w->depth * BLOCK_DIAGONALS);
    }
}

/* to = (from + shift) * scale, padded with zeros. */
UR_INLINE void load_row(const head_work *w, float *to, const float *from, const float *shift,
                        float scale) {
    size_t head_dim = w->a->head_dim;
    size_t d = 0;
    for (; d < head_dim; d += LANES) {
        size_t lanes = lanes_at(d, head_dim);
        vf x = vf_load_part(from + d, lanes);
        vf_store(to + d, (shift ? x + vf_load_part(shift + d, lanes) : x) * scale);
    }
    for (; d < w->depth; d += LANES) {
        vf_store(to + d, vf_zero());
    }
}

static const float *table_entry(const head_work *w, const ur_offset_table *table, size_t u) {
    return table->values + ur_offset_row(table, line_offset(w, u)) * table->row_step +
           w->head * table->head_step;
}

static void load_lines(const head_work *w) {
    const ur_attention_args *a = w->a;
    for (size_t u = 0; u < line_length(w->n_queries, w->n_keys); u++) {
        int64_t offset = line_offset(w, u);
        bool masked = (a->causal && offset > 0) || (a->reach && offset <= -(int64_t)a->reach);
        float bias = a->bias.values ? *table_entry(w, &a->bias, u) : 0.0F;
        w->bias[u] = masked ? -INFINITY : bias;
        if (w->gate) {
            w->gate[u] = *table_entry(w, &a->gate, u);
        }
        if (w->query_line) {
            load_row(w, w->query_line + u * w->step, table_entry(w, &a->query_table, u), NULL, 1);
        }
        if (w->key_line) {
            load_row(w, w->key_line + u * w->step, table_entry(w, &a->key_table, u), NULL,
                     a->scale);
        }
    }
}

void UR_KERNEL(load_head)(head_work *w, size_t example, size_t head) {
    const ur_attention_args *a = w->a;
    size_t n_queries = a->n_queries;
    size_t n_keys = a->n_keys;
    w->query_number = example * n_queries;
    if (a->query_offsets) {
        w->query_number = w->first_query = (size_t)a->query_offsets[example];
        w->first_key = (size_t)a->key_offsets[example];
        n_queries = (size_t)a->query_offsets[example + 1] - w->first_query;
        n_keys = (size_t)a->key_offsets[example + 1] - w->first_key;
    }
    bool same_lines = head == w->head && n_queries == w->n_queries && n_keys == w->n_keys;
    w->example = example;
    w->head = head;
    w->n_queries = n_queries;
    w->n_keys = n_keys;
    if (!same_lines) {
        load_lines(w);
    }
    for (size_t j = 0; j < n_keys; j++) {
        load_row(w, w->k + j * w->step, head_vector(w, &a->k, w->first_key + j), NULL, 1);
        load_row(w, w->v + j * w->step, head_vector(w, &a->v, w->first_key + j), NULL, 1);
    }
}

void UR_KERNEL(load_block)(const head_work *w, const tile_place *t, const ur_heads *from,
                           const float *shift, float scale, query_block to) {
    shift = shift ? shift + w->head * w->a->head_dim : NULL;
    for (size_t i = 0; i < t->n_queries; i++) {
        load_row(w, to.rows + i * w->step, head_vector(w, from, w->first_query + t->query + i),
                 shift, scale);
    }
    memset(to.rows + t->n_queries * w->step, 0,
           (t->width - t->n_queries) * w->step * sizeof(float));
    UR_KERNEL(transpose)(to.columns, TILE_STEP, to.rows, w->step, t->width, w->depth, 1.0F);
}

tile_place UR_KERNEL(load_queries)(head_work *w, size_t query) {
    const ur_attention_args *a = w->a;
    tile_place t = {.query = query, .n_queries = UR_MIN(BLOCK_QUERIES, w->n_queries - query)};
    t.width = ur_round_up(t.n_queries, TILE_COLS);
    UR_KERNEL(load_block)(w, &t, &a->q, a->content_shift.values, a->scale, w->q);
    if (w->query_line) {
        UR_KERNEL(load_block)(w, &t, &a->q, a->position_shift.values, a->scale, w->position_q);
    }
    for (size_t i = 0; a->dropout.rate > 0 && i < t.n_queries; i++) {
        w->seeds[i] = ur_dropout_seed(&a->dropout, w->query_number + query + i);
    }
    int64_t n_keys = (int64_t)w->n_keys;
    int64_t position = (int64_t)query + n_keys - (int64_t)w->n_queries;
    int64_t end = a->causal ? UR_CLAMP(position + (int64_t)t.n_queries, 0, n_keys) : n_keys;
    t.key = a->reach ? (size_t)UR_CLAMP(position + 1 - (int64_t)a->reach, 0, end) : 0;
    t.n_keys = (size_t)end - t.key;
    return t;
}

void UR_KERNEL(tile_scores)(const head_work *w, const tile_place *t) {
    product(w->scores, TILE_STEP, false, w->k + t->key * w->step, w->step, 1, w->q.columns,
            TILE_STEP, t->n_keys, t->width, w->a->head_dim);
    if (w->query_line || w->key_line) {
        UR_KERNEL(add_table_terms)(w, t);
    }
}

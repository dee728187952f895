/* The softmax is recomputed from log_sum, tile by tile. A table's gradient is summed along the
 * tile's diagonals into a line, the line into the share's copy of the table, and those in order. */
#include <math.h>

#include "backend/cpu/kernels/attention.h"

enum { BIAS, GATE, QUERY_TABLE, KEY_TABLE, N_TABLES };
enum { CONTENT, POSITION, N_SHIFTS };

typedef struct backward_work {
    head_work head;
    const ur_offset_table *tables[N_TABLES];
    float *d_lines[N_TABLES], *d_tables[N_TABLES], *d_shifts[N_SHIFTS];
    size_t
        sums_size; /* d_tables and d_shifts lie at the start of the scratch, in this many floats */
    float *d_k, *d_v;
    float *d_q[N_SHIFTS]; /* [depth, TILE_STEP], through either shift */
    query_block d_y;
    float *d_scores, *d_gates; /* a tile, and LANES rows of one */
    size_t clean_width;        /* from here on the rows of those two hold zeros */
    float log_sum[BLOCK_QUERIES], mean[BLOCK_QUERIES];
} backward_work;

static size_t entry_size(const ur_attention_args *a, int table) {
    return table < QUERY_TABLE ? 1 : a->head_dim;
}

static size_t line_step(const backward_work *b, int table) {
    return table < QUERY_TABLE ? 1 : b->head.step;
}

static size_t carve_backward(backward_work *b, const ur_attention_args *a, float *scratch) {
    carver c = {scratch, 0};
    *b = (backward_work){.tables = {&a->bias, &a->gate, &a->query_table, &a->key_table}};
    for (int t = 0; t < N_TABLES; t++) {
        size_t n_rows = b->tables[t]->values ? b->tables[t]->n_rows : 0;
        b->d_tables[t] = carve(&c, a->n_heads * n_rows * entry_size(a, t));
    }
    for (int s = 0; s < N_SHIFTS; s++) {
        b->d_shifts[s] = carve(&c, a->n_heads * a->head_dim);
    }
    b->sums_size = c.used;
    UR_KERNEL(carve_head)(&b->head, a, &c);
    const head_work *w = &b->head;
    for (int t = 0; t < N_TABLES; t++) {
        /* Diagonal sums add zeros up to a vector before the line's start. */
        size_t size = LANES + line_length(a->n_queries, a->n_keys) * line_step(b, t);
        float *line = b->tables[t]->values ? carve(&c, size) : NULL;
        b->d_lines[t] = line ? line + LANES : NULL;
    }
    b->d_k = carve(&c, a->n_keys * w->step);
    b->d_v = carve(&c, a->n_keys * w->step);
    for (int s = 0; s < N_SHIFTS; s++) {
        b->d_q[s] = carve(&c, w->depth * TILE_STEP);
    }
    b->d_y = carve_block(w, &c);
    float *tiles = carve(&c, (1 + BLOCK_KEYS + LANES) * TILE_STEP);
    b->d_scores = tiles ? tiles + TILE_STEP : NULL;
    b->d_gates = tiles ? b->d_scores + BLOCK_KEYS * TILE_STEP : NULL;
    return c.used;
}

/* line[i - j] += rows[j, i], for up to LANES rows. */
UR_INLINE void add_diagonals(float *line, const float *rows, size_t n_rows, size_t width) {
    for (size_t i = 0; i <= width; i += LANES) {
        vf sum = vf_load(rows + i - LANES);
        for (size_t j = 1; j < n_rows; j++) {
            sum += vf_load(rows + j * (TILE_STEP + 1) + i - LANES);
        }
        vf_add_part(line + i - LANES, sum, LANES);
    }
}

/* In: the scores, and d_y . v in d_scores. Out: the weights A, and the scores' gradient. */
UR_INLINE void differentiate(const backward_work *b, const tile_place t, const bool gated,
                             const bool dropping) {
    const head_work *w = &b->head;
    for (size_t first = 0; first < t.n_keys; first += LANES) {
        size_t n_rows = lanes_at(first, t.n_keys);
        size_t start = line_at(w, &t, first);
        float *restrict scores = w->scores + first * TILE_STEP;
        float *restrict d_scores = b->d_scores + first * TILE_STEP;
        float *restrict d_gates = b->d_gates;
        const float *bias = w->bias;
        const float *gate = w->gate;
        for (size_t i = 0; i < t.width; i += LANES) {
            vf log_sum = vf_load(b->log_sum + i);
            vf mean = vf_load(b->mean + i);
            for (size_t j = 0; j < n_rows; j++) {
                size_t at = j * TILE_STEP + i;
                vf softmax = vf_exp(vf_load(scores + at) + vf_load(bias + start - j + i) - log_sum);
                vf weight = dropping ? softmax * tile_dropout(w, t.key + first + j, i) : softmax;
                vf d_weight = vf_load(d_scores + at);
                if (gated) {
                    vf_store(d_gates + at, weight * d_weight);
                    weight *= vf_load(gate + start - j + i);
                }
                vf_store(scores + at, weight);
                vf_store(d_scores + at, vf_fma(weight, d_weight, -(softmax * mean)));
            }
        }
        if (b->d_lines[BIAS]) {
            add_diagonals(b->d_lines[BIAS] + start, d_scores, n_rows, t.width);
        }
        if (gated) {
            add_diagonals(b->d_lines[GATE] + start, d_gates, n_rows, t.width);
        }
    }
}

static void backward_tile(const backward_work *b, const tile_place *t) {
    const head_work *w = &b->head;
    size_t head_dim = w->a->head_dim;
    size_t at = t->key * w->step;
    UR_KERNEL(tile_scores)(w, t);
    product(b->d_scores, TILE_STEP, false, w->v + at, w->step, 1, b->d_y.columns, TILE_STEP,
            t->n_keys, t->width, head_dim);
    if (w->a->dropout.rate > 0) {
        differentiate(b, *t, w->gate != NULL, true);
    } else if (w->gate) {
        differentiate(b, *t, true, false);
    } else {
        differentiate(b, *t, false, false);
    }
    product(b->d_v + at, w->step, true, w->scores, TILE_STEP, 1, b->d_y.rows, w->step, t->n_keys,
            w->depth, t->n_queries);
    product(b->d_k + at, w->step, true, b->d_scores, TILE_STEP, 1, w->q.rows, w->step, t->n_keys,
            w->depth, t->n_queries);
    product(b->d_q[CONTENT], TILE_STEP, true, w->k + at, 1, w->step, b->d_scores, TILE_STEP,
            head_dim, t->width, t->n_keys);
    term_gradients terms = {b->d_q[POSITION], b->d_k, b->d_lines[QUERY_TABLE],
                            b->d_lines[KEY_TABLE]};
    UR_KERNEL(table_terms_backward)(w, t, b->d_scores, &terms);
}

static void load_gradients(backward_work *b, const tile_place *block) {
    const head_work *w = &b->head;
    const ur_attention_args *a = w->a;
    UR_KERNEL(load_block)(w, block, &a->d_y, NULL, 1.0F, b->d_y);
    for (size_t i = 0; i < block->width; i++) {
        b->log_sum[i] = INFINITY;
        b->mean[i] = 0;
    }
    for (size_t i = 0; i < block->n_queries; i++) {
        const float *y = head_vector(w, &a->y, w->first_query + block->query + i);
        vf sum = vf_zero();
        for (size_t d = 0; d < a->head_dim; d += LANES) {
            sum = vf_fma(vf_load_part(y + d, lanes_at(d, a->head_dim)),
                         vf_load(b->d_y.rows + i * w->step + d), sum);
        }
        b->mean[i] = vf_sum(sum);
        b->log_sum[i] = a->log_sum[(w->query_number + block->query + i) * a->n_heads + w->head];
    }
    if (block->width < b->clean_width) {
        memset(b->d_scores - TILE_STEP, 0, (1 + BLOCK_KEYS + LANES) * TILE_STEP * sizeof(float));
    }
    b->clean_width = block->width;
}

static void store_row(float *to, const float *from, size_t n) {
    for (size_t d = 0; d < n; d += LANES) {
        vf_store_part(to + d, vf_load_part(from + d, lanes_at(d, n)), lanes_at(d, n));
    }
}

static void backward_block(backward_work *b, size_t query) {
    head_work *w = &b->head;
    const ur_attention_args *a = w->a;
    tile_place block = UR_KERNEL(load_queries)(w, query);
    load_gradients(b, &block);
    int n_paths = w->query_line ? N_SHIFTS : 1;
    for (int s = 0; s < n_paths; s++) {
        memset(b->d_q[s], 0, w->depth * TILE_STEP * sizeof(float));
    }
    for (size_t key = block.key; key < block.key + block.n_keys;) {
        tile_place t = tile_at(&block, key);
        backward_tile(b, &t);
        key += t.n_keys;
    }
    for (int s = 0; s < n_paths; s++) {
        const float *rows = w->q.rows;
        UR_KERNEL(transpose)
        (w->q.rows, w->step, b->d_q[s], TILE_STEP, w->depth, block.width, a->scale);
        for (size_t i = 0; i < block.n_queries; i++, rows += w->step) {
            float *d_q = head_vector(w, &a->d_q, w->first_query + query + i);
            if (s == CONTENT) {
                store_row(d_q, rows, a->head_dim);
            } else {
                add_scaled(d_q, rows, 1.0F, a->head_dim);
            }
            if (s == CONTENT ? a->content_shift.grad : a->position_shift.grad) {
                add_scaled(b->d_shifts[s] + w->head * a->head_dim, rows, 1.0F, a->head_dim);
            }
        }
    }
}

static void fold_line(const backward_work *b, int t) {
    const head_work *w = &b->head;
    size_t size = entry_size(w->a, t);
    float *table = b->d_tables[t] + w->head * b->tables[t]->n_rows * size;
    for (size_t u = 0; u + 1 < w->n_queries + w->n_keys; u++) {
        float *entry = table + ur_offset_row(b->tables[t], line_offset(w, u)) * size;
        if (t < QUERY_TABLE) {
            *entry += b->d_lines[t][u];
        } else {
            add_scaled(entry, b->d_lines[t] + u * w->step, t == KEY_TABLE ? w->a->scale : 1, size);
        }
    }
}

static void backward_head(backward_work *b) {
    const head_work *w = &b->head;
    const ur_attention_args *a = w->a;
    memset(b->d_k, 0, w->n_keys * w->step * sizeof(float));
    memset(b->d_v, 0, w->n_keys * w->step * sizeof(float));
    for (int t = 0; t < N_TABLES; t++) {
        if (b->d_lines[t]) {
            size_t size = LANES + line_length(w->n_queries, w->n_keys) * line_step(b, t);
            memset(b->d_lines[t] - LANES, 0, size * sizeof(float));
        }
    }
    for (size_t query = 0; query < w->n_queries; query += BLOCK_QUERIES) {
        backward_block(b, query);
    }
    for (size_t j = 0; j < w->n_keys; j++) {
        store_row(head_vector(w, &a->d_k, w->first_key + j), b->d_k + j * w->step, a->head_dim);
        store_row(head_vector(w, &a->d_v, w->first_key + j), b->d_v + j * w->step, a->head_dim);
    }
    for (int t = 0; t < N_TABLES; t++) {
        if (b->d_lines[t]) {
            fold_line(b, t);
        }
    }
}

static void backward_share(const void *args, cpu_share share) {
    const ur_attention_args *a = args;
    backward_work b;
    carve_backward(&b, a, share.scratch);
    memset(share.scratch, 0, b.sums_size * sizeof(float));
    b.clean_width = TILE_STEP;
    for (size_t task = share.index; task < a->n_examples * a->n_heads; task += share.count) {
        UR_KERNEL(load_head)(&b.head, task % a->n_examples, task / a->n_examples);
        backward_head(&b);
    }
}

static void add_share_sums(const backward_work *b, const ur_attention_args *a) {
    for (int t = 0; t < N_TABLES; t++) {
        const ur_offset_table *table = b->tables[t];
        size_t size = entry_size(a, t);
        const float *sum = b->d_tables[t];
        for (size_t h = 0; table->values && table->grad && h < a->n_heads; h++) {
            for (size_t row = 0; row < table->n_rows; row++) {
                float *entry = table->grad + row * table->row_step + h * table->head_step;
                for (size_t d = 0; d < size; d++) {
                    entry[d] += *sum++;
                }
            }
        }
    }
    float *const shifts[N_SHIFTS] = {a->content_shift.grad, a->position_shift.grad};
    for (int s = 0; s < N_SHIFTS; s++) {
        if (shifts[s]) {
            add_scaled(shifts[s], b->d_shifts[s], 1.0F, a->n_heads * a->head_dim);
        }
    }
}

void UR_KERNEL(attention_backward)(ur_backend *be, const ur_attention_args *args) {
    backward_work b;
    size_t size = carve_backward(&b, args, NULL);
    size_t n_shares =
        UR_CLAMP(args->n_examples * args->n_heads, 1, share_count(be, attention_work(args)));
    float *scratch = UR_KERNEL(parallel)(be, n_shares, size, backward_share, args);
    for (size_t i = 0; scratch && i < n_shares; i++) {
        carve_backward(&b, args, scratch + i * scratch_step(size));
        add_share_sums(&b, args);
    }
}

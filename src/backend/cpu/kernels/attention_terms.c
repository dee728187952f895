/* Score terms that depend on both content and offset. Each is a product of the tile's queries or
 * keys with the stretch of the table's line that crosses the tile, which is then skewed. */
#include "backend/cpu/kernels/attention.h"

/* One panel of queries meets n_keys + TILE_COLS - 1 diagonals; skewed[diagonal, query]. */
static size_t query_skew(const tile_place *t, size_t j, size_t i) {
    return (t->n_keys - 1 - j + i) * TILE_COLS + i;
}

/* skewed[key, diagonal], at the tile's first query. */
static size_t key_skew(const tile_place *t, size_t j) {
    return j * BLOCK_DIAGONALS + t->n_keys - 1 - j;
}

void UR_KERNEL(add_table_terms)(const head_work *w, const tile_place *t) {
    size_t first = line_at(w, t, t->n_keys - 1);
    size_t head_dim = w->a->head_dim;
    for (size_t c = 0; w->query_line && c < t->width; c += TILE_COLS) {
        product(w->skewed, TILE_COLS, false, w->query_line + (first + c) * w->step, w->step, 1,
                w->position_q.columns + c, TILE_STEP, t->n_keys + TILE_COLS - 1, TILE_COLS,
                head_dim);
        for (size_t j = 0; j < t->n_keys; j++) {
            for (size_t i = 0; i < TILE_COLS; i++) {
                w->scores[j * TILE_STEP + c + i] += w->skewed[query_skew(t, j, i)];
            }
        }
    }
    if (w->key_line) {
        size_t n = ur_round_up(t->n_keys + t->width - 1, TILE_COLS);
        UR_KERNEL(transpose)
        (w->turned, BLOCK_DIAGONALS, w->key_line + first * w->step, w->step, n, w->depth, 1.0F);
        product(w->skewed, BLOCK_DIAGONALS, false, w->k + t->key * w->step, w->step, 1, w->turned,
                BLOCK_DIAGONALS, t->n_keys, n, head_dim);
        for (size_t j = 0; j < t->n_keys; j++) {
            add_scaled(w->scores + j * TILE_STEP, w->skewed + key_skew(t, j), 1.0F, t->width);
        }
    }
}

void UR_KERNEL(table_terms_backward)(const head_work *w, const tile_place *t, const float *d_scores,
                                     const term_gradients *g) {
    size_t first = line_at(w, t, t->n_keys - 1);
    for (size_t c = 0; w->query_line && c < t->width; c += TILE_COLS) {
        size_t n = t->n_keys + TILE_COLS - 1;
        size_t at = (first + c) * w->step;
        memset(w->skewed, 0, n * TILE_COLS * sizeof(float));
        for (size_t j = 0; j < t->n_keys; j++) {
            for (size_t i = 0; i < TILE_COLS; i++) {
                w->skewed[query_skew(t, j, i)] = d_scores[j * TILE_STEP + c + i];
            }
        }
        product(g->d_position_q + c, TILE_STEP, true, w->query_line + at, 1, w->step, w->skewed,
                TILE_COLS, w->a->head_dim, TILE_COLS, n);
        product(g->d_query_line + at, w->step, true, w->skewed, TILE_COLS, 1,
                w->position_q.rows + c * w->step, w->step, n, w->depth, TILE_COLS);
    }
    if (w->key_line) {
        size_t n = t->n_keys + t->width - 1;
        memset(w->skewed, 0, t->n_keys * BLOCK_DIAGONALS * sizeof(float));
        for (size_t j = 0; j < t->n_keys; j++) {
            memcpy(w->skewed + key_skew(t, j), d_scores + j * TILE_STEP, t->width * sizeof(float));
        }
        product(g->d_k + t->key * w->step, w->step, true, w->skewed, BLOCK_DIAGONALS, 1,
                w->key_line + first * w->step, w->step, t->n_keys, w->depth, n);
        product(g->d_key_line + first * w->step, w->step, true, w->skewed, 1, BLOCK_DIAGONALS,
                w->k + t->key * w->step, w->step, n, w->depth, t->n_keys);
    }
}

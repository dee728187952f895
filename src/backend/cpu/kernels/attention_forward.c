/* The streaming softmax (Milakov and Gimelshein 2018), with C applied after the denominator's sum.
 */
#include <float.h>
#include <math.h>

#include "backend/cpu/kernels/attention.h"

typedef struct forward_work {
    head_work head;
    float *y; /* [depth, TILE_STEP], before the division */
    float top[BLOCK_QUERIES], sum[BLOCK_QUERIES];
} forward_work;

static size_t carve_forward(forward_work *f, const ur_attention_args *a, float *scratch) {
    carver c = {scratch, 0};
    UR_KERNEL(carve_head)(&f->head, a, &c);
    f->y = carve(&c, f->head.depth * TILE_STEP);
    return c.used;
}

/* Turns the scores of one panel of queries into weights, and brings its sums to the new maximum. */
UR_INLINE void weigh_panel(forward_work *f, const tile_place *t, size_t lane, bool first_tile,
                           const bool gated, const bool dropping) {
    const head_work *w = &f->head;
    const size_t n_keys = t->n_keys;
    const size_t start = line_at(w, t, 0) + lane;
    float *restrict scores = w->scores + lane;
    const float *bias = w->bias;
    const float *gate = w->gate;
    vf top[TILE_VECTORS];
    vf sum[TILE_VECTORS];
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        top[v] = vf_load(f->top + lane + v * LANES);
        sum[v] = vf_zero();
    }
    for (size_t j = 0; j < n_keys; j++) {
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            float *score = scores + j * TILE_STEP + v * LANES;
            vf s = vf_load(score) + vf_load(bias + start - j + v * LANES);
            vf_store(score, s);
            top[v] = vf_max(s, top[v]);
        }
    }
    for (size_t j = 0; j < n_keys; j++) {
        for (size_t v = 0; v < TILE_VECTORS; v++) {
            float *score = scores + j * TILE_STEP + v * LANES;
            vf weight = vf_exp(vf_load(score) - top[v]);
            sum[v] += weight;
            if (gated) {
                weight *= vf_load(gate + start - j + v * LANES);
            }
            if (dropping) {
                weight *= tile_dropout(w, t->key + j, lane + v * LANES);
            }
            vf_store(score, weight);
        }
    }
    for (size_t v = 0; v < TILE_VECTORS; v++) {
        size_t at = lane + v * LANES;
        vf shrink = vf_exp(vf_load(f->top + at) - top[v]);
        vf_store(f->top + at, top[v]);
        vf_store(f->sum + at, vf_fma(vf_load(f->sum + at), shrink, sum[v]));
        for (float *y = f->y + at, *end = y + w->a->head_dim * TILE_STEP; !first_tile && y < end;
             y += TILE_STEP) {
            vf_store(y, vf_load(y) * shrink);
        }
    }
}

static void forward_tile(forward_work *f, const tile_place *t, bool first_tile) {
    const head_work *w = &f->head;
    UR_KERNEL(tile_scores)(w, t);
    for (size_t lane = 0; lane < t->width; lane += TILE_COLS) {
        if (w->a->dropout.rate > 0) {
            weigh_panel(f, t, lane, first_tile, w->gate != NULL, true);
        } else if (w->gate) {
            weigh_panel(f, t, lane, first_tile, true, false);
        } else {
            weigh_panel(f, t, lane, first_tile, false, false);
        }
    }
    product(f->y, TILE_STEP, !first_tile, w->v + t->key * w->step, 1, w->step, w->scores, TILE_STEP,
            w->a->head_dim, t->width, t->n_keys);
}

static void store_block(forward_work *f, const tile_place *block) {
    const head_work *w = &f->head;
    const ur_attention_args *a = w->a;
    float *rows = w->q.rows;
    UR_KERNEL(transpose)(rows, w->step, f->y, TILE_STEP, a->head_dim, block->width, 1.0F);
    for (size_t i = 0; i < block->n_queries; i++) {
        float *y = head_vector(w, &a->y, w->first_query + block->query + i);
        bool empty = f->sum[i] == 0;
        float inverse = 1 / f->sum[i];
        for (size_t d = 0; d < a->head_dim; d += LANES) {
            size_t lanes = lanes_at(d, a->head_dim);
            vf value = vf_load_part(rows + i * w->step + d, lanes) * inverse;
            vf_store_part(y + d, empty ? vf_zero() : value, lanes);
        }
        if (a->log_sum) {
            a->log_sum[(w->query_number + block->query + i) * a->n_heads + w->head] =
                empty ? INFINITY : f->top[i] + logf(f->sum[i]);
        }
    }
}

static void forward_block(forward_work *f, size_t query) {
    tile_place block = UR_KERNEL(load_queries)(&f->head, query);
    for (size_t i = 0; i < BLOCK_QUERIES; i++) {
        f->top[i] = -FLT_MAX; /* finite, so that a masked score less it is no NaN */
        f->sum[i] = 0;
    }
    for (size_t key = block.key; key < block.key + block.n_keys;) {
        tile_place t = tile_at(&block, key);
        forward_tile(f, &t, key == block.key);
        key += t.n_keys;
    }
    store_block(f, &block);
}

static void forward_share(const void *args, cpu_share share) {
    const ur_attention_args *a = args;
    forward_work f;
    carve_forward(&f, a, share.scratch);
    /* Heads that don't divide evenly among the shares are shared by blocks of queries. */
    size_t n_heads = a->n_examples * a->n_heads;
    size_t whole = n_heads - n_heads % share.count;
    for (size_t task = 0; task < n_heads; task++) {
        if (task < whole && task % share.count != share.index) {
            continue;
        }
        UR_KERNEL(load_head)(&f.head, task % a->n_examples, task / a->n_examples);
        for (size_t b = 0; b * BLOCK_QUERIES < f.head.n_queries; b++) {
            if (task < whole || (task + b) % share.count == share.index) {
                forward_block(&f, b * BLOCK_QUERIES);
            }
        }
    }
}

void UR_KERNEL(attention_forward)(ur_backend *be, const ur_attention_args *args) {
    if (UR_KERNEL(attention_decode)(be, args)) {
        return;
    }
    forward_work f;
    UR_KERNEL(parallel)
    (be, share_count(be, attention_work(args)), carve_forward(&f, args, NULL), forward_share, args);
}

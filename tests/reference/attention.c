#include <math.h>

#include "reference/reference.h"
#include "support/check.h"

void ref_softmax(double *scores, size_t count) {
    double top = -1e300;
    double sum = 0;
    for (size_t j = 0; j < count; j++) {
        top = fmax(top, scores[j]);
    }
    for (size_t j = 0; j < count; j++) {
        sum += scores[j] = exp(scores[j] - top);
    }
    for (size_t j = 0; j < count && sum > 0; j++) {
        scores[j] /= sum;
    }
}

/* (a + shift) . b; 0 without b. */
static double dot(const double *a, const double *shift, const double *b, size_t n) {
    double sum = 0;
    for (size_t d = 0; b && d < n; d++) {
        sum += (a[d] + (shift ? shift[d] : 0)) * b[d];
    }
    return sum;
}

static void add_weighted(double *y, double weight, const double *v, size_t n) {
    for (size_t d = 0; d < n; d++) {
        y[d] = (v ? y[d] + weight * v[d] : 0);
    }
}

void ref_pair_attention(double *y, const double *qkv, const double *bias, const double *gate,
                        const ur_pair_attention_args *shape) {
    size_t n_heads = shape->n_heads;
    size_t dim = shape->head_dim;
    size_t width = n_heads * dim;
    double *p = test_alloc(shape->n_tokens, sizeof *p);
    for (size_t e = 0, pair = 0; e < shape->n_examples; e++) {
        size_t first = (size_t)shape->offsets[e];
        size_t n = (size_t)shape->offsets[e + 1] - first;
        for (size_t i = first; i < first + n; i++, pair += n) {
            for (size_t h = 0; h < n_heads; h++) {
                const double *keys = qkv + first * 3 * width + width + h * dim;
                for (size_t j = 0; j < n; j++) {
                    double product =
                        dot(qkv + i * 3 * width + h * dim, NULL, keys + j * 3 * width, dim);
                    p[j] = product / sqrt((double)dim) + bias[(pair + j) * n_heads + h];
                }
                ref_softmax(p, n);
                add_weighted(y + i * width + h * dim, 0, NULL, dim);
                for (size_t j = 0; j < n; j++) {
                    double weight = p[j] * (gate ? gate[(pair + j) * n_heads + h] : 1) *
                                    ref_dropout(&shape->dropout, i, j * n_heads + h);
                    add_weighted(y + i * width + h * dim, weight, keys + j * 3 * width + width,
                                 dim);
                }
            }
        }
    }
}

typedef struct query {
    const ur_attention_args *a;
    double *const *operands;
    int64_t example, head, first_key, n_keys, position, token;
    size_t number;
} query;

static int64_t place(const query *q, const ur_heads *x, int64_t token) {
    return q->example * x->example_step + token * x->token_step + q->head * x->head_step;
}

static const double *entry(const query *q, ref_operand operand, const ur_offset_table *table,
                           int64_t r) {
    if (!q->operands[operand]) {
        return NULL;
    }
    int64_t row = (int64_t)fmin(fmax((double)r, (double)table->lowest), (double)table->highest) -
                  table->lowest;
    row = table->rows ? table->rows[row] : row;
    return q->operands[operand] + row * table->row_step + q->head * table->head_step;
}

static const double *shift(const query *q, ref_operand operand) {
    return q->operands[operand] ? q->operands[operand] + q->head * q->a->head_dim : NULL;
}

static double score(const query *q, int64_t j) {
    const ur_attention_args *a = q->a;
    int64_t r = j - q->position;
    if ((a->causal && r > 0) || (a->reach && -r >= (int64_t)a->reach)) {
        return -INFINITY;
    }
    const double *x = q->operands[REF_Q] + place(q, &a->q, q->token);
    const double *k = q->operands[REF_K] + place(q, &a->k, q->first_key + j);
    const double *bias = entry(q, REF_BIAS, &a->bias, r);
    double content = dot(x, shift(q, REF_CONTENT_SHIFT), k, a->head_dim);
    double from_query = dot(x, shift(q, REF_POSITION_SHIFT),
                            entry(q, REF_QUERY_TABLE, &a->query_table, r), a->head_dim);
    double from_key = dot(k, NULL, entry(q, REF_KEY_TABLE, &a->key_table, r), a->head_dim);
    return a->scale * (content + from_query + from_key) + (bias ? *bias : 0);
}

static void attend(double *y, const query *q, double *p) {
    const ur_attention_args *a = q->a;
    for (int64_t j = 0; j < q->n_keys; j++) {
        p[j] = score(q, j);
    }
    ref_softmax(p, (size_t)q->n_keys);
    y += place(q, &a->y, q->token);
    add_weighted(y, 0, NULL, a->head_dim);
    for (int64_t j = 0; j < q->n_keys; j++) {
        const double *gate = entry(q, REF_GATE, &a->gate, j - q->position);
        double mask = ref_dropout(&a->dropout, q->number, j * a->n_heads + q->head);
        add_weighted(y, p[j] * (gate ? *gate : 1) * mask,
                     q->operands[REF_V] + place(q, &a->v, q->first_key + j), a->head_dim);
    }
}

void ref_attention(double *y, double *const operands[REF_OPERANDS],
                   const ur_attention_args *shape) {
    double *p = test_alloc(shape->n_keys, sizeof *p);
    query q = {.a = shape, .operands = operands, .n_keys = (int64_t)shape->n_keys};
    for (; q.example < (int64_t)shape->n_examples; q.example++) {
        int64_t first_query = 0;
        int64_t n_queries = (int64_t)shape->n_queries;
        if (shape->query_offsets) {
            first_query = shape->query_offsets[q.example];
            n_queries = shape->query_offsets[q.example + 1] - first_query;
            q.first_key = shape->key_offsets[q.example];
            q.n_keys = shape->key_offsets[q.example + 1] - q.first_key;
        }
        for (int64_t i = 0; i < n_queries; i++, q.number++) {
            q.token = first_query + i;
            q.position = i + q.n_keys - n_queries;
            for (q.head = 0; q.head < (int64_t)shape->n_heads; q.head++) {
                attend(y, &q, p);
            }
        }
    }
}

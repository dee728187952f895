/* The sequence kernels are called directly, to reach every layout that they accept. */
#include <math.h>

#include "base/sizes.h"
#include "reference/reference.h"
#include "support/device.h"

typedef struct saved {
    ur_attention_args args;
    ur_tensor *in[REF_OPERANDS];
} saved;

static ur_offset_table *table_of(ur_attention_args *a, int operand) {
    ur_offset_table *tables[] = {&a->bias, &a->gate, &a->query_table, &a->key_table};
    return tables[operand - REF_BIAS];
}

static ur_shift *shift_of(ur_attention_args *a, int operand) {
    return operand == REF_CONTENT_SHIFT ? &a->content_shift : &a->position_shift;
}

static ur_heads at(ur_heads layout, float *data) {
    layout.data = data;
    return layout;
}

static void backward(ur_tape *tape, ur_tensor *y, void *state) {
    saved *s = state;
    ur_attention_args *a = &s->args;
    float *d[3];
    for (int i = REF_Q; i <= REF_V; i++) {
        d[i] = poisoned(tape->backend, s->in[i]->rows * s->in[i]->cols);
    }
    a->d_y = at(a->y, y->grad);
    a->d_q = at(a->q, d[REF_Q]);
    a->d_k = at(a->k, d[REF_K]);
    a->d_v = at(a->v, d[REF_V]);
    for (int i = REF_BIAS; i < REF_OPERANDS; i++) {
        float **grad = i < REF_CONTENT_SHIFT ? &table_of(a, i)->grad : &shift_of(a, i)->grad;
        *grad = s->in[i] ? ur_grad_sum(tape, s->in[i]) : NULL;
    }
    tape->backend->run->attention_backward(tape->backend, a);
    for (int i = REF_Q; i <= REF_V; i++) {
        ur_grad_pass(tape, s->in[i], d[i]);
    }
}

static ur_tensor *run(ur_tape *tape, ur_tensor *const *in, const void *state) {
    saved s = {.args = *(const ur_attention_args *)state};
    ur_attention_args *a = &s.args;
    ur_tensor *y = ur_tape_output(tape, in[REF_Q]->rows, in[REF_Q]->cols);
    for (int i = 0; i < REF_OPERANDS; i++) {
        s.in[i] = in[i];
        if (in[i] && i >= REF_CONTENT_SHIFT) {
            shift_of(a, i)->values = in[i]->data;
        } else if (in[i] && i >= REF_BIAS) {
            ur_offset_table *table = table_of(a, i);
            table->values = in[i]->data;
            table->rows = ur_tape_upload(tape, table->rows, table->highest - table->lowest + 1,
                                         sizeof(int32_t));
        }
    }
    a->q.data = in[REF_Q]->data;
    a->k.data = in[REF_K]->data;
    a->v.data = in[REF_V]->data;
    a->y.data = y->data;
    a->log_sum = poisoned(tape->backend, a->total_queries * a->n_heads);
    a->query_offsets = ur_tape_upload(tape, a->query_offsets, a->n_examples + 1, sizeof(int64_t));
    a->key_offsets = ur_tape_upload(tape, a->key_offsets, a->n_examples + 1, sizeof(int64_t));
    a->dropout = on_device(tape, a->dropout, a->total_queries);
    tape->backend->run->attention_forward(tape->backend, a);
    if (a->n_queries == 1) { /* which has its own kernel if no backward pass follows */
        ur_attention_args alone = *a;
        alone.log_sum = NULL;
        tape->backend->run->zero(tape->backend, y->data, y->rows * y->cols * sizeof(float));
        tape->backend->run->attention_forward(tape->backend, &alone);
    }
    return ur_tape_record(tape, y, backward, &s, sizeof s);
}

static void reference(double *y, double *const *in, const void *state) {
    ref_attention(y, in, state);
}

/* Tokens before heads, or heads before tokens. */
static ur_heads random_layout(ur_random *random, const ur_attention_args *a, size_t total) {
    int64_t dim = (int64_t)a->head_dim;
    int64_t n_heads = (int64_t)a->n_heads;
    int64_t n = (int64_t)(a->query_offsets ? total : total / a->n_examples);
    int64_t example_step = a->query_offsets ? 0 : n * n_heads * dim;
    return one_in(random, 2) ? (ur_heads){NULL, example_step, n_heads * dim, dim}
                             : (ur_heads){NULL, example_step, dim, n * dim};
}

static void add_table(op_case *op, ur_attention_args *a, int operand, ur_random *random) {
    ur_offset_table *table = table_of(a, operand);
    size_t size = operand < REF_QUERY_TABLE ? 1 : a->head_dim;
    table->lowest = -(int64_t)random_size(random, 0, a->n_keys + 2);
    table->highest = (int64_t)random_size(random, 0, a->n_queries + 2);
    size_t span = table->n_rows = (size_t)(table->highest - table->lowest + 1);
    if (one_in(random, 2)) {
        table->n_rows = random_size(random, 1, 32);
        int32_t *rows = test_alloc(span, sizeof *rows);
        for (size_t i = 0; i < span; i++) {
            rows[i] = (int32_t)ur_random_below(random, table->n_rows);
        }
        table->rows = rows;
    }
    size_t layout = ur_random_below(random, 3); /* shared by the heads, heads first, rows first */
    table->row_step = layout == 2 ? a->n_heads * size : size;
    table->head_step = layout == 2 ? size : layout * table->n_rows * size;
    set_input(op, operand, random, table->n_rows, (layout ? a->n_heads : 1) * size, 1);
}

static size_t longest(const int64_t *offsets, size_t count) {
    size_t n = 0;
    for (size_t e = 0; e < count; e++) {
        n = UR_MAX(n, (size_t)(offsets[e + 1] - offsets[e]));
    }
    return n;
}

/* `extras` has a bit for each operand after v. */
static void check_shape(ur_backend *be, ur_random *random, ur_attention_args a, bool ragged,
                        unsigned extras) {
    a.total_queries = a.n_examples * a.n_queries;
    size_t total_keys = a.n_examples * a.n_keys;
    if (ragged) {
        a.query_offsets = random_offsets(random, a.n_examples, 1, a.n_queries);
        a.key_offsets = random_offsets(random, a.n_examples, 1, a.n_keys);
        a.n_queries = longest(a.query_offsets, a.n_examples);
        a.n_keys = longest(a.key_offsets, a.n_examples);
        a.total_queries = (size_t)a.query_offsets[a.n_examples];
        total_keys = (size_t)a.key_offsets[a.n_examples];
    }
    size_t width = a.n_heads * a.head_dim;
    a.scale = 1 / sqrtf((float)a.head_dim);
    a.dropout = one_in(random, 3) ? random_dropout(random, a.total_queries) : a.dropout;
    a.q = random_layout(random, &a, a.total_queries);
    a.y = random_layout(random, &a, a.total_queries);
    a.k = random_layout(random, &a, total_keys);
    a.v = random_layout(random, &a, total_keys);
    op_case op = {
        .output_size = a.total_queries * width, .setup = &a, .run = run, .reference = reference};
    set_input(&op, REF_Q, random, a.total_queries, width, 1);
    set_input(&op, REF_K, random, total_keys, width, 1);
    set_input(&op, REF_V, random, total_keys, width, 1);
    for (int i = REF_BIAS; i < REF_OPERANDS; i++) {
        if (!(extras >> (i - REF_BIAS) & 1)) {
            continue;
        }
        if (i < REF_CONTENT_SHIFT) {
            add_table(&op, &a, i, random);
        } else if (i == REF_CONTENT_SHIFT || op.inputs[REF_QUERY_TABLE].values) {
            set_input(&op, i, random, a.n_heads, a.head_dim, 1);
        }
    }
    if (op.inputs[REF_BIAS].values && one_in(random, 4)) {
        ((float *)op.inputs[REF_BIAS].values)[0] = -INFINITY;
    }
    check_op(be, &op, random);
}

/* Three tokens and one channel, worked out in double precision by automatic differentiation. */
static void test_known_values(ur_backend *be) {
    static const float q[] = {1, 0, -1};
    static const float k[] = {1, 2, 0};
    static const float v[] = {1, 2, 3};
    static const float ones[] = {1, 1, 1};
    static const float bias[] = {0, 0.5F, 0, -0.5F, 0};
    static const float gate[] = {0.5F, 1.5F, 1, 2, -1};
    static const double y[] = {2.151842, 2.492055, 2.421940};
    static const double d_bias[] = {-0.444399, -0.421387, -0.169663, 1.663723, -0.628276};
    static const double d_gate[] = {0.231224, 0.786969, 2.831486, 1.652070, 0.365855};
    ur_attention_args a = {.n_examples = 1,
                           .n_heads = 1,
                           .head_dim = 1,
                           .n_queries = 3,
                           .n_keys = 3,
                           .total_queries = 3,
                           .scale = 1,
                           .log_sum = poisoned(be, 3)};
    ur_heads *const heads[] = {&a.q, &a.k, &a.v, &a.d_y, &a.y, &a.d_q, &a.d_k, &a.d_v};
    const float *const values[UR_COUNT(heads)] = {q, k, v, ones};
    for (size_t i = 0; i < UR_COUNT(heads); i++) {
        float *data = values[i] ? to_device(be, values[i], 3, sizeof(float)) : poisoned(be, 3);
        *heads[i] = (ur_heads){data, 3, 1, 1};
    }
    for (int i = REF_BIAS; i <= REF_GATE; i++) {
        *table_of(&a, i) = (ur_offset_table){
            .values = to_device(be, i == REF_BIAS ? bias : gate, 5, sizeof(float)),
            .grad = to_device(be, test_alloc(5, sizeof(float)), 5, sizeof(float)),
            .lowest = -2,
            .highest = 2,
            .n_rows = 5,
            .row_step = 1};
    }
    be->run->attention_forward(be, &a);
    be->run->attention_backward(be, &a);
    CHECK_ARRAY(to_host(be, a.y.data, 3), y, 3, 2e-6);
    CHECK_ARRAY(to_host(be, a.bias.grad, 5), d_bias, 5, 2e-6);
    CHECK_ARRAY(to_host(be, a.gate.grad, 5), d_gate, 5, 2e-6);
}

void device_test(ur_backend *be) {
    ur_random random = {6, 0};
    test_known_values(be);
    for (unsigned i = 0; i < 64; i++) {
        check_case("small case %u", i);
        ur_attention_args a = {.causal = one_in(&random, 2)};
        a.n_examples = random_size(&random, 1, 3);
        a.n_heads = random_size(&random, 1, 3);
        a.head_dim = random_size(&random, 1, 20);
        a.n_queries = i % 3 ? random_size(&random, 1, 20) : 1;
        a.n_keys = i % 3 && one_in(&random, 2) ? a.n_queries : random_size(&random, 1, 24);
        a.reach = one_in(&random, 4) ? random_size(&random, 1, 9) : 0;
        check_shape(be, &random, a, one_in(&random, 2), i);
    }
    /* Past the block sizes: examples, heads, head width, queries, keys, causal, reach, extras. */
    static const unsigned large[][8] = {
        {1, 2, 64, 128, 128, 0, 0, 3},  {1, 1, 9, 200, 200, 1, 0, 63},
        {2, 1, 41, 70, 110, 1, 0, 54},  {1, 2, 4, 140, 300, 1, 100, 3},
        {3, 1, 16, 150, 150, 0, 0, 15}, {1, 1, 150, 66, 33, 1, 0, 3},
        {2, 2, 32, 1, 210, 1, 0, 3},    {1, 1, 128, 70, 70, 0, 0, 0},
        {1, 5, 41, 1, 300, 1, 200, 54}};
    for (size_t i = 0; i < UR_COUNT(large); i++) {
        check_case("large case %zu", i);
        const unsigned *s = large[i];
        ur_attention_args a = {s[0], s[1], s[2], s[3], s[4], .causal = s[5], .reach = s[6]};
        check_shape(be, &random, a, s[0] == 3, s[7]);
    }
}

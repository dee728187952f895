/* The public attention call: its arguments reach the kernels, and wrong ones are refused. */
#include <math.h>

#include "reference/reference.h"
#include "support/check.h"
#include "urpe/attention.h"

enum { BATCH = 2, HEADS = 2, DIM = 5, QUERIES = 3, KEYS = 7, BUCKETS = 3 };

/* Rows are padded, and the padding is NaN. */
enum { STEP = DIM + 2, SIZE = BATCH * HEADS * KEYS * STEP };

static const int32_t buckets[] = {2, 2, 1, 0, 1};

static urpe_tensor tensor(ur_random *random) {
    float *data = random_floats(random, SIZE, 1);
    for (size_t i = 0; i < SIZE; i++) {
        data[i] = i % STEP < DIM ? data[i] : NAN;
    }
    return (urpe_tensor){data, SIZE / BATCH, (int64_t)KEYS * STEP, STEP};
}

static urpe_attention example(ur_random *random) {
    urpe_attention a = {BATCH, HEADS, DIM, QUERIES, KEYS, .causal = true, .window = 6};
    a.q = tensor(random);
    a.k = tensor(random);
    a.v = tensor(random);
    a.out = tensor(random);
    a.bias = (urpe_table){random_floats(random, 6, 1), -3, 1, 1, HEADS, buckets, BUCKETS};
    a.gate = (urpe_table){random_floats(random, 10, 1), -4, 0, 5, 1, NULL, 0};
    a.log_sum = test_alloc((size_t)BATCH * QUERIES * HEADS, sizeof(float));
    return a;
}

/* The reference's output, times d_out if that is given. */
static double reference(double *const operands[REF_OPERANDS], double *y, const float *d_out) {
    const ur_heads layout = {NULL, SIZE / BATCH, STEP, (int64_t)KEYS * STEP};
    const ur_attention_args shape = {
        BATCH,
        HEADS,
        DIM,
        QUERIES,
        KEYS,
        .causal = true,
        .reach = 6,
        .scale = 1 / sqrtf(DIM),
        .bias = {.rows = buckets, .lowest = -3, .highest = 1, .row_step = HEADS, .head_step = 1},
        .gate = {.lowest = -4, .row_step = 1, .head_step = 5},
        .q = layout,
        .k = layout,
        .v = layout,
        .y = layout};
    ref_attention(y, operands, &shape);
    double total = 0;
    for (size_t i = 0; d_out && i < SIZE; i++) {
        total += y[i] == 0 ? 0 : y[i] * d_out[i];
    }
    return total;
}

static void test_values_and_gradients(urpe_context *ctx, ur_random *random) {
    urpe_attention a = example(random);
    urpe_attention_gradients g = {tensor(random),
                                  tensor(random),
                                  tensor(random),
                                  tensor(random),
                                  test_alloc(6, sizeof(float)),
                                  test_alloc(10, sizeof(float))};
    CHECK_OK(urpe_attention_forward(ctx, &a, &check_error));
    CHECK_OK(urpe_attention_backward(ctx, &a, &g, &check_error));
    double *operands[REF_OPERANDS] = {widened(a.q.data, SIZE), widened(a.k.data, SIZE),
                                      widened(a.v.data, SIZE), widened(a.bias.values, 6),
                                      widened(a.gate.values, 10)};
    double *y = test_alloc(SIZE, sizeof *y);
    reference(operands, y, NULL);
    for (size_t i = 0; i < SIZE; i++) {
        CHECK(isnan(a.out.data[i]) == (i % STEP >= DIM) && isnan(g.k.data[i]) == (i % STEP >= DIM));
        CHECK(y[i] == 0 || fabs(a.out.data[i] - y[i]) < 1e-5);
    }
    const float *const gradients[] = {g.q.data, g.k.data, g.v.data, g.bias, g.gate};
    const size_t sizes[] = {SIZE, SIZE, SIZE, 6, 10};
    for (int operand = REF_Q; operand <= REF_GATE; operand++) {
        for (size_t i = 0; i < sizes[operand]; i++) {
            if (operand <= REF_V &&
                (i % STEP >= DIM || (operand == REF_Q && i / STEP % KEYS >= QUERIES))) {
                continue;
            }
            operands[operand][i] += 1e-6;
            double above = reference(operands, y, g.out.data);
            operands[operand][i] -= 2e-6;
            CHECK_NEAR(gradients[operand][i], (above - reference(operands, y, g.out.data)) / 2e-6,
                       1e-4);
            operands[operand][i] += 1e-6;
        }
    }
}

static void test_dropout_follows_the_seed(urpe_context *ctx, ur_random *random) {
    urpe_attention a = example(random);
    a.dropout = 0.5F;
    double sums[3] = {0};
    for (int run = 0; run < 3; run++) {
        a.seed = run == 2;
        CHECK_OK(urpe_attention_forward(ctx, &a, &check_error));
        for (size_t i = 0; i < SIZE; i += STEP) {
            sums[run] += a.out.data[i];
        }
    }
    CHECK(sums[0] == sums[1] && fabs(sums[0] - sums[2]) > 0);
}

static void test_empty_examples(urpe_context *ctx, ur_random *random) {
    urpe_attention a = example(random);
    urpe_attention_gradients g = {tensor(random), tensor(random), tensor(random),
                                  tensor(random), NULL,           NULL};
    a.query_offsets = (const int64_t[]){0, 2, 2};
    a.key_offsets = (const int64_t[]){0, 0, 3};
    CHECK_OK(urpe_attention_forward(ctx, &a, &check_error));
    CHECK_OK(urpe_attention_backward(ctx, &a, &g, &check_error));
    CHECK(a.out.data[STEP] == 0 && g.q.data[STEP] == 0 && g.v.data[SIZE / BATCH] == 0);
    a.batch = 0;
    CHECK_OK(urpe_attention_forward(ctx, &a, &check_error));
    CHECK_OK(urpe_attention_backward(ctx, &a, &g, &check_error));
}

static void test_refusals(urpe_context *ctx, ur_random *random) {
    enum { N_CASES = 9 };
    urpe_attention wrong[N_CASES];
    for (int i = 0; i < N_CASES; i++) {
        wrong[i] = example(random);
    }
    wrong[0].heads = 0;
    wrong[1].k.data = NULL;
    wrong[2].dropout = 1;
    wrong[3].bias.n_buckets = 2;
    wrong[4].gate.lowest = 1;
    wrong[5].query_offsets = (const int64_t[]){0, 1, 2};
    wrong[6].query_offsets = wrong[6].key_offsets = (const int64_t[]){0, 2, 1};
    wrong[7].n_keys = SIZE_MAX;
    wrong[8].scale = NAN;
    for (int i = 0; i < N_CASES; i++) {
        check_case("wrong argument %d", i);
        CHECK(urpe_attention_forward(ctx, &wrong[i], NULL) == URPE_ERR_ARGUMENT);
    }
    CHECK(urpe_attention_backward(ctx, wrong, NULL, NULL) == URPE_ERR_ARGUMENT);
}

int main(void) {
    urpe_context *ctx = NULL;
    ur_random random = {1, 0};
    CHECK_OK(urpe_context_create(NULL, 2, &ctx, &check_error));
    test_values_and_gradients(ctx, &random);
    test_dropout_follows_the_seed(ctx, &random);
    test_empty_examples(ctx, &random);
    test_refusals(ctx, &random);
    urpe_context_free(ctx);
    test_release();
    return 0;
}

#include "cuda/attention_case.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/sizes.h"
#include "support/device.h"

static float *random_on(ur_backend *be, ur_random *random, size_t count, double mean, double std) {
    float *values = test_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)(mean + std * ur_random_normal(random));
    }
    return to_device(be, values, count, sizeof *values);
}

static float *zeros_on(ur_backend *be, size_t count) {
    return to_device(be, test_alloc(count, sizeof(float)), count, sizeof(float));
}

static ur_offset_table random_table(ur_backend *be, ur_random *random, attention_case c,
                                    size_t width, double mean) {
    size_t n_rows = 2 * c.length - 1;
    return (ur_offset_table){
        .values = random_on(be, random, c.n_heads * n_rows * width, mean, 0.1),
        .grad = zeros_on(be, c.n_heads * n_rows * width),
        .lowest = 1 - (int64_t)c.length,
        .highest = (int64_t)c.length - 1,
        .n_rows = n_rows,
        .row_step = width,
        .head_step = n_rows * width,
    };
}

ur_attention_args attention_arguments(ur_backend *be, attention_case c) {
    ur_random random = {7, 0};
    size_t width = c.n_heads * c.head_dim;
    ur_attention_args a = {c.n_examples,       c.n_heads,
                           c.head_dim,         c.length,
                           c.length,           .total_queries = c.n_examples * c.length,
                           .causal = c.causal, .scale = 1 / sqrtf((float)c.head_dim)};
    ur_heads *const heads[] = {&a.q, &a.k, &a.v, &a.d_y, &a.y, &a.d_q, &a.d_k, &a.d_v};
    const double sizes[] = {1, 1, ldexp(1, c.v_exponent), ldexp(1, c.d_y_exponent)};
    for (size_t i = 0; i < UR_COUNT(heads); i++) {
        size_t count = a.total_queries * width;
        *heads[i] = (ur_heads){
            i < UR_COUNT(sizes) ? random_on(be, &random, count, 0, sizes[i]) : poisoned(be, count),
            (int64_t)(c.length * width), (int64_t)c.head_dim, (int64_t)(c.length * c.head_dim)};
    }
    a.log_sum = poisoned(be, a.total_queries * c.n_heads);
    a.dropout = random_dropout(&random, a.total_queries);
    a.dropout.rate = c.dropout;
    a.dropout.row_keys = to_device(be, a.dropout.row_keys, a.total_queries, sizeof(uint32_t));
    a.bias = random_table(be, &random, c, 1, 0);
    a.gate = random_table(be, &random, c, 1, 1);
    if (c.vectors) {
        a.query_table = random_table(be, &random, c, c.head_dim, 0);
        a.key_table = random_table(be, &random, c, c.head_dim, 0);
        a.content_shift = (ur_shift){random_on(be, &random, width, 0, 1), zeros_on(be, width)};
        a.position_shift = (ur_shift){random_on(be, &random, width, 0, 1), zeros_on(be, width)};
    }
    return a;
}

enum { N_RESULTS = 10 };

typedef struct results {
    struct {
        const float *values;
        size_t count;
    } items[N_RESULTS];
} results;

static results run_case(ur_backend *be, attention_case c) {
    ur_attention_args a = attention_arguments(be, c);
    be->run->attention_forward(be, &a);
    be->run->attention_backward(be, &a);
    size_t width = c.n_heads * c.head_dim;
    size_t size = a.total_queries * width;
    results r = {{{a.y.data, size},
                  {a.d_q.data, size},
                  {a.d_k.data, size},
                  {a.d_v.data, size},
                  {a.bias.grad, c.n_heads * a.bias.n_rows},
                  {a.gate.grad, c.n_heads * a.gate.n_rows},
                  {a.query_table.grad, width * a.query_table.n_rows},
                  {a.key_table.grad, width * a.key_table.n_rows},
                  {a.content_shift.grad, width},
                  {a.position_shift.grad, width}}};
    for (int i = 0; i < N_RESULTS && r.items[i].values; i++) {
        r.items[i].values = to_host(be, r.items[i].values, r.items[i].count);
    }
    return r;
}

double attention_error(ur_backend *be, attention_case c) {
    check_case("%zu x %zu x %zu x %zu", c.n_examples, c.n_heads, c.length, c.head_dim);
    ur_backend *cpu = NULL;
    CHECK_OK(ur_backend_create("cpu", omp_get_max_threads(), &cpu, &check_error));
    results want = run_case(cpu, c);
    results got = run_case(be, c);
    results again = run_case(be, c);
    double worst = 0;
    for (int i = 0; i < N_RESULTS && want.items[i].values; i++) {
        const float *values = got.items[i].values;
        CHECK(memcmp(values, again.items[i].values, got.items[i].count * sizeof *values) == 0);
        double error = 0;
        double size = 0;
        for (size_t e = 0; e < want.items[i].count; e++) {
            double wanted = want.items[i].values[e];
            error += (values[e] - wanted) * (values[e] - wanted);
            size += wanted * wanted;
        }
        CHECK(isfinite(error) && size > 0);
        worst = fmax(worst, sqrt(error / size));
    }
    ur_backend_free(cpu);
    device_release(be);
    return worst;
}

/* Empty inputs, failures, and the batches of Muon. */
#include <string.h>

#include "cuda/attention_case.h"
#include "support/device.h"

static void test_empty_inputs(ur_backend *be) {
    check_case("empty inputs");
    const ur_kernels *run = be->run;
    run->gemm(be, &(ur_gemm_args){0});
    run->map(be, NULL, NULL, 0, 3, &(ur_epilogue){0});
    run->column_sums(be, NULL, NULL, 3, 0);
    run->layer_norm_forward(be, &(ur_layer_norm_args){0});
    run->layer_norm_backward(be, &(ur_layer_norm_args){0});
    run->embed_forward(be, &(ur_embed_args){0});
    run->embed_backward(be, &(ur_embed_args){0});
    run->pool_forward(be, &(ur_pool_args){0});
    run->loss(be, &(ur_loss_args){0});
    run->pair_attention_forward(be, &(ur_pair_attention_args){0});
    run->attention_backward(be, &(ur_attention_args){0});
    run->muon(be, &(ur_muon_args){0});
    static const double zeros[16];
    float *c = poisoned(be, 6);
    run->gemm(be, &(ur_gemm_args){.m = 2, .n = 3, .k = 0, .a = c, .b = c, .c = c});
    CHECK_ARRAY(to_host(be, c, 6), zeros, 6, 0);

    for (int vectors = 0; vectors < 2; vectors++) {
        check_case("no keys, vectors %d", vectors);
        ur_attention_args a =
            attention_arguments(be, (attention_case){1, 1, 4, 4, .vectors = vectors});
        a.n_keys = 0;
        run->attention_forward(be, &a);
        run->attention_backward(be, &a);
        CHECK_ARRAY(to_host(be, a.y.data, 16), zeros, 16, 0);
        CHECK_ARRAY(to_host(be, a.d_q.data, 16), zeros, 16, 0);
    }
}

static void test_failures_are_reported_and_pass(ur_backend *be) {
    check_case("failures");
    CHECK(!be->run->allocator->allocate((size_t)1 << 50));
    ur_attention_args a = attention_arguments(be, (attention_case){1, 1, 4, .length = 4});
    a.n_examples = a.total_queries = (size_t)1 << 30;
    be->run->attention_forward(be, &a);
    CHECK(ur_backend_finish(be, &check_error) == URPE_ERR_MEMORY);
    be->run->gemm(be, &(ur_gemm_args){.m = (size_t)1 << 31, .n = 1, .k = 1});
    CHECK(ur_backend_finish(be, &check_error) == URPE_ERR_DEVICE);
    CHECK(strstr(check_error.message, "too large"));
    CHECK_NEAR(attention_error(be, (attention_case){1, 1, 4, .length = 4}), 0, 2e-6);
}

/* More matrices of one shape than a batch holds, tall and wide by turns. */
static const float *muon_step(ur_backend *be, size_t n_matrices, size_t size) {
    ur_random random = {2, 0};
    ur_matrix_place *places = test_alloc(n_matrices, sizeof *places);
    for (size_t m = 0; m < n_matrices; m++) {
        places[m] = (ur_matrix_place){m * size, m % 2 ? 4 : size / 4, m % 2 ? size / 4 : 4};
    }
    size_t count = n_matrices * size;
    ur_muon_args a = {n_matrices, places, .grad_scale = 1, .rate = 0.5F, .beta = 0.9F};
    a.weights = to_device(be, random_floats(&random, count, 0.1), count, sizeof(float));
    a.momentum = to_device(be, random_floats(&random, count, 1), count, sizeof(float));
    a.grad = to_device(be, random_floats(&random, count, 1), count, sizeof(float));
    be->run->muon(be, &a);
    return to_host(be, a.weights, count);
}

static void test_muon_batches(ur_backend *be) {
    check_case("muon");
    const size_t n_matrices = 70;
    const size_t size = 48;
    ur_backend *cpu = NULL;
    CHECK_OK(ur_backend_create("cpu", 1, &cpu, &check_error));
    const double *want = widened(muon_step(cpu, n_matrices, size), n_matrices * size);
    CHECK_ARRAY(muon_step(be, n_matrices, size), want, n_matrices * size, 1e-4);
    ur_backend_free(cpu);
}

void device_test(ur_backend *be) {
    test_empty_inputs(be);
    test_failures_are_reported_and_pass(be);
    test_muon_batches(be);
}

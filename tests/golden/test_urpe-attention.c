#include <math.h>

#include "golden/golden.h"

static ur_tensor *leaf(ur_tape *tape, const float *values, size_t rows, size_t cols) {
    return ur_tape_leaf(tape, values, test_alloc(rows * cols, sizeof(float)), rows, cols);
}

/* The three projections' weights, or biases, one after the other. */
static ur_tensor *joined(ur_tape *tape, const char *kind, size_t rows, size_t cols) {
    size_t count = rows * cols / 3;
    float *values = test_alloc(3 * count, sizeof *values);
    for (size_t part = 0; part < 3; part++) {
        const float *one =
            golden_floats(named("weight.layers.0.self_attn.%c_proj.%s", "qkv"[part], kind), NULL);
        for (size_t i = 0; i < count; i++) {
            values[part * count + i] = one[i];
        }
    }
    return leaf(tape, values, rows, cols);
}

static ur_by_offset table(ur_tape *tape, const char *name) {
    size_t rows = golden_size(name, 0);
    int64_t radius = (int64_t)rows / 2;
    return (ur_by_offset){leaf(tape, golden_floats(name, NULL), rows, golden_size(name, 1)),
                          -radius, radius, NULL};
}

void device_test(ur_backend *be) {
    golden_open("urpe-attention");
    size_t batch = golden_size("input.x", 0);
    size_t n = golden_size("input.x", 1);
    size_t width = golden_size("input.x", 2);
    size_t n_heads = golden_size("weight.rp_bias.weight", 1);
    ur_tape tape;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, true);
    ur_random random = {0, 0};
    ur_segments segments = device_segments(&tape, random_offsets(&random, batch, n, n), batch);
    ur_tensor *x = leaf(&tape, golden_floats("input.x", NULL), batch * n, width);
    ur_tensor *weight = joined(&tape, "weight", 3 * width, width);
    ur_tensor *bias = joined(&tape, "bias", 1, 3 * width);
    ur_tensor *out_weight =
        leaf(&tape, golden_floats("weight.layers.0.self_attn.out_proj.weight", NULL), width, width);
    ur_tensor *out_bias =
        leaf(&tape, golden_floats("weight.layers.0.self_attn.out_proj.bias", NULL), 1, width);
    ur_attention_terms terms = {.n_heads = n_heads, .scale = sqrtf((float)n_heads / (float)width)};
    terms.bias = table(&tape, "weight.rp_bias.weight");
    terms.gate = table(&tape, "weight.ur_rp_bias.weight");

    ur_tensor *y = ur_linear(&tape, x, weight, bias, (ur_finish){0});
    y = ur_attention(&tape, y, &terms, &segments, (ur_dropout){0});
    y = ur_linear(&tape, y, out_weight, out_bias, (ur_finish){0});
    golden_compare("output.y", y->data);
    ur_grad_pass(&tape, y, golden_floats("input.dy", NULL));
    ur_tape_backward(&tape);
    CHECK_OK(ur_tape_finish(&tape, &check_error));

    golden_compare("grad.input.x", x->grad);
    golden_compare("grad.rp_bias.weight", terms.bias.values->grad);
    golden_compare("grad.ur_rp_bias.weight", terms.gate.values->grad);
    golden_compare("grad.layers.0.self_attn.out_proj.weight", out_weight->grad);
    golden_compare("grad.layers.0.self_attn.out_proj.bias", out_bias->grad);
    for (size_t part = 0; part < 3; part++) {
        const char *name = named("grad.layers.0.self_attn.%c_proj", "qkv"[part]);
        golden_compare(named("%s.weight", name), weight->grad + part * width * width);
        golden_compare(named("%s.bias", name), bias->grad + part * width);
    }
    ur_tape_free(&tape);
    golden_close();
}

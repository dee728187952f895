/* The theorems of Luo et al. 2022, run on the real model. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "position/position.h"
#include "reference/reference.h"
#include "support/sequences.h"

enum { N = 70, WIDTH = 12 };
static const size_t n_values = (size_t)N * WIDTH;

static model_case random_model(ur_scheme_id scheme, int causal, int urpe, size_t vocabulary) {
    char settings[100];
    snprintf(settings, sizeof settings, "layers=2 width=%d heads=3 position=%s causal=%d urpe=%d",
             WIDTH, ur_scheme_names[scheme], causal, urpe);
    check_case("%s", settings);
    return make_case(position_sequences(1, N, N, vocabulary, 1), "encoder", settings);
}

static float *states(ur_backend *be, const model_case *c) {
    return encoder_states(be, c->model, c->split.parts[UR_TRAIN]);
}

/* On identical tokens, relative schemes give identical rows whatever the weights; C, and absolute
 * positions, break that. */
static void test_collapse(ur_backend *be, ur_random *random, ur_scheme_id scheme, int causal) {
    for (int urpe = 0; urpe <= 1; urpe++) {
        model_case c = random_model(scheme, causal, urpe, 1);
        perturb(c.model, random, 0.4);
        const float *x = states(be, &c);
        double spread = 0;
        for (size_t i = 0; i < n_values; i++) {
            CHECK(isfinite(x[i]));
            spread = fmax(spread, fabsf(x[i] - x[i % WIDTH]));
        }
        CHECK(urpe || scheme == UR_LEARNED || scheme == UR_SINUSOIDAL ? spread > 0.02
                                                                      : spread < 2e-5);
        free_case(&c);
    }
}

static void test_gate_of_ones_changes_nothing(ur_backend *be, ur_scheme_id scheme, int causal) {
    model_case without = random_model(scheme, causal, 0, 9);
    model_case with = random_model(scheme, causal, 1, 9);
    CHECK_ARRAY(states(be, &with), widened(states(be, &without), n_values), n_values, 1e-6);
    free_case(&with);
    free_case(&without);
}

static void test_causality(ur_backend *be, ur_random *random, ur_scheme_id scheme) {
    model_case c = random_model(scheme, 1, 1, 9);
    perturb(c.model, random, 0.4);
    int32_t *tokens = c.data.parts[UR_TRAIN].items[0]->categories;
    static const size_t places[] = {1, 17, 64, N - 1};
    for (size_t i = 0; i < UR_COUNT(places); i++) {
        size_t t = places[i];
        const float *before = states(be, &c);
        tokens[t] = (tokens[t] + 1) % 9;
        const float *after = states(be, &c);
        CHECK(memcmp(before, after, t * WIDTH * sizeof(float)) == 0);
        CHECK(fabsf(before[t * WIDTH] - after[t * WIDTH]) > 0);
    }
    free_case(&c);
}

/* One head of width 1 on n tokens, with scale 1 and no bias. `gate` has 2n - 1 entries. */
static float *attend(ur_backend *be, const float *qkv, const float *gate, size_t n, bool causal) {
    ur_tape tape;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, false);
    ur_attention_terms terms = {.n_heads = 1, .causal = causal, .scale = 1};
    if (gate) {
        ur_tensor *table =
            ur_tape_leaf(&tape, to_device(be, gate, 2 * n - 1, sizeof *gate), NULL, 2 * n - 1, 1);
        terms.gate = (ur_by_offset){table, 1 - (int64_t)n, (int64_t)n - 1, NULL};
    }
    const int64_t offsets[] = {0, (int64_t)n};
    ur_segments segments = device_segments(&tape, offsets, 1);
    ur_tensor *x = ur_tape_leaf(&tape, to_device(be, qkv, 3 * n, sizeof *qkv), NULL, n, 3);
    float *y = to_host(be, ur_attention(&tape, x, &terms, &segments, (ur_dropout){0})->data, n);
    ur_tape_free(&tape);
    return y;
}

/* With q = k = X u the attention matrix is softmax(X u (X u - s)'), for any s. Values that are 1 at
 * one token read out a column of it. */
static void test_attentive(ur_backend *be, ur_random *random) {
    enum { TOKENS = 6, CHANNELS = 4 };
    const double s = 1.7;
    check_case("attentive");
    double xu[TOKENS];
    ref_linear(xu, widened(random_floats(random, 24, 1), 24),
               widened(random_floats(random, 4, 0.5), 4), NULL, TOKENS, CHANNELS, 1);
    for (size_t column = 0; column < TOKENS; column++) {
        float qkv[TOKENS][3];
        double want[TOKENS];
        for (size_t i = 0; i < TOKENS; i++) {
            qkv[i][0] = qkv[i][1] = (float)xu[i];
            qkv[i][2] = i == column ? 1.0F : 0.0F;
            double row[TOKENS];
            for (size_t j = 0; j < TOKENS; j++) {
                row[j] = xu[i] * (xu[j] - s);
            }
            ref_softmax(row, TOKENS);
            want[i] = row[column];
        }
        CHECK_ARRAY(attend(be, qkv[0], NULL, TOKENS, false), want, TOKENS, 1e-5);
    }
}

/* With q = k = 0 and v = 1 the outputs are the rows' sums, all different and blind to the input. */
static void test_position_aware(ur_backend *be) {
    check_case("position-aware");
    static const float qkv[] = {0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1};
    static const float later[] = {0, 0, 0, 1, 1, 1, 1};
    static const float itself[] = {0, 0, 0, 1, 0, 0, 0};
    static const double both_ways[] = {1, 0.75, 0.5, 0.25};
    static const double one_way[] = {1, 1.0 / 2, 1.0 / 3, 1.0 / 4};
    CHECK_ARRAY(attend(be, qkv, later, 4, false), both_ways, 4, 1e-6);
    CHECK_ARRAY(attend(be, qkv, itself, 4, true), one_way, 4, 1e-6);
}

/* Two heads of width 1, a feed-forward width of 4 and no norms, on an input of zeros. */
static void test_smallest_universal_network(ur_backend *be, ur_random *random) {
    enum { TOKENS = 8 };
    const float m = 5;
#define SMALLEST "layers=1 width=2 heads=2 feed_forward=4 norm=none activation=relu "
    check_case("smallest network");
    model_case c = make_case(position_sequences(1, TOKENS, TOKENS, 1, 1), "encoder", SMALLEST);
    memset(c.model->weights, 0, ur_model_length(c.model) * sizeof(float));
    /* The first head puts a = (n - i) / n into the first channel. */
    for (size_t row = TOKENS - 1; row < 2 * TOKENS - 1; row++) {
        values_of(c.model, "gate")[2 * row] = 1;
    }
    values_of(c.model, "layers.0.qkv.bias")[4] = 1;
    values_of(c.model, "layers.0.out.weight")[0] = 1;
    /* The feed-forward layer adds -relu(a) + 2M relu(n a - (n - 1)). */
    values_of(c.model, "layers.0.up.weight")[0] = 1;
    values_of(c.model, "layers.0.up.weight")[2] = TOKENS;
    values_of(c.model, "layers.0.up.bias")[1] = 1 - TOKENS;
    values_of(c.model, "layers.0.down.weight")[0] = -1;
    values_of(c.model, "layers.0.down.weight")[1] = 2 * m;
    const double want[2 * TOKENS] = {2 * m};
    CHECK_ARRAY(states(be, &c), want, UR_COUNT(want), 1e-5);
    free_case(&c);

    /* Without C all rows are equal, so whatever the weights some row is off by at least M. */
    c = make_case(position_sequences(1, TOKENS, TOKENS, 1, 1), "encoder", SMALLEST "urpe=false");
    for (int trial = 0; trial < 20; trial++) {
        perturb(c.model, random, 0.3);
        memset(values_of(c.model, "embedding"), 0, 2 * sizeof(float));
        const float *x = states(be, &c);
        for (size_t i = 1; i < TOKENS; i++) {
            CHECK_NEAR(x[2 * i], x[0], 1e-4 * (1 + fabsf(x[0])));
        }
        CHECK(fmaxf(fabsf(x[0] - 2 * m), fabsf(x[2])) >= 0.999F * m);
    }
    free_case(&c);
}

void device_test(ur_backend *be) {
    ur_random random = {1, 0};
    for (ur_scheme_id scheme = 0; scheme < UR_SCHEMES; scheme++) {
        for (int causal = 0; causal <= 1; causal++) {
            test_collapse(be, &random, scheme, causal);
            test_gate_of_ones_changes_nothing(be, scheme, causal);
        }
        test_causality(be, &random, scheme);
    }
    test_attentive(be, &random);
    test_position_aware(be);
    test_smallest_universal_network(be, &random);
}

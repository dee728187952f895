/* Each scheme's attention against its published formula, written out here pair by pair. */
#include <math.h>
#include <stdio.h>

#include "base/sizes.h"
#include "position/position.h"
#include "reference/reference.h"
#include "support/sequences.h"

/* The sequence is longer than the training length, so that every clamp is reached. */
enum { WIDTH = 6, HEADS = 2, DIM = 3, LENGTH = 21, N = 140 };

typedef struct head {
    const ur_model *model;
    int h;
    bool causal;
} head;

static double sinusoid(int place, int m, bool cosine) {
    double angle = place * pow(10000, -2.0 * m / WIDTH);
    return cosine ? cos(angle) : sin(angle);
}

static int t5_bucket(int r, bool causal) {
    int n = causal ? 32 : 16;
    int exact = n / 2;
    int a = r < 0 ? -r : r;
    int far = exact + (int)floor((n - exact) * log(fmax(a, 1) / exact) / log(128.0 / exact) + 1e-9);
    return (!causal && r > 0 ? 16 : 0) + (a < exact ? a : UR_MIN(n - 1, far));
}

/* (x + shift) . the head's part of (weight vector) */
static double projected(head a, const float *x, const float *shift, const char *name,
                        const double *vector) {
    const float *weight = values_of(a.model, "layers.1.%s.weight", name);
    double sum = 0;
    for (int d = a.h * DIM; d < (a.h + 1) * DIM; d++) {
        for (int c = 0; c < WIDTH; c++) {
            sum += (x[d] + (shift ? shift[d] : 0)) * (double)weight[d * WIDTH + c] * vector[c];
        }
    }
    return sum;
}

static double deberta_term(head a, const float *x, const char *name, int from, int to) {
    const float *table = values_of(a.model, "relative_positions");
    int delta = UR_CLAMP(from - to + LENGTH, 0, 2 * LENGTH - 1);
    double row[WIDTH];
    for (int c = 0; c < WIDTH; c++) {
        row[c] = table[delta * WIDTH + c];
    }
    return projected(a, x, NULL, name, row);
}

static int toeplitz_entry(head a, int r) {
    return (UR_CLAMP(r, 1 - LENGTH, LENGTH - 1) + LENGTH - 1) * HEADS + a.h;
}

static double score(head a, const float *q, const float *k, int i, int j) {
    ur_scheme_id scheme = a.model->config.position;
    const float *shift = scheme == UR_XL ? values_of(a.model, "content_shift") : NULL;
    double sum = 0;
    for (int d = a.h * DIM; d < (a.h + 1) * DIM; d++) {
        sum += (q[d] + (shift ? shift[d] : 0)) * (double)k[d];
        if (scheme == UR_SHAW) {
            int row = UR_CLAMP(j - i, -16, 16) + 16;
            sum += q[d] * values_of(a.model, "layers.1.relative_keys")[row * DIM + d % DIM];
        }
    }
    if (scheme == UR_XL) {
        double rho[WIDTH];
        for (int c = 0; c < WIDTH; c++) {
            rho[c] = sinusoid(i - j, c % (WIDTH / 2), c >= WIDTH / 2);
        }
        sum += projected(a, q, values_of(a.model, "position_shift"), "relative_keys", rho);
    }
    if (scheme == UR_DEBERTA) {
        sum += deberta_term(a, q, "relative_keys", i, j) +
               deberta_term(a, k, "relative_queries", j, i);
        return sum / sqrt(3 * DIM);
    }
    if (scheme == UR_TOEPLITZ || scheme == UR_T5) {
        int entry =
            scheme == UR_T5 ? t5_bucket(j - i, a.causal) * HEADS + a.h : toeplitz_entry(a, j - i);
        return sum / sqrt(DIM) + values_of(a.model, "bias")[entry];
    }
    return sum / sqrt(DIM);
}

static double *expected_attention(const ur_model *model, const float (*qkv)[3][WIDTH]) {
    double *y = test_alloc(N, WIDTH * sizeof *y);
    for (head a = {model, 0, model->config.causal}; a.h < HEADS; a.h++) {
        for (int i = 0; i < N; i++) {
            double p[N];
            int n = a.causal ? i + 1 : N;
            for (int j = 0; j < n; j++) {
                p[j] = score(a, qkv[i][0], qkv[j][1], i, j);
            }
            ref_softmax(p, (size_t)n);
            for (int j = 0; j < n; j++) {
                double weight = p[j] * values_of(model, "gate")[toeplitz_entry(a, j - i)];
                for (int d = a.h * DIM; d < (a.h + 1) * DIM; d++) {
                    y[i * WIDTH + d] += weight * qkv[j][2][d];
                }
            }
        }
    }
    return y;
}

static double *expected_input(const ur_model *model, const float *x, const int32_t *places) {
    double *want = widened(x, (size_t)N * WIDTH);
    for (int e = 0; e < N * WIDTH; e++) {
        int c = e % WIDTH;
        if (model->config.position == UR_LEARNED) {
            want[e] += values_of(model, "positions")[places[e / WIDTH] * WIDTH + c];
        } else if (model->config.position == UR_SINUSOIDAL) {
            want[e] = want[e] * sqrt(WIDTH) + sinusoid(places[e / WIDTH], c / 2, c % 2);
        }
    }
    return want;
}

static void check_scheme(ur_backend *be, ur_random *random, ur_scheme_id scheme, int causal) {
    char settings[100];
    snprintf(settings, sizeof settings, "layers=2 width=%d heads=%d position=%s causal=%d", WIDTH,
             HEADS, ur_scheme_names[scheme], causal);
    check_case("%s", settings);
    model_case c = make_case(position_sequences(1, LENGTH, LENGTH, 3, 1), "encoder", settings);
    perturb(c.model, random, 0.5);
    ur_tape tape;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, false);
    tape.params = &c.model->params;
    tape.weights = to_device(be, c.model->weights, ur_model_length(c.model), sizeof(float));
    int32_t places[N];
    for (int i = 0; i < N; i++) {
        places[i] = scheme == UR_LEARNED ? i % LENGTH : i;
    }
    ur_position_pass pass = {c.model->family->position(c.model), &tape, N, N,
                             .places = to_device(be, places, N, sizeof *places)};
    const size_t size = (size_t)N * WIDTH;
    const float *x = random_floats(random, 3 * size, 1);
    const float *on_device = to_device(be, x, 3 * size, sizeof *x);
    ur_tensor *input = ur_position_encode(&pass, ur_tape_leaf(&tape, on_device, NULL, N, WIDTH));
    CHECK_ARRAY(to_host(be, input->data, size), expected_input(c.model, x, places), size, 1e-6);

    const int64_t offsets[] = {0, N};
    ur_segments segments = device_segments(&tape, offsets, 1);
    ur_attention_terms terms = ur_position_terms(&pass, 1);
    ur_tensor *y = ur_attention(&tape, ur_tape_leaf(&tape, on_device, NULL, N, (size_t)3 * WIDTH),
                                &terms, &segments, (ur_dropout){0});
    CHECK_ARRAY(to_host(be, y->data, size), expected_attention(c.model, (const void *)x), size,
                2e-5);
    ur_tape_free(&tape);
    free_case(&c);
}

void device_test(ur_backend *be) {
    ur_random random = {1, 0};
    for (ur_scheme_id scheme = 0; scheme < UR_SCHEMES; scheme++) {
        check_scheme(be, &random, scheme, 0);
        check_scheme(be, &random, scheme, 1);
    }
}

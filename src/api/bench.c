/* The timings behind `urpe bench`. They follow bench/peers: the median after two warm-up calls. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/handles.h"
#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "position/position.h"
#include "urpe/attention.h"

enum { WARM_UP = 2, MOST_REPEATS = 1000, ENCODER_LAYERS = 12 };

typedef struct timed {
    urpe_context *ctx;
    urpe_benchmark shape;
    double flops;
    urpe_status (*call)(struct timed *t, urpe_error *err);
    ur_tape buffers;
    urpe_attention attention;
    urpe_attention_gradients gradients;
    ur_dataset data;
    ur_model *model;
    ur_runner *runner;
} timed;

/* Unlike getrusage()'s maximum, this one is not inherited from the parent process. */
static json_t *peak_memory(void) {
    FILE *file = fopen("/proc/self/status", "re");
    char line[256];
    double kib = NAN;
    while (file && fgets(line, sizeof line, file)) {
        kib = strncmp(line, "VmHWM:", 6) == 0 ? (double)strtol(line + 6, NULL, 10) : kib;
    }
    if (file) {
        fclose(file);
    }
    return isnan(kib) ? json_null() : json_real(kib / 1024);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static urpe_status time_calls(timed *t, char **json, urpe_error *err) {
    double seconds[WARM_UP + MOST_REPEATS];
    size_t repeats = t->shape.repeats;
    double start = ur_now();
    for (size_t i = 0; i < WARM_UP + repeats; i++) {
        double began = ur_now();
        UR_TRY(t->call(t, err));
        seconds[i] = ur_now() - began;
        UR_TRY(ur_report_rows(&t->ctx->listener, URPE_STAGE_BENCH, i + 1, start, err));
    }
    double *kept = seconds + WARM_UP;
    qsort(kept, repeats, sizeof *kept, ascending);
    double median = (kept[(repeats - 1) / 2] + kept[repeats / 2]) / 2;
    return ur_give_json(json_pack("{s:f, s:f, s:f, s:o}", "ms", 1e3 * median, "min_ms",
                                  1e3 * kept[0], "gflops", 1e-9 * t->flops / median, "peak_rss_mib",
                                  peak_memory()),
                        json, err);
}

/* Device memory with uniform values of the given mean and standard deviation. */
static float *random_buffer(timed *t, size_t count, double mean, double std) {
    float *buffer = ur_tape_device(&t->buffers, count, sizeof(float));
    ur_random random = {ur_random_key(count, t->buffers.n_sites++), 0};
    float piece[4096];
    for (size_t done = 0; buffer && done < count; done += UR_COUNT(piece)) {
        size_t n = UR_MIN(UR_COUNT(piece), count - done);
        for (size_t i = 0; i < n; i++) {
            piece[i] = (float)(mean + std * sqrt(12) * (ur_random_uniform(&random) - 0.5));
        }
        t->ctx->backend->run->upload(t->ctx->backend, buffer + done, piece, n * sizeof(float));
    }
    return buffer;
}

static urpe_status call_attention(timed *t, urpe_error *err) {
    UR_TRY(urpe_attention_forward(t->ctx, &t->attention, err));
    return t->shape.backward ? urpe_attention_backward(t->ctx, &t->attention, &t->gradients, err)
                             : URPE_OK;
}

static urpe_status prepare_attention(timed *t, urpe_error *err) {
    const urpe_benchmark *s = &t->shape;
    urpe_attention *a = &t->attention;
    urpe_attention_gradients *g = &t->gradients;
    int64_t n = (int64_t)s->length;
    int64_t dim = (int64_t)s->head_dim;
    size_t n_rows = s->batch * s->heads * s->length;
    size_t n_entries = s->heads * (2 * s->length - 1);
    *a = (urpe_attention){s->batch,  s->heads,  s->head_dim,
                          s->length, s->length, .causal = s->causal};
    urpe_tensor *const tensors[] = {&a->q, &a->k, &a->v, &a->out, &g->q, &g->k, &g->v, &g->out};
    for (size_t i = 0; i < (s->backward ? 8U : 4U); i++) {
        float *data = random_buffer(t, ur_size_product(n_rows, s->head_dim), 0, 1);
        *tensors[i] = (urpe_tensor){data, (int64_t)s->heads * n * dim, n * dim, dim};
    }
    a->bias =
        (urpe_table){random_buffer(t, n_entries, 0, 0.1), 1 - n, n - 1, 2 * n - 1, 1, NULL, 0};
    if (!s->no_urpe) {
        a->gate = a->bias;
        a->gate.values = random_buffer(t, n_entries, 1, 0.1);
    }
    if (s->backward) {
        a->log_sum = random_buffer(t, n_rows, 0, 0);
        g->bias = random_buffer(t, n_entries, 0, 0);
        g->gate = s->no_urpe ? NULL : random_buffer(t, n_entries, 0, 0);
    }
    /* Two products forward and five backward, one of which recomputes the scores. */
    double keys = s->causal ? (double)(n + 1) / 2 : (double)n;
    t->flops = (s->backward ? 14 : 4) * (double)n_rows * keys * (double)dim;
    t->call = call_attention;
    return ur_tape_finish(&t->buffers, err);
}

static urpe_status call_encoder(timed *t, urpe_error *err) {
    ur_tape *tape = &t->ctx->tape;
    ur_pass pass;
    ur_tape_begin(tape, false);
    if (ur_pass_begin(&pass, t->model, tape, t->runner->weights, NULL,
                      ur_dataset_part(&t->data, UR_TRAIN), 0)) {
        t->model->family->encode(&pass);
    }
    return ur_tape_finish(tape, err);
}

/* The model of the overhead table of Luo et al. 2022, up to its final norm. */
static urpe_status prepare_encoder(timed *t, urpe_error *err) {
    const size_t vocabulary = 64;
    const urpe_benchmark *s = &t->shape;
    ur_config config;
    UR_TRY(ur_config_preset(&config, "encoder", err));
    config.layers = ENCODER_LAYERS;
    config.heads = (int)s->heads;
    config.width = (int)(s->heads * s->head_dim);
    config.feed_forward = 4 * config.width;
    config.length = (int)s->length;
    config.causal = s->causal;
    config.urpe = !s->no_urpe;
    t->data.schema = ur_sequence_schema(vocabulary);
    UR_TRY(ur_targets_add(&t->data.targets, "", err));
    ur_random random = {0, 0};
    for (size_t e = 0; e < s->batch; e++) {
        ur_example *example = ur_example_create(&t->data.schema, s->length, 0, 0);
        if (!example) {
            return ur_fail_memory(err);
        }
        for (size_t i = 0; i < s->length; i++) {
            example->categories[i] = (int32_t)ur_random_below(&random, vocabulary);
        }
        UR_TRY(ur_dataset_add(&t->data, UR_TRAIN, example, err));
    }
    UR_TRY(ur_model_create(&config, &t->data.schema, &t->data.targets, &t->model, err));
    UR_TRY(ur_model_initialise(t->model, ur_dataset_part(&t->data, UR_TRAIN), err));
    double width = config.width;
    double keys = s->causal ? (double)(s->length + 1) / 2 : (double)s->length;
    t->flops = ENCODER_LAYERS * (double)(s->batch * s->length) * width * (24 * width + 4 * keys);
    t->call = call_encoder;
    return ur_runner_create(t->ctx->backend, t->model, &t->runner, err);
}

urpe_status urpe_bench(urpe_context *ctx, const char *name, const urpe_benchmark *shape,
                       char **json, urpe_error *err) {
    UR_REQUIRE(ctx && name && shape && json);
    *json = NULL;
    bool encoder = ur_same_word(name, "encoder");
    if (!encoder && !ur_same_word(name, "attention")) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "unknown benchmark '%s'; choose from: attention, encoder", name);
    }
    if (encoder && shape->backward) {
        return ur_fail(err, URPE_ERR_ARGUMENT, "the encoder's benchmark has no backward pass");
    }
    timed t = {.ctx = ctx, .shape = *shape};
    t.shape.batch = shape->batch ? shape->batch : (encoder ? 4 : 8);
    t.shape.length = shape->length ? shape->length : (encoder ? 128 : 512);
    t.shape.heads = shape->heads ? shape->heads : 12;
    t.shape.head_dim = shape->head_dim ? shape->head_dim : 64;
    t.shape.repeats = shape->repeats ? shape->repeats : (encoder ? 5 : 7);
    if (t.shape.length > UR_MAX_TOKENS ||
        ur_size_product(t.shape.batch, t.shape.length) > 1 << 22 ||
        ur_size_product(t.shape.heads, t.shape.head_dim) > 16384 ||
        t.shape.repeats > MOST_REPEATS) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "the limits are a length of %d, %d tokens, a width of 16384 and %d repeats",
                       UR_MAX_TOKENS, 1 << 22, MOST_REPEATS);
    }
    ur_tape_init(&t.buffers, ctx->backend);
    urpe_status status = encoder ? prepare_encoder(&t, err) : prepare_attention(&t, err);
    if (status == URPE_OK) {
        status = time_calls(&t, json, err);
    }
    ur_runner_free(t.runner);
    ur_model_free(t.model);
    ur_dataset_clear(&t.data);
    ur_tape_free(&t.buffers);
    return status;
}

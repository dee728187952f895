/* Writes the synthetic data sets. */
#include <stdio.h>

#include "api/handles.h"
#include "base/sizes.h"
#include "base/text.h"
#include "data/synthetic.h"
#include "io/folder.h"
#include "io/output.h"

enum { MOST_SEQUENCES = 100000000 };

typedef struct generator {
    const urpe_context *ctx;
    ur_synthetic_task task;
    urpe_synthetic shape;
    int32_t *tokens, *labels;
    size_t n_written;
    double began;
} generator;

static void write_list(ur_output *output, const char *before, const int32_t *values, size_t count) {
    ur_output_print(output, before);
    for (size_t i = 0; i < count; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d%c", values[i], i + 1 < count ? ',' : ']');
        ur_output_print(output, text);
    }
}

static urpe_status write_part(generator *g, const char *path, ur_part part, size_t count,
                              urpe_error *err) {
    ur_random random = {ur_random_key(g->shape.seed, part), 0};
    ur_output output;
    urpe_status status = ur_output_open(&output, path, false, err);
    for (size_t e = 0; e < count && status == URPE_OK && !output.failure; e++) {
        ur_synthetic_draw(g->task, &random, g->shape.length, g->shape.vocabulary, g->tokens,
                          g->labels);
        write_list(&output, "{\"tokens\":[", g->tokens, g->shape.length);
        write_list(&output, ",\"labels\":[", g->labels, g->shape.length);
        ur_output_print(&output, "}\n");
        status = ur_report_rows(&g->ctx->listener, URPE_STAGE_WRITE, ++g->n_written, g->began, err);
    }
    return ur_output_close(&output, status, err);
}

static urpe_status check_shape(const generator *g, urpe_error *err) {
    const urpe_synthetic *shape = &g->shape;
    if (shape->length > UR_MAX_TOKENS || shape->vocabulary >= UR_MAX_VOCABULARY ||
        shape->count > MOST_SEQUENCES) {
        return ur_fail(
            err, URPE_ERR_ARGUMENT,
            "the limits are %d for the length, %d for the vocabulary and %d for the count",
            UR_MAX_TOKENS, UR_MAX_VOCABULARY - 1, MOST_SEQUENCES);
    }
    if (g->task == UR_EVEN_TOKEN && shape->length % 2) {
        return ur_fail(err, URPE_ERR_ARGUMENT, "even-token needs an even length, not %zu",
                       shape->length);
    }
    return URPE_OK;
}

urpe_status urpe_dataset_generate(urpe_context *ctx, const char *task, const urpe_synthetic *shape,
                                  const char *folder, char **report, urpe_error *err) {
    if (report) {
        *report = NULL;
    }
    UR_REQUIRE(ctx && task && shape && folder && *folder);
    if (ur_same_word(task, "pattern") || ur_same_word(task, "cluster")) {
        return ur_generate_graphs(ctx, ur_same_word(task, "pattern"), shape, folder, report, err);
    }
    int found = ur_word_index(task, ur_synthetic_names);
    if (found < 0) {
        return ur_fail(
            err, URPE_ERR_ARGUMENT,
            "unknown data set '%s'; choose from: position-id, even-token, pattern, cluster", task);
    }
    generator g = {ctx, found, *shape, .began = ur_now()};
    g.shape.length = shape->length ? shape->length : 128;
    g.shape.vocabulary = shape->vocabulary ? shape->vocabulary : 10;
    size_t count = shape->count ? shape->count : 3200;
    UR_TRY(check_shape(&g, err));
    static const char *const names[UR_PARTS] = {"train", "valid", "test"};
    const size_t counts[UR_PARTS] = {count, UR_MIN(ur_ceil_div(count, 10), 320),
                                     UR_MIN(2 * count, 6400)};
    g.tokens = ur_calloc(2 * g.shape.length, sizeof *g.tokens);
    if (!g.tokens) {
        return ur_fail_memory(err);
    }
    g.labels = g.tokens + g.shape.length;
    urpe_status status = URPE_OK;
    for (ur_part part = 0; part < UR_PARTS && status == URPE_OK; part++) {
        char *path = ur_format("%s/%s.jsonl", folder, names[part]);
        status = path ? ur_make_folders(path, err) : ur_fail_memory(err);
        status = status == URPE_OK ? write_part(&g, path, part, counts[part], err) : status;
        free(path);
    }
    free(g.tokens);
    UR_TRY(status);
    return ur_give_json(json_pack("{s:I, s:I, s:I, s:I, s:I}", "length", (json_int_t)g.shape.length,
                                  "vocabulary", (json_int_t)g.shape.vocabulary, names[0],
                                  (json_int_t)counts[0], names[1], (json_int_t)counts[1], names[2],
                                  (json_int_t)counts[2]),
                        report, err);
}

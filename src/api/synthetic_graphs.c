/* Writes PATTERN and CLUSTER in OGB's layout, with a label per node. */
#include <stdio.h>
#include <stdlib.h>

#include "api/handles.h"
#include "base/sizes.h"
#include "base/text.h"
#include "data/block_models.h"
#include "io/folder.h"
#include "io/output.h"

enum { NODE_COUNTS, EDGE_COUNTS, FEATURES, LABELS, EDGES, PARTS, N_FILES = PARTS + UR_PARTS };

static void write_numbers(ur_output *output, const int32_t *values, size_t count, size_t cols) {
    char text[4096];
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        /* By hand, since snprintf() would take most of the command's time. */
        size_t n_digits = 1;
        for (int32_t rest = values[i] / 10; rest; rest /= 10) {
            n_digits++;
        }
        int32_t rest = values[i];
        for (size_t d = n_digits; d-- > 0; rest /= 10) {
            text[used + d] = (char)('0' + rest % 10);
        }
        used += n_digits;
        text[used++] = (i + 1) % cols ? ',' : '\n';
        if (used + 16 > sizeof text || i + 1 == count) {
            ur_output_write(output, text, used);
            used = 0;
        }
    }
}

static urpe_status write_graphs(const urpe_context *ctx, bool pattern,
                                const size_t counts[UR_PARTS], uint64_t seed, ur_output *files,
                                urpe_error *err) {
    ur_block_graph *g = malloc(sizeof *g);
    urpe_status status = g ? URPE_OK : ur_fail_memory(err);
    double began = ur_now();
    int32_t number = 0;
    for (ur_part part = 0; part < UR_PARTS; part++) {
        ur_random random = {ur_random_key(seed, part), 0};
        for (size_t i = 0; i < counts[part] && status == URPE_OK && !files[EDGES].failure; i++) {
            if (pattern) {
                ur_pattern_draw(g, &random, ur_random_key(seed, UR_PARTS + i % UR_PATTERNS));
            } else {
                ur_cluster_draw(g, &random);
            }
            write_numbers(&files[NODE_COUNTS], &(int32_t){(int32_t)g->n_nodes}, 1, 1);
            write_numbers(&files[EDGE_COUNTS], &(int32_t){(int32_t)g->n_edges}, 1, 1);
            write_numbers(&files[FEATURES], g->features, g->n_nodes, 1);
            write_numbers(&files[LABELS], g->labels, g->n_nodes, 1);
            write_numbers(&files[EDGES], g->ends, 2 * g->n_edges, 2);
            write_numbers(&files[PARTS + part], &number, 1, 1);
            status = ur_report_rows(&ctx->listener, URPE_STAGE_WRITE, (size_t)++number, began, err);
        }
    }
    free(g);
    return status;
}

urpe_status ur_generate_graphs(const urpe_context *ctx, bool pattern, const urpe_synthetic *shape,
                               const char *folder, char **report, urpe_error *err) {
    static const char *const names[N_FILES] = {
        "raw/num-node-list", "raw/num-edge-list",  "raw/node-feat",      "raw/node-label",
        "raw/edge",          "split/random/train", "split/random/valid", "split/random/test"};
    const size_t most_graphs = 1000000;
    if (shape->length || shape->vocabulary || shape->count > most_graphs) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "graphs take no length or vocabulary, and a count of up to %zu",
                       most_graphs);
    }
    size_t count = shape->count ? shape->count : 10000;
    size_t held_out = ur_ceil_div(count, pattern ? 5 : 10);
    const size_t counts[UR_PARTS] = {count, held_out, held_out};
    ur_output files[N_FILES];
    char *paths[N_FILES] = {0};
    size_t n_open = 0;
    urpe_status status = URPE_OK;
    for (size_t f = 0; f < N_FILES && status == URPE_OK; f++) {
        paths[f] = ur_format("%s/%s.csv", folder, names[f]);
        status = paths[f] ? ur_make_folders(paths[f], err) : ur_fail_memory(err);
        if (status == URPE_OK) {
            status = ur_output_open(&files[n_open++], paths[f], false, err);
        }
    }
    if (status == URPE_OK) {
        status = write_graphs(ctx, pattern, counts, shape->seed, files, err);
    }
    for (size_t f = 0; f < n_open && status == URPE_OK; f++) {
        status = ur_output_check(&files[f], err);
    }
    for (size_t f = 0; f < N_FILES; f++) {
        status = f < n_open ? ur_output_close(&files[f], status, err) : status;
        free(paths[f]);
    }
    UR_TRY(status);
    return ur_give_json(json_pack("{s:I, s:I, s:I}", "train", (json_int_t)count, "valid",
                                  (json_int_t)held_out, "test", (json_int_t)held_out),
                        report, err);
}

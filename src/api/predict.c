/* Prediction goes a chunk at a time, so its memory does not grow with the input. */
#include <math.h>
#include <stdlib.h>

#include "api/handles.h"
#include "base/sizes.h"
#include "chem/parallel.h"
#include "io/folder.h"
#include "io/graphs.h"
#include "io/predictions.h"

typedef struct predictor {
    ur_runner *runner;
    double *values; /* those of a chunk's usable candidates, end to end */
    size_t capacity;
    double seconds; /* in the model */
} predictor;

static void free_predictor(predictor *p) {
    ur_runner_free(p->runner);
    free(p->values);
}

static urpe_status predict_chunk(predictor *p, const ur_candidate *candidates, size_t count,
                                 urpe_error *err) {
    const ur_example *items[UR_CHUNK];
    ur_examples usable = {items, 0};
    for (size_t i = 0; i < count; i++) {
        if (candidates[i].example) {
            items[usable.count++] = candidates[i].example;
        }
    }
    size_t n_values = ur_count_labels(&p->runner->model->targets, usable);
    if (!ur_reserve(&p->values, &p->capacity, n_values + 1, sizeof *p->values)) {
        return ur_fail_memory(err);
    }
    double began = ur_now();
    urpe_status status = ur_runner_predict(p->runner, usable, p->values, err);
    p->seconds += ur_now() - began;
    return status;
}

static urpe_status predict_smiles(predictor *p, const urpe_context *ctx, ur_candidate *candidates,
                                  const char *const *smiles, size_t count, double *predictions,
                                  urpe_error *err) {
    const ur_model *model = p->runner->model;
    double began = ur_now();
    for (size_t first = 0, n = 0; first < count; first += n) {
        n = UR_MIN(UR_CHUNK, count - first);
        ur_candidates_from_smiles(candidates, smiles + first, n);
        UR_TRY(ur_featurise_all(&model->schema, candidates, &n, 0, ctx->backend->n_threads, err));
        UR_TRY(predict_chunk(p, candidates, n, err));
        const double *value = p->values;
        for (size_t i = 0; i < n; i++) {
            ur_candidate *c = &candidates[i];
            for (size_t t = 0; t < model->targets.count; t++) {
                *predictions++ = c->example ? *value++ : NAN;
            }
            if (c->example) {
                ur_note_new_elements(&model->schema, c->example, &model->inputs, c->note,
                                     sizeof c->note);
            }
            if (c->note[0]) {
                ur_warn(&ctx->listener, "molecule %zu: %s", first + i, c->note);
            }
        }
        ur_candidates_clear(candidates, n);
        UR_TRY(ur_report_rows(&ctx->listener, URPE_STAGE_PREDICT, first + n, began, err));
    }
    return URPE_OK;
}

urpe_status urpe_predict_smiles(urpe_context *ctx, const urpe_model *model,
                                const char *const *smiles, size_t count, double *predictions,
                                urpe_error *err) {
    UR_REQUIRE(ctx && model && (count == 0 || (smiles && predictions)));
    if (model->model->schema.kind != UR_MOLECULES) {
        return ur_fail(err, URPE_ERR_ARGUMENT, "the model does not read molecules");
    }
    ur_candidate *candidates = ur_calloc(UR_CHUNK, sizeof *candidates);
    if (!candidates) {
        return ur_fail_memory(err);
    }
    predictor p = {0};
    urpe_status status = ur_runner_create(ctx->backend, model->model, &p.runner, err);
    if (status == URPE_OK) {
        status = predict_smiles(&p, ctx, candidates, smiles, count, predictions, err);
    }
    ur_candidates_clear(candidates, UR_CHUNK);
    free(candidates);
    free_predictor(&p);
    return status;
}

typedef struct screening {
    predictor predictor;
    ur_source source;
    ur_output output;
    size_t n_rows, n_skipped;
    double began;
} screening;

/* Takes some of the rows that have been read, from *first on, and moves that past them. */
static urpe_status screen_rows(screening *s, const ur_prediction_writer *writer, size_t *first,
                               urpe_error *err) {
    ur_row *const *rows = s->source.rows.items + *first;
    size_t n_rows = 0;
    UR_TRY(ur_source_featurise(&s->source, *first, &n_rows, err));
    UR_TRY(predict_chunk(&s->predictor, s->source.candidates, n_rows, err));
    double *values = s->predictor.values;
    for (size_t i = 0; i < n_rows; i++) {
        const ur_candidate *c = &s->source.candidates[i];
        size_t count =
            c->example ? ur_label_count(&s->source.reader->model->targets, c->example) : 0;
        for (size_t t = 1; writer->targets->task == UR_NEXT_TOKEN && t < count; t++) {
            values[0] += values[t]; /* the line's log-probability */
        }
        if (!c->example) {
            s->n_skipped++;
            UR_TRY(ur_source_reject(&s->source, rows[i], c->note, err));
        }
        UR_TRY(ur_write_row(writer, rows[i], c->example ? values : NULL, count, c->note, err));
        values += count;
    }
    *first += n_rows;
    s->n_rows += n_rows;
    return ur_report_rows(s->source.reader->listener, URPE_STAGE_PREDICT, s->n_rows, s->began, err);
}

static urpe_status screen_nodes(screening *s, const ur_prediction_writer *writer, urpe_error *err) {
    const ur_source *source = &s->source;
    ur_candidate *graph = source->candidates;
    UR_TRY(ur_one_graph(source, &graph->example, err));
    UR_TRY(predict_chunk(&s->predictor, graph, 1, err));
    if (ur_has_new_category(&source->reader->model->inputs, &source->schema, graph->example)) {
        ur_warn(source->reader->listener, "%s: a category is not in the training data",
                source->table.lines.name);
    }
    size_t n_targets = writer->targets->count;
    for (; s->n_rows < source->rows.count; s->n_rows++) {
        UR_TRY(ur_write_row(writer, source->rows.items[s->n_rows],
                            s->predictor.values + s->n_rows * n_targets, n_targets, "", err));
    }
    return URPE_OK;
}

static urpe_status screen(screening *s, const ur_reader *reader, const char *path,
                          const char *output, urpe_error *err) {
    ur_source *source = &s->source;
    UR_TRY(ur_source_open(source, reader, path, NULL, err));
    UR_TRY(ur_output_open(&s->output, output, true, err));
    ur_targets by_row = reader->model->targets;
    by_row.per_token &= !ur_rows_are_nodes(source) && by_row.task != UR_NEXT_TOKEN;
    ur_prediction_writer writer = {
        .output = &s->output,
        .table = &source->table,
        .targets = &by_row,
        .separator = output && ur_has_extension(output, "tsv") ? '\t' : ',',
        .verbatim = reader->options.verbatim,
    };
    UR_TRY(ur_write_header(&writer, err));
    if (ur_rows_are_nodes(source)) {
        return screen_nodes(s, &writer, err);
    }
    while (source->rows.count > 0) {
        for (size_t first = 0; first < source->rows.count;) {
            UR_TRY(screen_rows(s, &writer, &first, err));
        }
        ur_rows_free(&source->rows);
        UR_TRY(ur_table_read(&source->table, &source->rows, UR_CHUNK, err));
    }
    if (s->n_skipped == s->n_rows) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s: no row is usable", source->table.lines.name);
    }
    return URPE_OK;
}

urpe_status urpe_predict_file(urpe_context *ctx, const urpe_model *model, const char *path,
                              const char *output, const urpe_settings *settings, char **report,
                              urpe_error *err) {
    if (report) {
        *report = NULL;
    }
    UR_REQUIRE(ctx && model && path);
    ur_reader reader;
    UR_TRY(ur_make_reader(ctx, settings, model->model, path, &reader, err));
    screening s = {.began = ur_now()};
    char *file = NULL;
    UR_TRY(ur_test_file(path, &file, err));
    urpe_status status = ur_runner_create(ctx->backend, model->model, &s.predictor.runner, err);
    if (status == URPE_OK) {
        status = screen(&s, &reader, file, output, err);
    }
    status = ur_output_close(&s.output, status, err);
    ur_source_close(&s.source);
    free_predictor(&s.predictor);
    free(file);
    UR_TRY(status);
    return ur_give_json(json_pack("{s:I, s:I, s:I, s:f, s:f}", "rows", (json_int_t)s.n_rows,
                                  "predicted", (json_int_t)(s.n_rows - s.n_skipped), "skipped",
                                  (json_int_t)s.n_skipped, "seconds", ur_now() - s.began,
                                  "model_seconds", s.predictor.seconds),
                        report, err);
}

/* Prediction goes a chunk at a time, so its memory does not grow with the input. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/sizes.h"
#include "io/predictions.h"

typedef struct predictor {
    ur_runner *runner;
    ur_candidate *candidates;
    const ur_example **usable;
    double *values; /* [UR_CHUNK, targets] */
} predictor;

static urpe_status start(predictor *p, urpe_context *ctx, const ur_model *model, urpe_error *err) {
    *p = (predictor){0};
    p->candidates = ur_calloc(UR_CHUNK, sizeof *p->candidates);
    p->usable = ur_calloc(UR_CHUNK, sizeof(const ur_example *));
    p->values = ur_calloc(UR_CHUNK * model->targets.count, sizeof *p->values);
    if (!p->candidates || !p->usable || !p->values) {
        return ur_fail_memory(err);
    }
    return ur_runner_create(ctx->backend, model, &p->runner, err);
}

static void stop(predictor *p) {
    ur_runner_free(p->runner);
    free(p->candidates);
    free(p->usable);
    free(p->values);
}

/* Fills `values` and the notes for the first `count` candidates; NaN marks an unusable one. */
static urpe_status predict_chunk(predictor *p, size_t count, urpe_error *err) {
    const ur_model *model = p->runner->model;
    size_t width = model->targets.count;
    ur_examples usable = {p->usable, 0};
    urpe_status status =
        ur_featurise_all(p->candidates, count, 0, p->runner->backend->n_threads, err);
    for (ur_candidate *c = p->candidates; c < p->candidates + count; c++) {
        if (c->example) {
            p->usable[usable.count++] = c->example;
            ur_note_new_elements(c->example, &model->inputs, c->note, sizeof c->note);
        }
    }
    if (status == URPE_OK) {
        status = ur_runner_predict(p->runner, usable, p->values, err);
    }
    for (size_t i = count; i-- > 0;) {
        usable.count -= p->candidates[i].example != NULL;
        for (size_t t = 0; t < width; t++) {
            p->values[i * width + t] =
                p->candidates[i].example ? p->values[usable.count * width + t] : NAN;
        }
    }
    ur_candidates_clear(p->candidates, count);
    return status;
}

static urpe_status predict_smiles(predictor *p, const urpe_context *ctx, const char *const *smiles,
                                  size_t count, double *predictions, urpe_error *err) {
    size_t width = p->runner->model->targets.count;
    double began = ur_now();
    for (size_t first = 0; first < count; first += UR_CHUNK) {
        size_t n = UR_MIN(UR_CHUNK, count - first);
        ur_candidates_from_smiles(p->candidates, smiles + first, n);
        UR_TRY(predict_chunk(p, n, err));
        memcpy(predictions + first * width, p->values, n * width * sizeof *predictions);
        for (size_t i = 0; i < n; i++) {
            if (p->candidates[i].note[0]) {
                ur_warn(&ctx->listener, "molecule %zu: %s", first + i, p->candidates[i].note);
            }
        }
        UR_TRY(ur_report_rows(&ctx->listener, URPE_STAGE_PREDICT, first + n, began, err));
    }
    return URPE_OK;
}

urpe_status urpe_predict_smiles(urpe_context *ctx, const urpe_model *model,
                                const char *const *smiles, size_t count, double *predictions,
                                urpe_error *err) {
    UR_REQUIRE(ctx && model && (count == 0 || (smiles && predictions)));
    predictor p;
    urpe_status status = start(&p, ctx, model->model, err);
    if (status == URPE_OK) {
        status = predict_smiles(&p, ctx, smiles, count, predictions, err);
    }
    stop(&p);
    return status;
}

typedef struct screening {
    predictor predictor;
    ur_reader reader;
    ur_table table;
    ur_rows rows;
    size_t column;
    ur_output output;
    size_t n_rows, n_skipped;
    double began;
} screening;

static urpe_status screen_rows(screening *s, const ur_prediction_writer *writer, urpe_error *err) {
    predictor *p = &s->predictor;
    for (size_t i = 0; i < s->rows.count; i++) {
        p->candidates[i] = ur_row_candidate(s->rows.items[i], s->column);
    }
    UR_TRY(predict_chunk(p, s->rows.count, err));
    for (size_t i = 0; i < s->rows.count; i++) {
        const ur_row *row = s->rows.items[i];
        const double *values = p->values + i * writer->targets->count;
        if (isnan(values[0])) {
            s->n_skipped++;
            UR_TRY(ur_unusable_row(&s->reader, s->table.lines.name, row->line,
                                   p->candidates[i].note, err));
        }
        ur_write_row(writer, row, values, p->candidates[i].note);
    }
    s->n_rows += s->rows.count;
    UR_TRY(ur_output_check(&s->output, err));
    return ur_report_rows(s->reader.listener, URPE_STAGE_PREDICT, s->n_rows, s->began, err);
}

static urpe_status screen(screening *s, const char *path, const char *output, urpe_error *err) {
    const ur_model *model = s->predictor.runner->model;
    s->reader.known_column = model->input_name;
    UR_TRY(ur_open_molecules(&s->reader, path, UR_CHUNK, &s->table, &s->rows, &s->column, err));
    UR_TRY(ur_output_open(&s->output, output, true, err));
    ur_prediction_writer writer = {
        .output = &s->output,
        .table = &s->table,
        .targets = &model->targets,
        .separator = output && ur_has_extension(output, "tsv") ? '\t' : ',',
        .verbatim = s->reader.options.verbatim,
    };
    UR_TRY(ur_write_header(&writer, err));
    while (s->rows.count > 0) {
        UR_TRY(screen_rows(s, &writer, err));
        ur_rows_free(&s->rows);
        UR_TRY(ur_table_read(&s->table, &s->rows, UR_CHUNK, err));
    }
    if (s->n_skipped == s->n_rows) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s: no row is usable", s->table.lines.name);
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
    screening s = {.began = ur_now()};
    UR_TRY(ur_make_reader(ctx, settings, &s.reader, err));
    urpe_status status = start(&s.predictor, ctx, model->model, err);
    if (status == URPE_OK) {
        status = screen(&s, path, output, err);
    }
    status = ur_output_close(&s.output, status, err);
    ur_rows_free(&s.rows);
    ur_table_close(&s.table);
    stop(&s.predictor);
    UR_TRY(status);
    return ur_give_json(json_pack("{s:I, s:I, s:I, s:f}", "rows", (json_int_t)s.n_rows, "predicted",
                                  (json_int_t)(s.n_rows - s.n_skipped), "skipped",
                                  (json_int_t)s.n_skipped, "seconds", ur_now() - s.began),
                        report, err);
}

#include <math.h>
#include <stdlib.h>

#include "api/handles.h"
#include "chem/shim.h"
#include "train/loop.h"
#include "train/prepare.h"

typedef struct training {
    urpe_context *ctx;
    const ur_dataset *data;
    const ur_model *read_for;
    ur_split split;
    ur_model *model;
} training;

static urpe_status prepare(training *t, const urpe_settings *settings, urpe_error *err) {
    ur_config config;
    if (t->read_for != ur_settings_source(settings)) {
        return ur_fail(
            err, URPE_ERR_ARGUMENT,
            "the data was read for another model to start from; read it with the same settings");
    }
    UR_TRY(ur_settings_resolve(settings, t->data, &config, err));
    UR_TRY(ur_split_create(t->data, (uint64_t)config.seed, &t->split, err));
    return ur_prepare(t->data, &t->split, &config, t->read_for, &t->ctx->listener, &t->model, err);
}

/* In one graph, the examples are its labelled nodes, and in text its tokens. */
static json_int_t part_size(const training *t, ur_part part) {
    ur_examples examples = t->split.parts[part];
    if (!t->data->one_graph || examples.count == 0) {
        return (json_int_t)ur_part_size(&t->split, part);
    }
    size_t n_targets = t->data->targets.count;
    json_int_t count = 0;
    for (size_t i = 0; i < examples.items[0]->n_tokens; i++) {
        bool labelled = false;
        for (size_t target = 0; target < n_targets; target++) {
            labelled |= !isnan(examples.items[0]->labels[i * n_targets + target]);
        }
        count += labelled;
    }
    return count;
}

static json_t *describe_data(const training *t) {
    return json_pack("{s:{s:I, s:I, s:I}, s:I}", "examples", "train", part_size(t, UR_TRAIN),
                     "valid", part_size(t, UR_VALID), "test", part_size(t, UR_TEST), "skipped",
                     (json_int_t)t->data->n_skipped);
}

static json_t *part_scores(const training *t, ur_part part, const ur_scores *scores) {
    return ur_part_size(&t->split, part) ? ur_scores_to_json(scores, &t->model->config)
                                         : json_object();
}

/* Adds `more` to `object` and releases it. NULL, with both released, if memory ran out. */
static json_t *merged(json_t *object, json_t *more) {
    if (json_object_update_new(object, more) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}

/* The model keeps a record without timings, so that equal runs give equal files. */
static urpe_status summarise(training *t, const ur_fit_result *fit, double seconds, char **report,
                             urpe_error *err) {
    json_t *record = merged(describe_data(t),
                            json_pack("{s:I, s:i, s:i, s:s, s:o, s:o, s:s, s:s?}", "steps",
                                      (json_int_t)fit->n_steps, "epochs", fit->epochs, "best_epoch",
                                      fit->best_epoch, "metric", ur_metric_names[fit->chosen_by],
                                      "valid", part_scores(t, UR_VALID, &fit->valid), "test",
                                      part_scores(t, UR_TEST, &fit->test), "urpe", URPE_VERSION,
                                      "rdkit", ur_rdkit_version()));
    if (!(t->model->record = json_dumps(record, JSON_COMPACT))) {
        json_decref(record);
        return ur_fail_memory(err);
    }
    double busy = fit->n_steps ? fit->step_seconds : 1;
    json_t *timings = json_pack("{s:I, s:f, s:f, s:f}", "parameters",
                                (json_int_t)ur_params_total(&t->model->params), "seconds", seconds,
                                "examples_per_s", (double)fit->n_examples / busy, "tokens_per_s",
                                (double)fit->n_tokens / busy);
    if (t->data->tokens) {
        timings =
            merged(timings, json_pack("{s:i}", "vocabulary", t->model->schema.tokens.sizes[0]));
    }
    return ur_give_json(merged(timings, record), report, err);
}

static urpe_status train(training *t, const urpe_settings *settings, char **report,
                         urpe_error *err) {
    double start = ur_now();
    ur_fit_result fit;
    UR_TRY(prepare(t, settings, err));
    UR_TRY(ur_fit(t->ctx->backend, t->model, &t->split, &t->ctx->listener, &fit, err));
    if (t->split.parts[UR_TEST].count > 0) {
        ur_warn_undefined(t->ctx, t->model, &fit.test, "the test part");
    }
    return summarise(t, &fit, ur_now() - start, report, err);
}

urpe_status urpe_train(urpe_context *ctx, const urpe_dataset *data, const urpe_settings *settings,
                       urpe_model **out, char **report, urpe_error *err) {
    UR_REQUIRE(ctx && data && out);
    *out = NULL;
    training t = {.ctx = ctx, .data = &data->data, .read_for = data->read_for};
    char *text = NULL;
    urpe_status status = train(&t, settings, &text, err);
    ur_split_free(&t.split);
    if (status == URPE_OK) {
        status = ur_give_model(t.model, out, err);
    } else {
        ur_model_free(t.model);
    }
    if (report) {
        *report = status == URPE_OK ? text : NULL;
    }
    if (!report || status != URPE_OK) {
        free(text);
    }
    return status;
}

urpe_status urpe_train_dry_run(urpe_context *ctx, const urpe_dataset *data,
                               const urpe_settings *settings, char **json, urpe_error *err) {
    UR_REQUIRE(ctx && data && json);
    *json = NULL;
    training t = {.ctx = ctx, .data = &data->data, .read_for = data->read_for};
    urpe_status status = prepare(&t, settings, err);
    if (status == URPE_OK) {
        json_t *description = ur_describe_model(t.model);
        json_object_del(description, "training");
        status = ur_give_json(merged(description, describe_data(&t)), json, err);
    }
    ur_split_free(&t.split);
    ur_model_free(t.model);
    return status;
}

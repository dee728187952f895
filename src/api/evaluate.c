#include <math.h>
#include <stdlib.h>

#include "api/handles.h"
#include "io/folder.h"
#include "io/graph_set.h"
#include "train/lanes.h"

json_t *ur_scores_to_json(const ur_scores *scores, const ur_config *config) {
    json_t *map = json_object();
    for (ur_metric m = 0; m < UR_METRICS; m++) {
        double value = scores->values[m];
        if (ur_metric_is_reported(m, config) &&
            json_object_set_new(map, ur_metric_names[m],
                                isfinite(value) ? json_real(value) : json_null()) != 0) {
            json_decref(map);
            return NULL;
        }
    }
    return map;
}

void ur_warn_undefined(const urpe_context *ctx, const ur_model *model, const ur_scores *scores,
                       const char *rows) {
    for (ur_metric m = 0; m < UR_METRICS; m++) {
        if (ur_metric_suits(m, model->targets.task) && isnan(scores->values[m])) {
            ur_warn(&ctx->listener, "%s is undefined on %s, where %s", ur_metric_names[m], rows,
                    ur_metric_needs(m));
        }
    }
}

static urpe_status read_for_model(urpe_context *ctx, const ur_model *model, const char *path,
                                  const urpe_settings *settings, ur_dataset *data,
                                  urpe_error *err) {
    ur_reader reader;
    UR_TRY(ur_make_reader(ctx, settings, model, path, &reader, err));
    reader.ignore_split = ur_graph_layout_of(path) == UR_NO_GRAPHS;
    char *file = NULL;
    UR_TRY(ur_test_file(path, &file, err));
    urpe_status status = ur_read_labelled(&reader, file, UR_TEST, data, err);
    free(file);
    UR_TRY(status);
    if (data->targets.count != model->targets.count) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "%zu target columns are named, but the model has %zu", data->targets.count,
                       model->targets.count);
    }
    return URPE_OK;
}

urpe_status urpe_evaluate_file(urpe_context *ctx, const urpe_model *model, const char *path,
                               const urpe_settings *settings, char **json, urpe_error *err) {
    UR_REQUIRE(ctx && model && path && json);
    *json = NULL;
    ur_dataset data = {0};
    ur_runner *runner = NULL;
    ur_scores scores;
    urpe_status status = read_for_model(ctx, model->model, path, settings, &data, err);
    if (status == URPE_OK) {
        status = ur_runner_create(ctx->backend, model->model, &runner, err);
    }
    if (status == URPE_OK) {
        status = data.tokens ? ur_score_text(runner, data.streams[UR_TEST], UR_FOR_TESTING,
                                             &ctx->listener, &scores, err)
                             : ur_score(runner, ur_dataset_part(&data, UR_TEST), &scores, err);
    }
    if (status == URPE_OK) {
        ur_warn_undefined(ctx, model->model, &scores, path);
        status = ur_give_json(ur_scores_to_json(&scores, &model->model->config), json, err);
    }
    ur_runner_free(runner);
    ur_dataset_clear(&data);
    return status;
}

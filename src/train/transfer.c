#include "train/transfer.h"

#include <string.h>

static urpe_status check_parameters(const ur_model *a, const ur_model *b, bool may_gain_gate,
                                    urpe_error *err) {
    for (const ur_param *p = a->params.items; p < a->params.items + a->params.count; p++) {
        const ur_param *other = ur_model_param(b, p->name);
        if (other ? other->rows != p->rows || other->cols != p->cols
                  : !may_gain_gate || p->group != UR_GROUP_GATE) {
            return ur_fail(err, URPE_ERR_ARGUMENT,
                           "the settings don't fit the model to start from: they %s '%s'",
                           other ? "change the shape of" : (may_gain_gate ? "add" : "leave out"),
                           p->name);
        }
    }
    return URPE_OK;
}

static urpe_status take_over(ur_model *model, const ur_model *source, urpe_error *err) {
    UR_TRY(check_parameters(model, source, true, err));
    UR_TRY(check_parameters(source, model, false, err));
    UR_TRY(ur_model_initialise(model, (ur_examples){0}, err));
    for (ur_param_id id = 1; id <= source->params.count; id++) {
        const ur_param *p = &source->params.items[id - 1];
        memcpy(model->weights + ur_model_param(model, p->name)->offset, ur_model_values(source, id),
               ur_param_size(p) * sizeof(float));
    }
    UR_TRY(ur_names_copy(&model->vocabulary, &source->vocabulary, err));
    UR_TRY(ur_feature_columns_copy(&model->columns, &source->columns, err));
    return ur_input_statistics_copy(&model->inputs, &source->inputs, &source->schema, err);
}

urpe_status ur_model_continue(const ur_model *source, const ur_config *config, ur_model **out,
                              urpe_error *err) {
    if (config->model != source->config.model || config->task != source->config.task ||
        config->unit != source->config.unit) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "model, task and unit must stay those of the model to start from");
    }
    UR_TRY(ur_model_create(config, &source->schema, &source->targets, out, err));
    return take_over(*out, source, err);
}

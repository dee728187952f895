#include "train/prepare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "train/metrics.h"

/* The first label that is neither 0 nor 1, and its target; NaN if there is none. */
static double non_binary_label(const ur_dataset *data, size_t *target) {
    for (ur_part part = 0; part < UR_PARTS; part++) {
        ur_examples examples = ur_dataset_part(data, part);
        for (size_t e = 0; e < examples.count; e++) {
            for (*target = 0; *target < data->targets.count; ++*target) {
                double label = examples.items[e]->labels[*target];
                if (!isnan(label) && label != 0 && label != 1) {
                    return label;
                }
            }
        }
    }
    return NAN;
}

static urpe_status settle_task(const ur_dataset *data, ur_config *config, urpe_error *err) {
    size_t target = 0;
    double label = non_binary_label(data, &target);
    if (config->task == UR_TASK_AUTO) {
        config->task = isnan(label) ? UR_CLASSIFICATION : UR_REGRESSION;
    } else if (config->task == UR_CLASSIFICATION && !isnan(label)) {
        return ur_fail(err, URPE_ERR_FORMAT, "classification needs labels 0 and 1, but '%s' has %g",
                       data->targets.items[target].name, label);
    }
    if (config->metric == UR_METRIC_AUTO) {
        config->metric = config->task == UR_REGRESSION ? UR_RMSE : UR_ROC_AUC;
    }
    if (!ur_metric_suits(config->metric, config->task)) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "the metric %s does not suit %s; change the metric or the task type",
                       ur_metric_names[config->metric], ur_task_names[config->task]);
    }
    return URPE_OK;
}

static urpe_status scale_target(ur_targets *targets, size_t t, ur_examples train,
                                const ur_listener *listener, urpe_error *err) {
    ur_target *target = &targets->items[t];
    double count = 0;
    double mean = 0;
    double squares = 0;
    for (size_t e = 0; e < train.count; e++) {
        double label = train.items[e]->labels[t];
        if (!isnan(label)) {
            double step = label - mean;
            mean += step / ++count;
            squares += step * (label - mean);
        }
    }
    if (count == 0) {
        return ur_fail(err, URPE_ERR_FORMAT, "the target '%s' has no label in the training part",
                       target->name);
    }
    if (!isfinite(squares)) {
        return ur_fail(err, URPE_ERR_FORMAT, "the labels of '%s' are too large to train on",
                       target->name);
    }
    if (squares == 0) {
        ur_warn(listener, "the target '%s' is constant (%g) in the training part", target->name,
                mean);
    }
    if (targets->task == UR_REGRESSION) {
        target->mean = mean;
        target->scale = sqrt(squares / count);
    }
    return URPE_OK;
}

static int default_epochs(void) {
    return 30;
}

static urpe_status fill(ur_model *model, const ur_dataset *data, ur_examples train,
                        const ur_listener *listener, urpe_error *err) {
    model->targets.task = model->config.task;
    for (size_t t = 0; t < model->targets.count; t++) {
        UR_TRY(scale_target(&model->targets, t, train, listener, err));
    }
    if (data->input_name && !(model->input_name = strdup(data->input_name))) {
        return ur_fail_memory(err);
    }
    return ur_model_initialise(model, train, err);
}

urpe_status ur_prepare(const ur_dataset *data, const ur_split *split, const ur_config *config,
                       const ur_listener *listener, ur_model **out, urpe_error *err) {
    *out = NULL;
    ur_config settled = *config;
    UR_TRY(settle_task(data, &settled, err));
    if (split->parts[UR_TRAIN].count == 0) {
        return ur_fail(err, URPE_ERR_FORMAT, "no usable row is in the training part");
    }
    if (split->n_repeats > 0 && !data->has_split) {
        ur_warn(listener, "%zu %s an earlier input; copies stay in one part of the split",
                split->n_repeats, split->n_repeats == 1 ? "row repeats" : "rows repeat");
    }
    if (split->parts[UR_VALID].count == 0) {
        ur_warn(listener, "too few rows to set any aside for validation; the last epoch is kept");
    }
    if (settled.epochs == 0 && settled.max_seconds == 0) {
        settled.epochs = default_epochs();
    }
    UR_TRY(ur_model_create(&settled, &data->schema, &data->targets, out, err));
    urpe_status status = fill(*out, data, split->parts[UR_TRAIN], listener, err);
    if (status != URPE_OK) {
        ur_model_free(*out);
        *out = NULL;
    }
    return status;
}

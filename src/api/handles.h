/* What is behind the public handles, and helpers that the API's files share. */
#ifndef UR_API_HANDLES_H
#define UR_API_HANDLES_H

#include <jansson.h>

#include "base/listener.h"
#include "io/reader.h"
#include "train/metrics.h"
#include "urpe/urpe.h"

struct urpe_context {
    ur_backend *backend;
    ur_listener listener;
    ur_tape tape; /* for the calls that run single ops */
};

struct urpe_dataset {
    ur_dataset data;
    const ur_model *read_for; /* optional; only to be compared */
};

struct urpe_model {
    ur_model *model;
};

/* Fails with URPE_ERR_ARGUMENT unless all the pointers in the condition are there. */
#define UR_REQUIRE(condition)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return ur_fail(err, URPE_ERR_ARGUMENT, "%s needs %s", __func__, #condition);           \
        }                                                                                          \
    } while (0)

/* The preset, or the usual one for the data, with the other keys on top. Its strings
 * belong to the settings. */
urpe_status ur_settings_resolve(const urpe_settings *settings, const ur_dataset *data,
                                ur_config *out, urpe_error *err);

/* The model that training starts from, or NULL. */
const ur_model *ur_settings_source(const urpe_settings *settings);

/* `model` and `path` are optional. Without a model it reads for training. */
urpe_status ur_make_reader(const urpe_context *ctx, const urpe_settings *settings,
                           const ur_model *model, const char *path, ur_reader *out,
                           urpe_error *err);

/* Hands the value to the caller as text, if `out` is not NULL, and releases it. A NULL value means
 * that memory ran out. */
urpe_status ur_give_json(json_t *value, char **out, urpe_error *err);

/* PATTERN, or else CLUSTER, for urpe_dataset_generate(). */
urpe_status ur_generate_graphs(const urpe_context *ctx, bool pattern, const urpe_synthetic *shape,
                               const char *folder, char **report, urpe_error *err);

/* Wraps the model, or frees it on failure. */
urpe_status ur_give_model(ur_model *model, urpe_model **out, urpe_error *err);

/* ur_model_to_json() with the format version and the number of parameters. */
json_t *ur_describe_model(const ur_model *model);

/* The metrics that suit the task; null for an undefined one. */
json_t *ur_scores_to_json(const ur_scores *scores, const ur_config *config);

/* Warns about each metric that is undefined on these rows. */
void ur_warn_undefined(const urpe_context *ctx, const ur_model *model, const ur_scores *scores,
                       const char *rows);

#endif

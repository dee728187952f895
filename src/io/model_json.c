#include "io/model_json.h"

#include <stdlib.h>
#include <string.h>

#include "chem/featurise.h"

static json_t *value_to_json(const ur_config *config, const ur_key *key) {
    double value = ur_config_number(config, key);
    switch (key->type) {
    case UR_CHOICE:
        return json_string(key->choices[(int)value]);
    case UR_SWITCH:
        return json_boolean(value != 0);
    case UR_INTEGER:
        return json_integer((json_int_t)value);
    default:
        return json_real(value);
    }
}

json_t *ur_model_to_json(const ur_model *model) {
    json_t *settings = json_object();
    json_t *targets = json_array();
    int failed = 0;
    for (const ur_key *key = ur_keys; key->name; key++) {
        if (ur_key_is_stored(key)) {
            failed |= json_object_set_new(settings, key->name, value_to_json(&model->config, key));
        }
    }
    for (size_t t = 0; t < model->targets.count; t++) {
        const ur_target *target = &model->targets.items[t];
        failed |=
            json_array_append_new(targets, json_pack("{s:s, s:f, s:f}", "name", target->name,
                                                     "mean", target->mean, "scale", target->scale));
    }
    json_t *description = json_pack(
        "{s:o, s:{s:s, s:i, s:s?}, s:o, s:o?}", "settings", settings, "inputs", "kind", "molecules",
        "featuriser", UR_FEATURISER_VERSION, "column", model->input_name, "targets", targets,
        "training", model->record ? json_loads(model->record, 0, NULL) : NULL);
    if (failed) {
        json_decref(description);
        return NULL;
    }
    return description;
}

/* A key that the file lacks is younger than the file, and zero is the behaviour from before it. */
static urpe_status read_settings(json_t *settings, ur_config *config, urpe_error *err) {
    const char *name = NULL;
    const json_t *value = NULL;
    *config = (ur_config){0};
    json_object_foreach(settings, name, value) {
        const ur_key *key = NULL;
        UR_TRY(ur_key_find(name, &key, err));
        if (!ur_key_is_stored(key) || json_is_string(value) != (key->type == UR_CHOICE)) {
            return ur_fail(err, URPE_ERR_FORMAT, "the setting '%s' has the wrong type", name);
        }
        double number = json_is_true(value) ? 1 : json_number_value(value);
        UR_TRY(key->type == UR_CHOICE ? ur_config_set(config, name, json_string_value(value), err)
                                      : ur_config_set_number(config, key, number, err));
    }
    if (!config->layers || !config->width || !config->heads || config->task == UR_TASK_AUTO) {
        return ur_fail(err, URPE_ERR_FORMAT, "its settings are incomplete");
    }
    return URPE_OK;
}

static urpe_status read_targets(const json_t *list, ur_targets *targets, urpe_error *err) {
    for (size_t t = 0; t < json_array_size(list); t++) {
        const char *name = NULL;
        double mean = 0;
        double scale = 0;
        if (json_unpack(json_array_get(list, t), "{s:s, s:F, s:F}", "name", &name, "mean", &mean,
                        "scale", &scale) != 0) {
            return ur_fail(err, URPE_ERR_FORMAT, "a target's description is incomplete");
        }
        UR_TRY(ur_targets_add(targets, name, err));
        targets->items[t].mean = mean;
        targets->items[t].scale = scale;
    }
    return targets->count ? URPE_OK : ur_fail(err, URPE_ERR_FORMAT, "it has no targets");
}

static urpe_status read_schema(json_t *inputs, ur_schema *schema, urpe_error *err) {
    const char *kind = NULL;
    int featuriser = 0;
    if (json_unpack(inputs, "{s:s, s:i}", "kind", &kind, "featuriser", &featuriser) != 0 ||
        strcmp(kind, "molecules") != 0 || featuriser != UR_FEATURISER_VERSION) {
        return ur_fail(err, URPE_ERR_FORMAT,
                       "its kind of input is unknown to this version of urpe");
    }
    *schema = ur_molecule_schema;
    return URPE_OK;
}

urpe_status ur_model_from_json(json_t *description, ur_model **out, urpe_error *err) {
    json_t *inputs = json_object_get(description, "inputs");
    ur_config config;
    ur_schema schema;
    *out = NULL;
    UR_TRY(read_settings(json_object_get(description, "settings"), &config, err));
    UR_TRY(read_schema(inputs, &schema, err));
    ur_targets targets = {.task = config.task};
    urpe_status status = read_targets(json_object_get(description, "targets"), &targets, err);
    if (status == URPE_OK) {
        status = ur_model_create(&config, &schema, &targets, out, err);
    }
    ur_targets_free(&targets);
    UR_TRY(status);
    const char *column = json_string_value(json_object_get(inputs, "column"));
    const json_t *training = json_object_get(description, "training");
    if ((column && !((*out)->input_name = strdup(column))) ||
        (json_is_object(training) && !((*out)->record = json_dumps(training, JSON_COMPACT)))) {
        ur_model_free(*out);
        *out = NULL;
        return ur_fail_memory(err);
    }
    return URPE_OK;
}

urpe_status ur_check_names(const ur_dataset *data, const char *source, urpe_error *err) {
    for (size_t t = 0; t <= data->targets.count; t++) {
        const char *name = t < data->targets.count ? data->targets.items[t].name : data->input_name;
        json_t *text = json_string(name ? name : "");
        if (!text) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "%s: the column name '%s' is not UTF-8; save the file as UTF-8", source,
                           name);
        }
        json_decref(text);
    }
    return URPE_OK;
}

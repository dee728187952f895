#include "io/model_json.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "chem/featurise.h"
#include "io/features_json.h"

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

static json_t *names_to_json(const ur_names *names) {
    json_t *list = json_array();
    for (size_t i = 0; i < names->count; i++) {
        if (json_array_append_new(list, json_string(names->items[i])) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static json_t *inputs_to_json(const ur_model *model) {
    const char *kind = ur_input_names[model->schema.kind];
    if (model->schema.kind == UR_SEQUENCES || model->schema.kind == UR_RUNNING_TEXT) {
        return json_pack("{s:s, s:s?, s:i, s:o}", "kind", kind, "column", model->input_name,
                         "vocabulary", model->schema.tokens.sizes[0], "words",
                         names_to_json(&model->vocabulary));
    }
    json_t *inputs = json_pack("{s:s, s:s?, s:i}", "kind", kind, "column", model->input_name,
                               "featuriser", UR_FEATURISER_VERSION);
    if (model->schema.has_edges &&
        json_object_update_new(inputs, ur_features_to_json(model)) != 0) {
        json_decref(inputs);
        return NULL;
    }
    return inputs;
}

static json_t *target_to_json(const ur_targets *targets, const ur_target *target) {
    if (targets->task == UR_MULTICLASS) {
        return json_pack("{s:s, s:b, s:I, s:o}", "name", target->name, "per_token",
                         targets->per_token, "classes", (json_int_t)targets->n_classes, "words",
                         names_to_json(&targets->class_names));
    }
    return json_pack("{s:s, s:b, s:f, s:f}", "name", target->name, "per_token", targets->per_token,
                     "mean", target->mean, "scale", target->scale);
}

json_t *ur_model_to_json(const ur_model *model) {
    json_t *settings = json_object();
    json_t *targets = json_array();
    int failed = 0;
    for (const ur_key *key = ur_keys; key->name; key++) {
        if (ur_key_is_stored(key, &model->config)) {
            failed |= json_object_set_new(settings, key->name, value_to_json(&model->config, key));
        }
    }
    for (size_t t = 0; t < model->targets.count; t++) {
        failed |= json_array_append_new(targets,
                                        target_to_json(&model->targets, &model->targets.items[t]));
    }
    json_t *description = json_pack("{s:o, s:o, s:o, s:o?}", "settings", settings, "inputs",
                                    inputs_to_json(model), "targets", targets, "training",
                                    model->record ? json_loads(model->record, 0, NULL) : NULL);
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
        if (!ur_key_is_stored(key, config) || json_is_string(value) != (key->type == UR_CHOICE)) {
            return ur_fail(err, URPE_ERR_FORMAT, "the setting '%s' has the wrong type", name);
        }
        double number = json_is_true(value) ? 1 : json_number_value(value);
        UR_TRY(key->type == UR_CHOICE ? ur_config_set(config, name, json_string_value(value), err)
                                      : ur_config_set_number(config, key, number, err));
    }
    if (!config->layers || !config->width || !config->heads || config->task == UR_TASK_AUTO ||
        (config->model == UR_FAMILY_ENCODER && !config->length) ||
        (config->model == UR_FAMILY_TRANSFORMER_XL && (!config->length || !config->window))) {
        return ur_fail(err, URPE_ERR_FORMAT, "its settings are incomplete");
    }
    return URPE_OK;
}

/* The list is empty, or has a word for each of `count` numbers. */
static urpe_status read_names(const json_t *list, size_t count, ur_names *names, urpe_error *err) {
    for (size_t i = 0; json_array_size(list) > 0 && i < count; i++) {
        const char *word = json_string_value(json_array_get(list, i));
        if (!word) {
            return ur_fail(err, URPE_ERR_FORMAT, "a list of words is incomplete");
        }
        UR_TRY(ur_names_add(names, word, err));
    }
    return URPE_OK;
}

static urpe_status read_targets(const json_t *list, ur_targets *targets, urpe_error *err) {
    for (size_t t = 0; t < json_array_size(list); t++) {
        const char *name = NULL;
        double mean = 0;
        double scale = 1;
        int per_token = 0;
        int n_classes = 0;
        json_t *words = NULL;
        if (json_unpack(json_array_get(list, t), "{s:s, s:b, s?F, s?F, s?i, s?o}", "name", &name,
                        "per_token", &per_token, "mean", &mean, "scale", &scale, "classes",
                        &n_classes, "words", &words) != 0 ||
            n_classes > UR_MAX_VOCABULARY || n_classes < 0 ||
            (targets->task == UR_MULTICLASS) != (n_classes > 0) ||
            (t > 0 && (per_token != targets->per_token || n_classes))) {
            return ur_fail(err, URPE_ERR_FORMAT, "a target's description is incomplete");
        }
        UR_TRY(ur_targets_add(targets, name, err));
        targets->items[t].mean = mean;
        targets->items[t].scale = scale;
        targets->per_token = per_token;
        targets->n_classes = (size_t)n_classes;
        UR_TRY(read_names(words, targets->n_classes, &targets->class_names, err));
    }
    return targets->count ? URPE_OK : ur_fail(err, URPE_ERR_FORMAT, "it has no targets");
}

static urpe_status read_schema(const json_t *inputs, ur_recipe recipe, ur_schema *schema,
                               urpe_error *err) {
    const char *name = json_string_value(json_object_get(inputs, "kind"));
    int kind = name ? ur_word_index(name, ur_input_names) : -1;
    json_int_t featuriser = json_integer_value(json_object_get(inputs, "featuriser"));
    json_int_t vocabulary = json_integer_value(json_object_get(inputs, "vocabulary"));
    if (kind == UR_MOLECULES && featuriser == UR_FEATURISER_VERSION) {
        *schema = ur_molecule_schema(recipe);
    } else if (kind == UR_GRAPHS && featuriser == UR_FEATURISER_VERSION) {
        UR_TRY(ur_graph_schema_from_json(inputs, recipe, schema, err));
    } else if (kind == UR_SEQUENCES && vocabulary > 0 && vocabulary <= UR_MAX_VOCABULARY) {
        *schema = ur_sequence_schema((size_t)vocabulary);
    } else if (kind == UR_RUNNING_TEXT && vocabulary > 0 && vocabulary <= UR_MAX_VOCABULARY) {
        *schema = ur_text_schema((size_t)vocabulary);
    } else {
        return ur_fail(err, URPE_ERR_FORMAT, "its kind of input is unknown");
    }
    return ur_field_sizes_from_json(inputs, schema, err);
}

static urpe_status read_texts(const json_t *description, ur_model *model, urpe_error *err) {
    const json_t *inputs = json_object_get(description, "inputs");
    const char *column = json_string_value(json_object_get(inputs, "column"));
    const json_t *training = json_object_get(description, "training");
    if ((column && !(model->input_name = strdup(column))) ||
        (json_is_object(training) && !(model->record = json_dumps(training, JSON_COMPACT)))) {
        return ur_fail_memory(err);
    }
    UR_TRY(ur_features_from_json(inputs, model, err));
    size_t size = (size_t)model->schema.tokens.sizes[0];
    UR_TRY(read_names(json_object_get(inputs, "words"), size, &model->vocabulary, err));
    if (model->schema.kind == UR_RUNNING_TEXT &&
        (size != (model->config.unit == UR_BYTES ? 256 : model->vocabulary.count) ||
         !model->targets.per_token || model->targets.count != 1)) {
        return ur_fail(err, URPE_ERR_FORMAT, "its vocabulary or its target is incomplete");
    }
    return URPE_OK;
}

urpe_status ur_model_from_json(json_t *description, ur_model **out, urpe_error *err) {
    ur_config config;
    ur_schema schema;
    *out = NULL;
    UR_TRY(read_settings(json_object_get(description, "settings"), &config, err));
    UR_TRY(read_schema(json_object_get(description, "inputs"), ur_config_recipe(&config), &schema,
                       err));
    ur_targets targets = {.task = config.task};
    urpe_status status = read_targets(json_object_get(description, "targets"), &targets, err);
    if (status == URPE_OK) {
        status = ur_model_create(&config, &schema, &targets, out, err);
    }
    ur_targets_free(&targets);
    if (status == URPE_OK && (status = read_texts(description, *out, err)) != URPE_OK) {
        ur_model_free(*out);
        *out = NULL;
    }
    return status;
}

urpe_status ur_check_names(const ur_dataset *data, const char *source, urpe_error *err) {
    size_t n_targets = data->targets.count;
    for (size_t t = 0; t <= n_targets + data->columns.count; t++) {
        const char *name = t < n_targets ? data->targets.items[t].name : data->input_name;
        name = t > n_targets ? data->columns.items[t - n_targets - 1].name : name;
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

#include "io/features_json.h"

#include "base/sizes.h"
#include "base/text.h"

static const char *const element_names[UR_ELEMENTS] = {"nodes", "edges"};

static json_t *element_to_json(const ur_model *model, ur_element el) {
    const ur_fields *fields = ur_features_of(&model->schema, NULL, el).fields;
    const int32_t *code = model->inputs.codes[el];
    json_t *categories = json_array();
    json_t *columns = json_array();
    int failed = 0;
    for (size_t f = 0; fields->coded && f < fields->count; f++) {
        json_t *values = json_array();
        for (int32_t i = 0; i < fields->sizes[f]; i++) {
            failed |= json_array_append_new(values, json_integer(*code++));
        }
        failed |= json_array_append_new(categories, values);
    }
    for (size_t i = 0; i < model->columns.count; i++) {
        const ur_feature_column *c = &model->columns.items[i];
        if (c->element == el) {
            failed |= json_array_append_new(columns, json_pack("{s:s, s:s, s:i}", "name", c->name,
                                                               "use", ur_column_use_names[c->use],
                                                               "width", (int)c->width));
        }
    }
    json_t *element =
        json_pack("{s:o, s:i, s:o}", "categories", categories, "reals",
                  (int)ur_schema_features(&model->schema, el).n_reals, "columns", columns);
    if (failed) {
        json_decref(element);
        return NULL;
    }
    return element;
}

json_t *ur_features_to_json(const ur_model *model) {
    return json_pack("{s:o, s:o}", element_names[UR_NODES], element_to_json(model, UR_NODES),
                     element_names[UR_EDGES], element_to_json(model, UR_EDGES));
}

static json_t *member(const json_t *inputs, ur_element el, const char *key) {
    return json_object_get(json_object_get(inputs, element_names[el]), key);
}

static urpe_status incomplete(urpe_error *err) {
    return ur_fail(err, URPE_ERR_FORMAT, "the description of its features is incomplete");
}

urpe_status ur_graph_schema_from_json(const json_t *inputs, ur_recipe recipe, ur_schema *schema,
                                      urpe_error *err) {
    ur_feature_counts counts[UR_ELEMENTS];
    for (ur_element el = 0; el < UR_ELEMENTS; el++) {
        counts[el].n_fields = json_array_size(member(inputs, el, "categories"));
        counts[el].n_reals = (size_t)json_integer_value(member(inputs, el, "reals"));
        if (counts[el].n_fields > UR_MAX_FIELDS || counts[el].n_reals > UR_MAX_REALS) {
            return incomplete(err);
        }
    }
    *schema = ur_graph_schema(counts, recipe);
    return URPE_OK;
}

urpe_status ur_field_sizes_from_json(const json_t *inputs, ur_schema *schema, urpe_error *err) {
    for (ur_element el = 0; el < UR_ELEMENTS; el++) {
        ur_fields *fields = el == UR_NODES ? &schema->tokens : &schema->edges;
        for (size_t f = 0; fields->coded && f < fields->count; f++) {
            size_t size = json_array_size(json_array_get(member(inputs, el, "categories"), f));
            if (size == 0 || size > UR_MAX_VOCABULARY) {
                return incomplete(err);
            }
            fields->sizes[f] = (int32_t)size;
        }
    }
    return URPE_OK;
}

static urpe_status read_columns(const json_t *list, ur_element el, ur_model *model,
                                urpe_error *err) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        char *name = NULL;
        const char *use = NULL;
        int width = 0;
        if (json_unpack(json_array_get(list, i), "{s:s, s:s, s:i}", "name", &name, "use", &use,
                        "width", &width) != 0) {
            return incomplete(err);
        }
        int found = ur_word_index(use, ur_column_use_names);
        if (found < 0 || width < 0 || (found == UR_AS_CATEGORY) != (width == 0)) {
            return incomplete(err);
        }
        UR_TRY(ur_feature_columns_add(&model->columns,
                                      (ur_feature_column){name, el, found, (size_t)width}, err));
    }
    return URPE_OK;
}

urpe_status ur_features_from_json(const json_t *inputs, ur_model *model, urpe_error *err) {
    for (ur_element el = 0; el < UR_ELEMENTS; el++) {
        const ur_fields *fields = ur_features_of(&model->schema, NULL, el).fields;
        int32_t *code = model->inputs.codes[el] =
            ur_calloc(fields->coded ? ur_field_start(fields, fields->count) : 0, sizeof *code);
        if (!code) {
            return ur_fail_memory(err);
        }
        for (size_t f = 0; fields->coded && f < fields->count; f++) {
            const json_t *values = json_array_get(member(inputs, el, "categories"), f);
            for (size_t i = 0; i < (size_t)fields->sizes[f]; i++) {
                *code++ = (int32_t)json_integer_value(json_array_get(values, i));
            }
        }
        UR_TRY(read_columns(member(inputs, el, "columns"), el, model, err));
    }
    return URPE_OK;
}

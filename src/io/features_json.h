/* The part of a model's description that says what its nodes and edges have: for each of "nodes"
 * and "edges", the values of every coded field, the number of reals, and the columns they came
 * from. */
#ifndef UR_IO_FEATURES_JSON_H
#define UR_IO_FEATURES_JSON_H

#include <jansson.h>

#include "models/model.h"

/* NULL if memory runs out. */
json_t *ur_features_to_json(const ur_model *model);

/* The three steps back, in their order. The first is for graphs; the others suit any input. */
urpe_status ur_graph_schema_from_json(const json_t *inputs, ur_recipe recipe, ur_schema *schema,
                                      urpe_error *err);
urpe_status ur_field_sizes_from_json(const json_t *inputs, ur_schema *schema, urpe_error *err);
urpe_status ur_features_from_json(const json_t *inputs, ur_model *model, urpe_error *err);

#endif

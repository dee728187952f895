/* The default graph model: dense URPE attention whose B and C are looked up by a pair's distance,
 * bond type and shared ring. docs/molecules.md describes it. */
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "data/graph.h"
#include "models/blocks.h"

/* Sums are divided by the atoms of a typical drug, to keep them near 1. */
static const float typical_size = 20;

typedef struct graph_layout {
    ur_param_id embedding, bias, gate;
    ur_affine reals, norm, hidden, output;
    ur_layer layers[];
} graph_layout;

static size_t layout_size(const ur_config *config) {
    return sizeof(graph_layout) + (size_t)config->layers * sizeof(ur_layer);
}

static void declare(ur_model *model) {
    graph_layout *m = model->layout;
    ur_params *params = &model->params;
    const ur_schema *schema = &model->schema;
    size_t width = (size_t)model->config.width;
    size_t n_heads = (size_t)model->config.heads;
    size_t token_rows = ur_field_start(&schema->tokens, schema->tokens.count);
    size_t pair_rows = ur_field_start(&schema->pairs, schema->pairs.count);
    m->embedding = ur_params_add(params, UR_GROUP_PLAIN, token_rows, width, (ur_start){.std = 0.6F},
                                 "embedding");
    m->reals = ur_declare_linear(model, UR_GROUP_PLAIN, schema->n_reals, width, "", "reals");
    /* The real features are many and alike; at the usual size they would drown the embeddings. */
    params->items[m->reals.weight - 1].start.bound *= 0.2F;
    m->bias = ur_params_add(params, UR_GROUP_TABLE, pair_rows, n_heads, (ur_start){0}, "bias");
    if (model->config.urpe) {
        m->gate = ur_params_add(params, UR_GROUP_TABLE, pair_rows, n_heads, (ur_start){0}, "gate");
    }
    for (int l = 0; l < model->config.layers; l++) {
        m->layers[l] = ur_declare_layer(model, l);
    }
    m->norm = ur_declare_norm(model, "", "norm");
    m->hidden = ur_declare_linear(model, UR_GROUP_PLAIN, width, width, "head.", "hidden");
    m->output = ur_declare_linear(model, UR_GROUP_PLAIN, width, ur_output_count(&model->targets),
                                  "head.", "output");
}

static void initialise(ur_model *model) {
    const graph_layout *m = model->layout;
    size_t width = (size_t)model->config.width;
    size_t n_heads = (size_t)model->config.heads;

    /* No gradient will reach a category that training lacks; as zeros it adds no noise. */
    const ur_fields *fields = &model->schema.tokens;
    for (size_t row = 0; row < ur_field_start(fields, fields->count); row++) {
        if (model->inputs.counts[row] == 0) {
            memset(ur_model_values(model, m->embedding) + row * width, 0, width * sizeof(float));
        }
    }

    /* B starts local: -slope * distance, with slopes from 8 down to 1/2 over the heads. An atom
     * counts as its own neighbour. C starts at 1, all of it in the distance rows. */
    for (size_t row = 0; row < UR_DISTANCE_CLASSES; row++) {
        float hops = row == 0 || row >= UR_FIRST_EDGE_CLASS ? 1.0F : (float)row;
        for (size_t h = 0; h < n_heads; h++) {
            float slope = exp2f(3 - 4 * (float)h / (float)UR_MAX(n_heads - 1, 1));
            ur_model_values(model, m->bias)[row * n_heads + h] = -slope * hops;
            if (m->gate) {
                ur_model_values(model, m->gate)[row * n_heads + h] = 1;
            }
        }
    }
}

typedef struct pair_tables {
    ur_tensor *bias, *gate;
} pair_tables;

static ur_tensor *attend(const ur_pass *pass, void *state, int layer, ur_tensor *qkv) {
    (void)layer;
    const pair_tables *tables = state;
    return ur_pair_attention(pass->tape, qkv, tables->bias, tables->gate, &pass->segments,
                             ur_token_dropout(pass, pass->model->config.attention_dropout));
}

static ur_tensor *look_up_pairs(const ur_pass *pass, ur_param_id table) {
    return ur_embed(pass->tape, ur_tape_param(pass->tape, table), pass->pairs, pass->n_pairs,
                    pass->model->schema.pairs.count);
}

static ur_tensor *encode(const ur_pass *pass) {
    const ur_model *model = pass->model;
    const graph_layout *m = model->layout;
    ur_tape *tape = pass->tape;

    ur_tensor *x = ur_embed(tape, ur_tape_param(pass->tape, m->embedding), pass->categories,
                            pass->n_tokens, model->schema.tokens.count);
    ur_tensor *reals = ur_tape_leaf(tape, pass->reals, NULL, pass->n_tokens, model->schema.n_reals);
    x = ur_apply_linear(pass, m->reals, reals, (ur_finish){.residual = x});

    pair_tables tables;
    tables.bias = look_up_pairs(pass, m->bias);
    tables.gate = look_up_pairs(pass, m->gate);
    x = ur_apply_layers(pass, m->layers, (ur_attender){attend, &tables}, x);

    return ur_apply_norm(pass, m->norm, x);
}

static ur_tensor *read_out(const ur_pass *pass, ur_tensor *x) {
    const ur_model *model = pass->model;
    const graph_layout *m = model->layout;
    ur_tape *tape = pass->tape;
    bool mean = model->config.pooling == UR_POOL_MEAN;
    x = ur_pool(tape, x, &pass->segments, mean, mean ? 1 : 1 / typical_size);
    x = ur_apply_linear(pass, m->hidden, x, (ur_finish){.activation = UR_GELU});
    return ur_apply_linear(pass, m->output, x, (ur_finish){0});
}

const ur_family ur_graph_family = {
    .reads = UR_MOLECULES,
    .layout_size = layout_size,
    .declare = declare,
    .initialise = initialise,
    .encode = encode,
    .read_out = read_out,
};

#include <string.h>

#include "base/sizes.h"
#include "golden/golden.h"

static void match_all(const ur_model *model, const float *grad) {
    static const char *const layer_names[][2] = {{"qkv", "self_attention.linear_q"},
                                                 {"qkv", "self_attention.linear_k"},
                                                 {"qkv", "self_attention.linear_v"},
                                                 {"out", "self_attention.output_layer"},
                                                 {"attention_norm", "self_attention_norm"},
                                                 {"up", "ffn.layer1"},
                                                 {"down", "ffn.layer2"},
                                                 {"feed_forward_norm", "ffn_norm"}};
    static const char *const tables[] = {"atom_encoder.weight", "in_degree_encoder.weight",
                                         "out_degree_encoder.weight", "graph_token.weight"};
    matching m = {model, .grad = grad};
    for (size_t i = 0; i < UR_COUNT(tables); i++) {
        match_at(&m, "embedding", m.n_values, tables[i]);
    }
    match(&m, "edges.embedding", 0, "edge_encoder.weight");
    m.order = TURNED;
    match(&m, "hops", 0, "edge_dis_encoder.weight");
    match(&m, "bias", 0, "spatial_pos_encoder.weight");
    match(&m, "bias", (size_t)model->config.distances, "graph_token_virtual_distance.weight");
    match_affine(&m, "norm", 0, "final_ln");
    match_affine(&m, "head.output", 0, "downstream_out_proj");
    for (int l = 0; l < model->config.layers; l++) {
        for (size_t i = 0; i < UR_COUNT(layer_names); i++) {
            match_affine(&m, named("layers.%d.%s", l, layer_names[i][0]), i < 3 ? i : 0,
                         named("layers.%d.%s", l, layer_names[i][1]));
        }
    }
    CHECK(m.n_values + ur_param_size(ur_model_param(model, "gate")) ==
          ur_params_total(&model->params));
}

/* The official states are padded with zeros to the largest graph. */
static void compare_states(ur_backend *be, const model_case *c) {
    ur_examples graphs = ur_dataset_part(&c->data, UR_TRAIN);
    size_t width = (size_t)c->model->config.width;
    size_t room = golden_size("output.hidden", 2) * width;
    for (int l = 0, n_layers = c->model->config.layers; l <= n_layers; l++) {
        c->model->config.layers = l;
        float *padded = test_alloc(graphs.count * room, sizeof *padded);
        const float *states = encoder_states(be, c->model, graphs);
        for (size_t g = 0; g < graphs.count; g++) {
            size_t count = (graphs.items[g]->n_tokens + 1) * width;
            memcpy(padded + g * room, states, count * sizeof *states);
            states += count;
        }
        golden_compare_slice("output.hidden", (size_t)l, padded);
    }
}

void device_test(ur_backend *be) {
    golden_open("graphormer");
    size_t n_heads = golden_size("output.attn_bias", 1);
    const char *settings = named(
        "dropout=0 attention_dropout=0 layers=%zu width=%zu heads=%zu feed_forward=%zu "
        "type_rows=%zu distances=%zu hops=%zu hop_rows=%zu",
        golden_size("output.hidden", 0) - 1, golden_size("output.hidden", 3), n_heads,
        golden_size("weight.layers.0.ffn.layer1.weight", 0),
        golden_size("weight.atom_encoder.weight", 0),
        golden_size("weight.spatial_pos_encoder.weight", 0), golden_size("output.edge_input", 3),
        golden_size("weight.edge_dis_encoder.weight", 0) / (n_heads * n_heads));
    ur_config config = make_config("graphormer-zinc", settings);
    size_t rows = (size_t)config.type_rows;
    model_case c =
        make_case(golden_graphs(ur_config_recipe(&config), "input.atom_type", rows - 2, rows - 3),
                  "graphormer-zinc", settings);
    match_all(c.model, NULL);
    compare_states(be, &c);
    golden_compare_outputs(be, &c, false, "output.prediction");
    match_all(c.model, golden_gradient(be, &c, UR_LOSS_ABSOLUTE));
    free_case(&c);
    golden_close();
}

#include "golden/sparse.h"

static void match_update(matching *m, int l, const char *stream, const char *mark) {
    const char *ours = named("layers.%d.%s", l, stream);
    const char *norm = m->model->config.norm == UR_BATCH_NORM ? "batch" : "layer";
    m->order = COLUMNS_BY_HEAD;
    match_affine(m, named("%s.out", ours), 0, named("layers.%d.O%s", l, mark));
    for (int i = 1; i <= 2; i++) {
        match_affine(m, named("%s.%s", ours, i == 1 ? "up" : "down"), 0,
                     named("layers.%d.FFN%s_layer%d", l, mark, i));
        match_affine(m, named("%s.%s_norm", ours, i == 1 ? "attention" : "feed_forward"), 0,
                     named("layers.%d.%s_norm%d%s", l, norm, i, mark));
    }
}

void match_sparse(const ur_model *model, const float *grad) {
    static const char *const head[] = {"first", "second", "output"};
    bool has_edges = model->schema.edges.count > 0;
    matching m = {model, .grad = grad};
    match(&m, "embedding", 0, "embedding_h.weight");
    match_affine(&m, "eigenvectors", 0, "embedding_lap_pos_enc");
    if (has_edges) {
        match(&m, "edges.embedding", 0, "embedding_e.weight");
    }
    for (int i = 0; i < 3; i++) {
        match_affine(&m, named("head.%s", head[i]), 0, named("MLP_layer.FC_layers.%d", i));
    }
    for (int l = 0; l < model->config.layers; l++) {
        for (size_t i = 0; i < 3; i++) {
            m.order = ROWS_BY_HEAD;
            match(&m, named("layers.%d.qkv.weight", l), i,
                  named("layers.%d.attention.%c.weight", l, "QKV"[i]));
        }
        match_update(&m, l, "nodes", has_edges ? "_h" : "");
        if (has_edges) {
            m.order = ROWS_BY_HEAD;
            match(&m, named("layers.%d.edge.weight", l), 0,
                  named("layers.%d.attention.proj_e.weight", l));
            match_update(&m, l, "edges", "_e");
        }
    }
    CHECK(m.n_values == ur_params_total(&model->params));
}

model_case golden_sparse_model(const char *preset, const char *more_settings, bool has_edges) {
    size_t n_types = golden_size("weight.embedding_h.weight", 0);
    const char *settings =
        named("sign_flips=false layers=%zu width=%zu heads=%zu eigenvectors=%zu type_rows=%zu %s",
              golden_size("output.h", 0), golden_size("output.h", 2), golden_setting("n_heads"),
              golden_size("input.lap_pos_enc", 1), n_types, more_settings);
    ur_config config = make_config(preset, settings);
    ur_dataset data =
        golden_graphs(ur_config_recipe(&config), has_edges ? "input.atom_type" : "input.node_type",
                      n_types, has_edges ? golden_size("weight.embedding_e.weight", 0) : 0);
    model_case c = make_case(data, preset, settings);
    match_sparse(c.model, NULL);
    return c;
}

void compare_sparse_states(ur_backend *be, const model_case *c) {
    ur_tape tape;
    ur_tape_init(&tape, be);
    for (int l = 1, n_layers = c->model->config.layers; l <= n_layers; l++) {
        ur_pass pass;
        c->model->config.layers = l;
        ur_tape_begin(&tape, true);
        CHECK(ur_pass_begin(&pass, c->model, &tape, c->model->weights, NULL,
                            ur_dataset_part(&c->data, UR_TRAIN), 0));
        golden_compare_slice("output.h", (size_t)l - 1, c->model->family->encode(&pass)->data);
    }
    ur_tape_free(&tape);
}

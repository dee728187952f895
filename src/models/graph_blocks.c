#include "models/graph_blocks.h"

#include <string.h>

void ur_clear_unseen_rows(ur_model *model, ur_param_id table, const size_t *starts) {
    const ur_fields *fields = &model->schema.tokens;
    size_t width = (size_t)model->config.width;
    for (size_t f = 0; f < fields->count; f++) {
        size_t start = ur_field_start(fields, f);
        float *rows = ur_model_values(model, table) + (starts ? starts[f] : start) * width;
        for (size_t row = 0; row < (size_t)fields->sizes[f]; row++) {
            if (model->inputs.counts[start + row] == 0) {
                memset(rows + row * width, 0, width * sizeof(float));
            }
        }
    }
}

bool ur_edge_pass_begin(ur_edge_pass *edges, const ur_pass *pass, bool complete) {
    const ur_schema *schema = &pass->model->schema;
    ur_tape *tape = pass->tape;
    ur_edge_batch b;
    if (!ur_batch_edges(&b, pass->examples, schema, &pass->model->inputs, complete, &tape->host)) {
        tape->failed = true;
        return false;
    }
    size_t n = b.n_edges;
    *edges = (ur_edge_pass){.batch = b};
    edges->adjacency =
        (ur_adjacency){.n_edges = n, .nodes = {pass->n_tokens, .longest = b.most_edges}};
    edges->adjacency.nodes.offsets =
        ur_tape_upload(tape, b.offsets, pass->n_tokens + 1, sizeof(int64_t));
    edges->adjacency.sources = ur_tape_upload(tape, b.sources, n, sizeof(int32_t));
    edges->adjacency.reverses = ur_tape_upload(tape, b.reverses, n, sizeof(int32_t));
    edges->examples.count = pass->examples.count;
    edges->examples.offsets =
        ur_tape_upload(tape, b.example_offsets, pass->examples.count + 1, sizeof(int64_t));
    edges->categories =
        ur_tape_upload(tape, b.categories, n * schema->edges.count, sizeof(int32_t));
    if (schema->n_edge_reals) {
        const float *reals = ur_tape_upload(tape, b.reals, n * schema->n_edge_reals, sizeof(float));
        edges->reals = ur_tape_leaf(tape, reals, NULL, n, schema->n_edge_reals);
    }
    return !tape->failed;
}

ur_embedding ur_declare_embedding(ur_model *model, ur_group group, size_t rows, size_t n_reals,
                                  size_t width, float std, const char *name) {
    ur_embedding embedding = {0};
    if (rows) {
        embedding.table = ur_params_add(&model->params, group, rows, width, (ur_start){.std = std},
                                        "%sembedding", name);
    }
    if (n_reals) {
        /* Many reals are mostly rare flags, and a random sum of those is noise that is never
         * unlearned. Muon learns them better too: AdamW gives a flag seen once its full weight. */
        group = group == UR_GROUP_PLAIN && n_reals >= UR_MANY_REALS ? UR_GROUP_MATRIX : group;
        ur_start start = {.std = std / (float)n_reals};
        embedding.reals =
            ur_params_add(&model->params, group, width, n_reals, start, "%sreals.weight", name);
    }
    return embedding;
}

ur_tensor *ur_apply_embedding(ur_tape *tape, ur_embedding embedding, const int32_t *categories,
                              size_t rows, size_t n_fields, ur_tensor *reals) {
    ur_tensor *x = ur_embed(tape, ur_tape_param(tape, embedding.table), categories, rows, n_fields);
    if (!embedding.reals) {
        return x;
    }
    return ur_linear(tape, reals, ur_tape_param(tape, embedding.reals), NULL,
                     (ur_finish){.residual = x});
}

ur_tensor *ur_attend_pairs(const ur_pass *pass, void *tables, int layer, ur_tensor *qkv) {
    (void)layer;
    const ur_pair_tables *t = tables;
    return ur_pair_attention(pass->tape, qkv, t->bias, t->gate, &pass->segments,
                             ur_token_dropout(pass, pass->model->config.attention_dropout));
}

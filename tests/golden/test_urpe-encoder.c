#include "base/sizes.h"
#include "golden/golden.h"

#define BODY "encoder.sentence_encoder."

static void match_all(const ur_model *model, const float *grad) {
    static const char *const layer_names[][2] = {{"qkv", "self_attn.q_proj"},
                                                 {"qkv", "self_attn.k_proj"},
                                                 {"qkv", "self_attn.v_proj"},
                                                 {"out", "self_attn.out_proj"},
                                                 {"attention_norm", "self_attn_layer_norm"},
                                                 {"up", "fc1"},
                                                 {"down", "fc2"},
                                                 {"feed_forward_norm", "final_layer_norm"}};
    matching m = {model, .grad = grad};
    match(&m, "embedding", 0, BODY "embed_tokens.weight");
    match(&m, "bias", 0, BODY "rp_bias.weight");
    match(&m, "gate", 0, BODY "ur_rp_bias.weight");
    match(&m, "head.output.bias", 0, "encoder.lm_head.bias");
    match_affine(&m, "norm", 0, BODY "emb_layer_norm");
    match_affine(&m, "head.hidden", 0, "encoder.lm_head.dense");
    match_affine(&m, "head.norm", 0, "encoder.lm_head.layer_norm");
    for (int l = 0; l < model->config.layers; l++) {
        for (size_t i = 0; i < UR_COUNT(layer_names); i++) {
            match_affine(&m, named("layers.%d.%s", l, layer_names[i][0]), i < 3 ? i : 0,
                         named(BODY "layers.%d.%s", l, layer_names[i][1]));
        }
    }
    CHECK(m.n_values == ur_params_total(&model->params));
}

static model_case make_model(void) {
    size_t batch = golden_size("input.tokens", 0);
    size_t n = golden_size("input.tokens", 1);
    ur_dataset data = position_sequences(batch, n, n, golden_size("output.logits", 2), 0);
    const int32_t *tokens = golden_integers("input.tokens");
    const int32_t *targets = golden_integers("input.targets");
    for (size_t i = 0; i < batch * n; i++) {
        data.parts[UR_TRAIN].items[i / n]->categories[i % n] = tokens[i];
        data.parts[UR_TRAIN].items[i / n]->labels[i % n] = targets[i];
    }
    const char *table = "weight." BODY "rp_bias.weight";
    return make_case(data, "encoder-paper",
                     named("tie=true layers=%zu width=%zu heads=%zu feed_forward=%zu length=%zu",
                           golden_size("output.hidden", 0) - 1, golden_size("output.hidden", 3),
                           golden_size(table, 1),
                           golden_size("weight." BODY "layers.0.fc1.weight", 0),
                           golden_size(table, 0) / 2 + 1));
}

void device_test(ur_backend *be) {
    golden_open("urpe-encoder");
    model_case c = make_model();
    ur_examples batch = ur_dataset_part(&c.data, UR_TRAIN);
    match_all(c.model, NULL);
    for (int l = 0, n_layers = c.model->config.layers; l <= n_layers; l++) {
        c.model->config.layers = l;
        golden_compare_slice("output.hidden", (size_t)l, encoder_states(be, c.model, batch));
    }
    golden_compare_outputs(be, &c, false, "output.logits");
    match_all(c.model, golden_gradient(be, &c, UR_LOSS_SOFTMAX));
    free_case(&c);
    golden_close();
}

#include "models/blocks.h"

#include <math.h>
#include <stdio.h>

ur_affine ur_declare_linear(ur_params *params, ur_group group, size_t in, size_t out,
                            const char *prefix, const char *name) {
    ur_start start = {.bound = 1.0F / sqrtf((float)in)};
    ur_affine linear;
    linear.weight = ur_params_add(params, group, out, in, start, "%s%s.weight", prefix, name);
    linear.bias =
        ur_params_add(params, UR_GROUP_PLAIN, 0, out, (ur_start){0}, "%s%s.bias", prefix, name);
    return linear;
}

ur_affine ur_declare_norm(ur_params *params, size_t width, const char *prefix, const char *name) {
    ur_start ones = {.constant = 1};
    ur_affine norm;
    norm.weight =
        ur_params_add(params, UR_GROUP_PLAIN, 0, width, ones, "%s%s.weight", prefix, name);
    norm.bias =
        ur_params_add(params, UR_GROUP_PLAIN, 0, width, (ur_start){0}, "%s%s.bias", prefix, name);
    return norm;
}

ur_tensor *ur_apply_linear(const ur_pass *pass, ur_affine linear, ur_tensor *x, ur_finish finish) {
    return ur_linear(pass->tape, x, ur_pass_param(pass, linear.weight),
                     ur_pass_param(pass, linear.bias), finish);
}

ur_tensor *ur_apply_norm(const ur_pass *pass, ur_affine norm, ur_tensor *x) {
    return ur_layer_norm(pass->tape, x, ur_pass_param(pass, norm.weight),
                         ur_pass_param(pass, norm.bias));
}

ur_dropout ur_token_dropout(const ur_pass *pass, double rate) {
    return ur_tape_dropout(pass->tape, (float)rate, pass->token_keys);
}

ur_layer ur_declare_layer(ur_model *model, int number) {
    ur_params *params = &model->params;
    size_t width = (size_t)model->config.width;
    size_t hidden = (size_t)model->config.feed_forward;
    char prefix[32];
    snprintf(prefix, sizeof prefix, "layers.%d.", number);
    ur_layer layer;
    layer.attention_norm = ur_declare_norm(params, width, prefix, "attention_norm");
    layer.qkv = ur_declare_linear(params, UR_GROUP_MATRIX, width, 3 * width, prefix, "qkv");
    layer.out = ur_declare_linear(params, UR_GROUP_MATRIX, width, width, prefix, "out");
    layer.feed_forward_norm = ur_declare_norm(params, width, prefix, "feed_forward_norm");
    layer.up = ur_declare_linear(params, UR_GROUP_MATRIX, width, hidden, prefix, "up");
    layer.down = ur_declare_linear(params, UR_GROUP_MATRIX, hidden, width, prefix, "down");
    return layer;
}

static ur_tensor *add_to_stream(const ur_pass *pass, ur_affine linear, ur_tensor *branch,
                                ur_tensor *stream) {
    ur_dropout dropout = ur_token_dropout(pass, pass->model->config.dropout);
    return ur_apply_linear(pass, linear, branch,
                           (ur_finish){.dropout = dropout, .residual = stream});
}

ur_tensor *ur_apply_layers(const ur_pass *pass, const ur_layer *layers, ur_attender attender,
                           ur_tensor *x) {
    for (int l = 0; l < pass->model->config.layers; l++) {
        const ur_layer *layer = &layers[l];
        ur_arena_mark mark = pass->tape->device.top;
        ur_tensor *h = ur_apply_norm(pass, layer->attention_norm, x);
        h = ur_apply_linear(pass, layer->qkv, h, (ur_finish){0});
        h = attender.attend(pass, attender.state, l, h);
        x = ur_tape_recycle(pass->tape, mark, x, add_to_stream(pass, layer->out, h, x));

        h = ur_apply_norm(pass, layer->feed_forward_norm, x);
        h = ur_apply_linear(pass, layer->up, h, (ur_finish){.activation = UR_GELU});
        x = ur_tape_recycle(pass->tape, mark, x, add_to_stream(pass, layer->down, h, x));
    }
    return x;
}

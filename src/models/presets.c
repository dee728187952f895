#include "base/sizes.h"
#include "base/text.h"
#include "models/config.h"
#include "position/position.h"

static const struct {
    const char *name;
    ur_config config;
} presets[] = {
    {"graph",
     {
         .model = UR_FAMILY_GRAPH,
         .layers = 6,
         .width = 64,
         .heads = 8,
         .urpe = true,
         .batch_size = 32,
         .learning_rate = 3e-3,
         .table_rate = 3,
         .weight_decay = 0.5,
         .warmup = 0.05,
         .clip = 1,
         .averaging = 0.2,
     }},
    {"encoder",
     {
         .model = UR_FAMILY_ENCODER,
         .layers = 3,
         .width = 64,
         .heads = 4,
         .urpe = true,
         .position = UR_TOEPLITZ,
         .tie = UR_DECIDE,
         .batch_size = 8,
         .learning_rate = 3e-3,
         .table_rate = 30,
         .weight_decay = 0.01,
         .warmup = 0.02,
         .clip = 1,
     }},
    /* Luo et al. 2022, the synthetic tasks. */
    {"encoder-paper",
     {
         .model = UR_FAMILY_ENCODER,
         .layers = 3,
         .width = 768,
         .heads = 12,
         .feed_forward = 3072,
         .urpe = true,
         .position = UR_TOEPLITZ,
         .tie = UR_DECIDE,
         .norm_after = true,
         .init_std = 0.02,
         .optimizer = UR_ADAMW,
         .steps = 40000,
         .batch_size = 128,
         .learning_rate = 7e-5,
         .table_rate = 1,
         .warmup = 0.15,
     }},
};

urpe_status ur_config_preset(ur_config *config, const char *name, urpe_error *err) {
    char list[512] = "";
    for (size_t i = 0; i < UR_COUNT(presets); i++) {
        if (ur_same_word(name, presets[i].name)) {
            *config = presets[i].config;
            return URPE_OK;
        }
        ur_append(list, sizeof list, "%s%s", i ? ", " : "", presets[i].name);
    }
    return ur_fail(err, URPE_ERR_ARGUMENT, "unknown preset '%s'; choose from: %s", name, list);
}

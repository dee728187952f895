#include <string.h>

#include "golden/sparse.h"

/* Loads the running statistics from before the step, or compares ours with those after it. */
static void match_running(const ur_model *model, bool after) {
    size_t width = (size_t)model->config.width;
    for (int i = 0; i < 8 * model->config.layers; i++) {
        int layer = i / 8;
        bool edges = i & 4;
        bool second = i & 2;
        bool variance = i & 1;
        float *ours = values_of(model, "layers.%d.%s.%s_norm.running", layer,
                                edges ? "edges" : "nodes", second ? "feed_forward" : "attention") +
                      variance * width;
        const char *theirs = named("layers.%d.batch_norm%d_%c.running_%s", layer, 1 + second,
                                   edges ? 'e' : 'h', variance ? "var" : "mean");
        if (!after) {
            memcpy(ours, golden_floats(named("weight.%s", theirs), NULL), width * sizeof *ours);
        } else if (!edges || layer + 1 < model->config.layers) { /* we skip the unused last edges */
            golden_compare(named("output.after.%s", theirs), ours);
        }
    }
}

void device_test(ur_backend *be) {
    golden_open("graph-transformer-edge");
    model_case c = golden_sparse_model("graph-transformer-zinc", "", true);
    match_running(c.model, false);
    golden_compare_outputs(be, &c, false, "output.prediction_eval");
    golden_compare_outputs(be, &c, true, "output.prediction");
    match_running(c.model, true);
    compare_sparse_states(be, &c);
    match_sparse(c.model, golden_gradient(be, &c, UR_LOSS_ABSOLUTE));
    free_case(&c);
    golden_close();
}

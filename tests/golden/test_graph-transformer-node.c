#include "golden/sparse.h"

void device_test(ur_backend *be) {
    golden_open("graph-transformer-node");
    model_case c = golden_sparse_model("graph-transformer-cluster", "norm=layer", false);
    compare_sparse_states(be, &c);
    golden_compare_outputs(be, &c, false, "output.logits");
    match_sparse(c.model, golden_gradient(be, &c, UR_LOSS_SOFTMAX));
    free_case(&c);
    golden_close();
}

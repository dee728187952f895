/* What the tests of the two Graph Transformers share. */
#ifndef TESTS_GOLDEN_SPARSE_H
#define TESTS_GOLDEN_SPARSE_H

#include "golden/golden.h"

/* The model of the open file, with its weights. */
model_case golden_sparse_model(const char *preset, const char *more_settings, bool has_edges);

void match_sparse(const ur_model *model, const float *grad);

/* The nodes' states after each layer, in training. */
void compare_sparse_states(ur_backend *be, const model_case *c);

#endif

/* Outputs of the papers' official code, in $URPE_SHARED/golden. Every size comes from the file. */
#ifndef TESTS_GOLDEN_GOLDEN_H
#define TESTS_GOLDEN_GOLDEN_H

#include "io/safetensors.h"
#include "support/sequences.h"

/* Both end the program as skipped if the file is absent. */
const char *shared_file(const char *name);
void golden_open(const char *name);
void golden_close(void);

size_t golden_size(const char *tensor, size_t axis);

/* An entry of the metadata, and one that is a whole number. */
const char *golden_text(const char *key);
size_t golden_setting(const char *key);

/* Values that last until test_release(). *count is optional. */
float *golden_floats(const char *tensor, size_t *count);
int32_t *golden_integers(const char *tensor);

/* Within 1e-5 plus 1e-4 of the largest value. */
void golden_compare(const char *tensor, const float *got);

/* The same for one of the tensor's slices along its first axis. */
void golden_compare_slice(const char *tensor, size_t slice, const float *got);

/* How our values are ordered, against the official ones. */
typedef enum value_order {
    AS_THEY_ARE,
    ROWS_BY_HEAD, /* [head_dim, heads] in place of [heads, head_dim] */
    COLUMNS_BY_HEAD,
    TURNED /* each matrix of heads by heads is transposed */
} value_order;

/* Loads the official weights or, given our gradient, compares it with theirs. */
typedef struct matching {
    const ur_model *model;
    const float *grad;
    size_t n_values;
    value_order order; /* for the next weight */
} matching;

/* Their tensor is ours from the element `start` on, or that many times its size for match(). */
void match_at(matching *m, const char *ours, size_t start, const char *theirs);
void match(matching *m, const char *ours, size_t part, const char *theirs);
void match_affine(matching *m, const char *ours, size_t part, const char *theirs);

/* The file's graphs, with its node types, labels and any bond types and eigenvectors. */
ur_dataset golden_graphs(ur_recipe recipe, const char *types, size_t n_types, size_t n_bond_types);

/* Compares the model's outputs, outside training or in it. */
void golden_compare_outputs(ur_backend *be, const model_case *c, bool training, const char *tensor);

/* Compares the loss and returns the gradient, which lasts until test_release(). */
float *golden_gradient(ur_backend *be, const model_case *c, ur_loss_kind kind);

/* A formatted name that lasts until test_release(). */
const char *named(const char *format, ...) UR_PRINTF(1, 2);

#endif

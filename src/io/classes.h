/* The labels of sequences and graphs: numbers or words, for the whole or for each token. */
#ifndef UR_IO_CLASSES_H
#define UR_IO_CLASSES_H

#include "io/lexicon.h"
#include "io/source.h"

/* Whether a column of this name holds labels unasked. */
bool ur_is_label_name(const char *name);

/* For a ur_input_kind. */
urpe_status ur_choose_labels(ur_source *s, urpe_error *err);

/* Release classes->numbers, also on failure. */
urpe_status ur_start_classes(ur_source *s, ur_lexicon *classes, urpe_error *err);

/* Reads a target's parsed cell: a list of n_tokens labels or, if that is 0, one label.
 * URPE_ERR_FORMAT gives a reason to skip the row. */
urpe_status ur_take_labels(const ur_source *s, ur_lexicon *classes, const json_t *cell,
                           size_t n_tokens, double *labels, urpe_error *err);

#endif

/* Molecules as examples for the models of graphs. */
#ifndef UR_CHEM_FEATURISE_H
#define UR_CHEM_FEATURISE_H

#include "chem/shim.h"
#include "data/statistics.h"

/* Stored in model files. Any change to the features needs a new version beside this one. */
enum { UR_FEATURISER_VERSION = 1 };

ur_schema ur_molecule_schema(ur_recipe recipe);

/* URPE_ERR_FORMAT, with the reason, if the text is no usable molecule. */
urpe_status ur_featurise(const ur_schema *schema, const char *text, ur_notation notation,
                         size_t n_labels, ur_example **out, urpe_error *err);

/* Names what the example has and training never met, or leaves the note empty. */
void ur_note_new_elements(const ur_schema *schema, const ur_example *example,
                          const ur_input_statistics *seen, char *note, size_t note_size);

#endif

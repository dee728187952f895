#ifndef UR_CHEM_PARALLEL_H
#define UR_CHEM_PARALLEL_H

#include "chem/featurise.h"

enum { UR_NOTE_SIZE = 200, UR_CHUNK = 1024 };

/* A molecule on its way from text to features. */
typedef struct ur_candidate {
    const char *text; /* NULL to pass it over, with the reason already in `note` */
    ur_notation notation;
    ur_example *example; /* the caller's to free; NULL if the text is unusable */
    char note[UR_NOTE_SIZE];
} ur_candidate;

/* A NULL SMILES counts as an empty one. */
void ur_candidates_from_smiles(ur_candidate *candidates, const char *const *smiles, size_t count);

/* Featurises on all threads. An unusable molecule is no failure: its note says what is wrong. */
urpe_status ur_featurise_all(ur_candidate *candidates, size_t count, size_t n_labels, int n_threads,
                             urpe_error *err);

/* Frees the examples that are still there. */
void ur_candidates_clear(ur_candidate *candidates, size_t count);

#endif

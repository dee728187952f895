#include "chem/parallel.h"

#include "base/text.h"

void ur_candidates_from_smiles(ur_candidate *candidates, const char *const *smiles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        candidates[i] = (ur_candidate){.text = smiles[i] ? smiles[i] : ""};
    }
}

urpe_status ur_featurise_all(ur_candidate *candidates, size_t count, size_t n_labels, int n_threads,
                             urpe_error *err) {
    urpe_status status = URPE_OK;
#pragma omp parallel for num_threads(n_threads) schedule(dynamic) if (count > 1)
    for (size_t i = 0; i < count; i++) {
        ur_candidate *c = &candidates[i];
        urpe_error failure;
        if (!c->text || ur_featurise(c->text, c->is_mol_block ? UR_MOL_BLOCK : UR_SMILES, n_labels,
                                     &c->example, &failure) == URPE_OK) {
            continue;
        }
        ur_append(c->note, sizeof c->note, "%s", failure.message);
        if (failure.status != URPE_ERR_FORMAT) {
#pragma omp critical(ur_featurise_failure)
            status = ur_fail(err, failure.status, "%s", failure.message);
        }
    }
    return status;
}

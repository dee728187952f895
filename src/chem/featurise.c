#include "chem/featurise.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"

enum { ELEMENT, DEGREE, CHARGE, HYDROGENS, AROMATIC, HYBRIDISATION, CHIRALITY, N_FIELDS };
enum { SURFACE = UR_STRUCTURE_REALS, PARTIAL_CHARGE, MASS, OUTER_ELECTRONS, N_REALS };
enum { N_ELEMENTS = 119, NEUTRAL = 3 };

const ur_schema ur_molecule_schema = {
    .tokens = {N_FIELDS, {N_ELEMENTS, 8, 2 * NEUTRAL + 1, 5, 2, 6, 3}},
    .pairs = {2, {UR_DISTANCE_CLASSES, UR_RING_CLASSES}},
    .n_reals = N_REALS,
};

static void describe_atom(const ur_atom *atom, int32_t *categories, float *reals) {
    const int values[N_FIELDS] = {
        [ELEMENT] = atom->element,         [DEGREE] = atom->degree,
        [CHARGE] = atom->charge + NEUTRAL, [HYDROGENS] = atom->hydrogens,
        [AROMATIC] = atom->aromatic,       [HYBRIDISATION] = atom->hybridisation,
        [CHIRALITY] = atom->chirality,
    };
    for (size_t f = 0; f < N_FIELDS; f++) {
        categories[f] = UR_CLAMP(values[f], 0, ur_molecule_schema.tokens.sizes[f] - 1);
    }
    reals[SURFACE] = atom->polar_surface;
    reals[PARTIAL_CHARGE] = UR_CLAMP(atom->partial_charge, -1, 1);
    reals[MASS] = log1pf(atom->mass);
    reals[OUTER_ELECTRONS] = (float)atom->outer_electrons;
}

urpe_status ur_featurise(const char *text, ur_notation notation, size_t n_labels, ur_example **out,
                         urpe_error *err) {
    const ur_schema *schema = &ur_molecule_schema;
    *out = NULL;
    ur_molecule molecule;
    UR_TRY(ur_molecule_parse(text, notation, &molecule, err));
    ur_example *example = ur_example_create(schema, molecule.n_atoms, n_labels);
    if (example && ur_graph_structure(example, schema->n_reals, molecule.bonds, molecule.n_bonds)) {
        for (size_t i = 0; i < molecule.n_atoms; i++) {
            describe_atom(&molecule.atoms[i], example->categories + i * N_FIELDS,
                          example->reals + i * N_REALS);
        }
        example->identity = ur_example_hash(schema, example);
        *out = example;
    } else {
        free(example);
    }
    ur_molecule_free(&molecule);
    return *out ? URPE_OK : ur_fail_memory(err);
}

void ur_note_new_elements(const ur_example *example, const ur_input_statistics *seen, char *note,
                          size_t note_size) {
    bool named[N_ELEMENTS] = {false};
    note[0] = '\0';
    for (size_t i = 0; i < example->n_tokens; i++) {
        int32_t element = example->categories[i * N_FIELDS + ELEMENT];
        if (seen->counts[element] == 0 && !named[element]) {
            char symbol[4];
            ur_element_symbol(element, symbol);
            ur_append(note, note_size, "%s %s",
                      note[0] ? "," : "not in the training data:", symbol);
            named[element] = true;
        }
    }
}

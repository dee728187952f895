/* Rows that hold a molecule and a number for each target. */
#include "chem/parallel.h"
#include "io/columns.h"
#include "io/labels.h"
#include "io/source.h"

static urpe_status open_molecules(ur_source *s, urpe_error *err) {
    s->schema = ur_molecule_schema(s->reader->recipe);
    return ur_smiles_column(&s->table, &s->rows, s->reader->options.smiles_columns, &s->column,
                            err);
}

static urpe_status choose_targets(ur_source *s, urpe_error *err) {
    return ur_choose_targets(&s->table, &s->rows, s->reader->options.target_columns, s->column,
                             s->split_column, &s->data->targets, err);
}

static urpe_status prepare_labels(ur_source *s, urpe_error *err) {
    size_t n_targets = s->data->targets.count;
    UR_TRY(ur_decimal_mark(&s->table, &s->rows, s->target_columns, n_targets, &s->point, err));
    for (size_t t = 0; t < n_targets; t++) {
        UR_TRY(ur_check_truths(&s->table, &s->rows, s->target_columns[t], s->point, err));
    }
    return URPE_OK;
}

static urpe_status featurise(ur_source *s, ur_row *const *rows, size_t *count, urpe_error *err) {
    size_t n_labels = s->data ? s->data->targets.count : 0;
    UR_TRY(ur_featurise_all(&s->schema, s->candidates, count, n_labels, s->reader->n_threads, err));
    for (size_t i = 0; i < *count; i++) {
        ur_candidate *c = &s->candidates[i];
        if (c->example && s->reader->model) {
            ur_note_new_elements(&s->reader->model->schema, c->example, &s->reader->model->inputs,
                                 c->note, sizeof c->note);
        }
        for (size_t t = 0; c->example && t < n_labels; t++) {
            UR_TRY(ur_read_label(&s->table, rows[i], s->target_columns[t], s->point,
                                 &c->example->labels[t], err));
        }
    }
    return URPE_OK;
}

const ur_input_kind ur_molecule_kind = {open_molecules, choose_targets, prepare_labels, featurise,
                                        NULL};

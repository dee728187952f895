#include "io/molecules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/columns.h"
#include "io/folder.h"
#include "io/labels.h"

typedef struct reading {
    const ur_reader *reader;
    ur_dataset *data;
    ur_part part;
    ur_table table;
    ur_rows rows;
    size_t smiles_column, split_column;
    size_t *target_columns;
    char point;
    ur_candidate *candidates;
} reading;

urpe_status ur_open_molecules(const ur_reader *reader, const char *path, size_t limit,
                              ur_table *table, ur_rows *rows, size_t *column, urpe_error *err) {
    const char *required = reader->options.smiles_columns;
    UR_TRY(ur_table_open(table, path, reader->options.format,
                         required ? required : reader->known_column, err));
    UR_TRY(ur_table_read(table, rows, limit, err));
    UR_TRY(ur_smiles_column(table, rows, required, column, err));
    if (rows->count == 0) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s: no rows follow the header", table->lines.name);
    }
    return URPE_OK;
}

ur_candidate ur_row_candidate(const ur_row *row, size_t column) {
    ur_candidate candidate = {.notation = row->mol_block ? UR_MOL_BLOCK : UR_SMILES};
    if (row->problem) {
        ur_append(candidate.note, sizeof candidate.note, "%s", row->problem);
    } else {
        candidate.text = row->mol_block ? row->mol_block : ur_cell(row, column);
    }
    return candidate;
}

urpe_status ur_unusable_row(const ur_reader *reader, const char *file, size_t line,
                            const char *reason, urpe_error *err) {
    if (reader->options.strict) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: %s", file, line, reason);
    }
    ur_warn(reader->listener, "%s:%zu: %s", file, line, reason);
    return URPE_OK;
}

static urpe_status find_columns(reading *r, urpe_error *err) {
    const ur_file_options *options = &r->reader->options;
    ur_targets *targets = &r->data->targets;
    r->split_column = ur_column_named(&r->table, "split");
    if (options->splits_column && !r->reader->ignore_split) {
        UR_TRY(ur_column_require(&r->table, options->splits_column, &r->split_column, err));
    }
    if (targets->count == 0) {
        UR_TRY(ur_choose_targets(&r->table, &r->rows, options->target_columns, r->smiles_column,
                                 r->split_column, targets, err));
    }
    r->target_columns = ur_calloc(targets->count, sizeof *r->target_columns);
    if (!r->target_columns) {
        return ur_fail_memory(err);
    }
    for (size_t t = 0; t < targets->count; t++) {
        UR_TRY(ur_column_require(&r->table, targets->items[t].name, &r->target_columns[t], err));
    }
    if (r->reader->ignore_split) {
        r->split_column = UR_NO_COLUMN;
    }
    r->data->has_split |= r->split_column != UR_NO_COLUMN;
    if (!r->data->input_name && r->smiles_column != UR_NO_COLUMN &&
        !(r->data->input_name = strdup(r->table.header->cells[r->smiles_column]))) {
        return ur_fail_memory(err);
    }
    return ur_decimal_mark(&r->table, &r->rows, r->target_columns, targets->count, &r->point, err);
}

static urpe_status skip_row(reading *r, const ur_row *row, const char *reason, urpe_error *err) {
    r->data->n_skipped++;
    return ur_unusable_row(r->reader, r->table.lines.name, row->line, reason, err);
}

static urpe_status take_row(reading *r, const ur_row *row, ur_candidate *candidate,
                            urpe_error *err) {
    ur_example *example = candidate->example;
    if (!example) {
        return skip_row(r, row, candidate->note, err);
    }
    bool labelled = false;
    for (size_t t = 0; t < r->data->targets.count; t++) {
        double *label = &example->labels[t];
        UR_TRY(ur_read_label(&r->table, row, r->target_columns[t], r->point, label, err));
        labelled |= !isnan(*label);
        if (r->data->targets.task == UR_CLASSIFICATION && !isnan(*label) && *label != 0 &&
            *label != 1) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "%s:%zu: classification needs labels 0 and 1, but '%s' is %g",
                           r->table.lines.name, row->line, r->data->targets.items[t].name, *label);
        }
    }
    if (!labelled) {
        return skip_row(r, row, "the row has no label", err);
    }
    ur_part part = r->part;
    if (r->split_column != UR_NO_COLUMN) {
        const char *word = ur_cell(row, r->split_column);
        if (!*word) {
            return skip_row(r, row, "the row's split is empty", err);
        }
        if ((part = ur_parse_part(word)) == UR_PARTS) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "%s:%zu: the split '%.60s' is not train, val or test",
                           r->table.lines.name, row->line, word);
        }
    }
    candidate->example = NULL;
    return ur_dataset_add(r->data, part, example, err);
}

static urpe_status take_rows(reading *r, urpe_error *err) {
    double start = ur_now();
    size_t skipped_before = r->data->n_skipped;
    for (size_t first = 0; first < r->rows.count; first += UR_CHUNK) {
        size_t count = UR_MIN(UR_CHUNK, r->rows.count - first);
        for (size_t i = 0; i < count; i++) {
            r->candidates[i] = ur_row_candidate(r->rows.items[first + i], r->smiles_column);
        }
        UR_TRY(ur_featurise_all(r->candidates, count, r->data->targets.count, r->reader->n_threads,
                                err));
        for (size_t i = 0; i < count; i++) {
            UR_TRY(take_row(r, r->rows.items[first + i], &r->candidates[i], err));
        }
        ur_candidates_clear(r->candidates, count);
        UR_TRY(ur_report_rows(r->reader->listener, URPE_STAGE_READ, first + count, start, err));
    }
    if (r->data->n_skipped - skipped_before == r->rows.count) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s: no row is usable", r->table.lines.name);
    }
    return URPE_OK;
}

static urpe_status read_file(reading *r, const char *path, urpe_error *err) {
    UR_TRY(
        ur_open_molecules(r->reader, path, SIZE_MAX, &r->table, &r->rows, &r->smiles_column, err));
    UR_TRY(find_columns(r, err));
    return take_rows(r, err);
}

urpe_status ur_read_molecule_file(const ur_reader *reader, const char *path, ur_part part,
                                  ur_dataset *data, urpe_error *err) {
    reading r = {.reader = reader, .data = data, .part = part};
    r.candidates = ur_calloc(UR_CHUNK, sizeof *r.candidates);
    if (!r.candidates) {
        return ur_fail_memory(err);
    }
    data->schema = ur_molecule_schema;
    urpe_status status = read_file(&r, path, err);
    ur_candidates_clear(r.candidates, UR_CHUNK);
    free(r.candidates);
    free(r.target_columns);
    ur_rows_free(&r.rows);
    ur_table_close(&r.table);
    return status;
}

urpe_status ur_read_molecules(const ur_reader *reader, const char *path, ur_dataset *data,
                              urpe_error *err) {
    if (!ur_is_folder(path)) {
        return ur_read_molecule_file(reader, path, UR_TRAIN, data, err);
    }
    ur_reader by_file = *reader;
    by_file.ignore_split = true;
    data->has_split = true;
    char *paths[UR_PARTS];
    urpe_status status = ur_folder_parts(path, paths, err);
    if (status == URPE_OK && !paths[UR_TRAIN]) {
        status = ur_fail(err, URPE_ERR_IO, "%s: the folder has no file such as train.csv", path);
    }
    for (ur_part part = 0; part < UR_PARTS; part++) {
        if (status == URPE_OK && paths[part]) {
            status = ur_read_molecule_file(&by_file, paths[part], part, data, err);
        }
        free(paths[part]);
    }
    return status;
}

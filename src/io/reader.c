#include "io/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "io/columns.h"
#include "io/corpus.h"
#include "io/folder.h"
#include "io/graphs.h"
#include "io/labels.h"

static urpe_status settle_targets(ur_source *s, urpe_error *err) {
    const ur_reader *reader = s->reader;
    if (reader->model && !reader->options.target_columns) {
        return ur_targets_copy(&s->data->targets, &reader->model->targets, err);
    }
    s->data->targets.task = reader->task;
    return s->kind->choose_targets(s, err);
}

static urpe_status find_columns(ur_source *s, urpe_error *err) {
    const char *splits_column = s->reader->ignore_split ? NULL : s->reader->options.splits_column;
    const ur_targets *targets = &s->data->targets;
    s->split_column = ur_column_named(&s->table, "split");
    if (splits_column) {
        UR_TRY(ur_column_require(&s->table, splits_column, &s->split_column, err));
    }
    if (targets->count == 0) {
        UR_TRY(settle_targets(s, err));
    }
    s->target_columns = ur_calloc(targets->count, sizeof *s->target_columns);
    if (!s->target_columns) {
        return ur_fail_memory(err);
    }
    for (size_t t = 0; t < targets->count; t++) {
        UR_TRY(ur_column_require(&s->table, targets->items[t].name, &s->target_columns[t], err));
    }
    if (s->reader->ignore_split) {
        s->split_column = UR_NO_COLUMN;
    }
    s->data->has_split |= s->split_column != UR_NO_COLUMN;
    if (!s->data->input_name && s->column != UR_NO_COLUMN &&
        !(s->data->input_name = strdup(s->table.header->cells[s->column]))) {
        return ur_fail_memory(err);
    }
    return s->kind->prepare_labels ? s->kind->prepare_labels(s, err) : URPE_OK;
}

static urpe_status skip_row(const ur_source *s, const ur_row *row, const char *reason,
                            urpe_error *err) {
    s->data->n_skipped++;
    return ur_source_reject(s, row, reason, err);
}

static urpe_status take_row(const ur_source *s, const ur_row *row, ur_candidate *candidate,
                            ur_part part, urpe_error *err) {
    const ur_targets *targets = &s->data->targets;
    ur_example *example = candidate->example;
    if (!example) {
        return skip_row(s, row, candidate->note, err);
    }
    bool labelled = false;
    for (size_t i = 0; i < ur_label_count(targets, example); i++) {
        const char *fault = ur_label_fault(targets, example->labels[i]);
        if (fault) {
            return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: %s, but '%s' has %g", s->table.lines.name,
                           row->line, fault, targets->items[i % targets->count].name,
                           example->labels[i]);
        }
        labelled |= !isnan(example->labels[i]);
    }
    if (!labelled) {
        return skip_row(s, row, "the row has no label", err);
    }
    if (s->split_column != UR_NO_COLUMN) {
        const char *word = ur_cell(row, s->split_column);
        if (!*word) {
            return skip_row(s, row, "the row's split is empty", err);
        }
        if ((part = ur_parse_part(word)) == UR_PARTS) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "%s:%zu: the split '%.60s' is not train, val or test",
                           s->table.lines.name, row->line, word);
        }
    }
    candidate->example = NULL;
    return ur_dataset_add(s->data, part, example, err);
}

static urpe_status take_rows(ur_source *s, ur_part part, urpe_error *err) {
    double start = ur_now();
    size_t skipped_before = s->data->n_skipped;
    UR_TRY(find_columns(s, err));
    if (ur_rows_are_nodes(s)) {
        return ur_take_nodes(s, part, err);
    }
    for (size_t first = 0, count = 0; first < s->rows.count; first += count) {
        UR_TRY(ur_source_featurise(s, first, &count, err));
        for (size_t i = 0; i < count; i++) {
            UR_TRY(take_row(s, s->rows.items[first + i], &s->candidates[i], part, err));
        }
        UR_TRY(ur_report_rows(s->reader->listener, URPE_STAGE_READ, first + count, start, err));
    }
    if (s->data->n_skipped - skipped_before == s->rows.count) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s: no row is usable", s->table.lines.name);
    }
    return URPE_OK;
}

urpe_status ur_read_labelled(const ur_reader *reader, const char *path, ur_part part,
                             ur_dataset *data, urpe_error *err) {
    if (reader->text) {
        char *paths[UR_PARTS] = {0};
        paths[part] = (char *)path;
        return ur_read_corpus(reader, paths, true, data, err);
    }
    ur_source source;
    urpe_status status = ur_source_open(&source, reader, path, data, err);
    if (status == URPE_OK) {
        status = take_rows(&source, part, err);
    }
    ur_source_close(&source);
    return status;
}

urpe_status ur_read_dataset(const ur_reader *reader, const char *path, ur_dataset *data,
                            urpe_error *err) {
    if (!ur_is_folder(path) || ur_graph_layout_of(path) != UR_NO_GRAPHS) {
        return ur_read_labelled(reader, path, UR_TRAIN, data, err);
    }
    ur_reader by_file = *reader;
    by_file.ignore_split = true;
    data->has_split = true;
    char *paths[UR_PARTS];
    urpe_status status = ur_folder_parts(path, paths, err);
    if (status == URPE_OK && !paths[UR_TRAIN]) {
        status = ur_fail(err, URPE_ERR_IO,
                         "%s: the folder has no file such as train.csv, nodes.csv, "
                         "raw/num-node-list.csv or NAME_graph_indicator.txt",
                         path);
    }
    if (status == URPE_OK && reader->text) {
        status = ur_read_corpus(reader, paths, false, data, err);
    }
    for (ur_part part = 0; part < UR_PARTS; part++) {
        if (status == URPE_OK && paths[part] && !reader->text) {
            status = ur_read_labelled(&by_file, paths[part], part, data, err);
        }
        free(paths[part]);
    }
    return status;
}

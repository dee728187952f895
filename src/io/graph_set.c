#include "io/graph_set.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/folder.h"

ur_graph_layout ur_graph_layout_of(const char *path) {
    char *const signs[] = {
        [UR_TU] = ur_tu_prefix(path),
        [UR_OGB] = ur_find_table(path, "raw/num-node-list"),
        [UR_NODE_TABLES] = ur_find_table(path, "nodes"),
    };
    ur_graph_layout layout = UR_NO_GRAPHS;
    for (ur_graph_layout l = UR_TU; l <= UR_NODE_TABLES; l++) {
        layout = signs[l] && !layout ? l : layout;
        free(signs[l]);
    }
    return layout;
}

bool ur_is_one_graph(const char *path) {
    ur_graph_layout layout = ur_graph_layout_of(path);
    ur_matrix sizes = {0};
    char *labels = layout == UR_OGB ? ur_find_table(path, "raw/node-label") : NULL;
    bool one = labels &&
               ur_matrix_read(&sizes, path, "/raw/num-node-list.csv",
                              (ur_matrix_form){.whole = true}, NULL) == URPE_OK &&
               sizes.rows == 1;
    ur_matrix_free(&sizes);
    free(labels);
    return one || layout == UR_NODE_TABLES;
}

urpe_status ur_graph_set_read(ur_source *source, const char *folder, urpe_error *err) {
    source->graphs = calloc(1, sizeof *source->graphs);
    if (!source->graphs) {
        return ur_fail_memory(err);
    }
    source->graphs->by_node = ur_is_one_graph(folder);
    ur_graph_layout layout = ur_graph_layout_of(folder);
    if (layout == UR_NODE_TABLES) {
        return ur_read_node_tables(source, folder, err);
    }
    return (layout == UR_TU ? ur_read_tu : ur_read_ogb)(source, folder, err);
}

void ur_graph_set_free(ur_graph_set *set) {
    if (!set) {
        return;
    }
    for (ur_element el = 0; el < UR_ELEMENTS; el++) {
        free(set->offsets[el]);
        free(set->categories[el]);
        free(set->reals[el]);
    }
    free(set->ends);
    free(set->name);
    free(set);
}

ur_raw_graph ur_graph_set_get(const ur_graph_set *set, size_t graph) {
    ur_raw_graph g = {.ends = set->ends ? set->ends + 2 * set->offsets[UR_EDGES][graph] : NULL};
    for (ur_element el = 0; el < UR_ELEMENTS; el++) {
        size_t first = set->offsets[el][graph];
        ur_feature_counts f = g.features[el] = set->features[el];
        g.counts[el] = set->offsets[el][graph + 1] - first;
        g.categories[el] = f.n_fields ? set->categories[el] + first * f.n_fields : NULL;
        g.reals[el] = f.n_reals ? set->reals[el] + first * f.n_reals : NULL;
    }
    return g;
}

/* Negative, to be no small number's equal. */
int32_t ur_word_code(const char *word) {
    ur_span span = ur_trim(word);
    return -1 - (int32_t)(ur_hash_bytes(0, span.start, span.length) & INT32_MAX);
}

urpe_status ur_graph_set_size(ur_graph_set *set, size_t count, urpe_error *err) {
    set->count = count;
    set->offsets[UR_NODES] = ur_calloc(count + 2, sizeof(size_t));
    set->offsets[UR_EDGES] = ur_calloc(count + 2, sizeof(size_t));
    return set->offsets[UR_NODES] && set->offsets[UR_EDGES] ? URPE_OK : ur_fail_memory(err);
}

urpe_status ur_graph_set_features(ur_graph_set *set, ur_element element, const ur_matrix *m,
                                  bool categorical, const size_t *places, urpe_error *err) {
    if (m->rows == 0) {
        return URPE_OK;
    }
    int limit = categorical ? UR_MAX_FIELDS : UR_MAX_REALS;
    if (m->cols > (size_t)limit) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: %zu features; the limit is %d", m->path,
                       ur_matrix_line(m, 0), m->cols, limit);
    }
    void *values = ur_calloc(m->rows * m->cols, sizeof(float));
    if (!values) {
        return ur_fail_memory(err);
    }
    if (categorical) {
        set->categories[element] = values;
        set->features[element].n_fields = m->cols;
    } else {
        set->reals[element] = values;
        set->features[element].n_reals = m->cols;
    }
    for (size_t r = 0; r < m->rows; r++) {
        for (size_t c = 0, to = (places ? places[r] : r) * m->cols; c < m->cols; c++, to++) {
            double value = m->reals[r * m->cols + c];
            if (!categorical) {
                set->reals[element][to] = (float)value;
            } else if (value == floor(value) && fabs(value) <= INT32_MAX) {
                set->categories[element][to] = (int32_t)value;
            } else {
                return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: a category must be a whole number",
                               m->path, ur_matrix_line(m, r));
            }
        }
    }
    return URPE_OK;
}

static void append(ur_row_builder *builder, const char *text) {
    ur_builder_append(builder, text, strlen(text));
}

static void append_number(ur_row_builder *builder, double value, const char *missing) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    char *comma = strchr(text, ','); /* from the caller's locale */
    if (comma) {
        *comma = '.';
    }
    append(builder, isnan(value) ? missing : text);
}

static urpe_status make_header(ur_source *s, ur_label_rows rows, bool lists, urpe_error *err) {
    ur_row_builder *builder = &s->table.builder;
    ur_builder_cell(builder, "", 0);
    append(builder, s->graphs->by_node ? "node" : "graph");
    for (size_t c = 0; c < rows.labels->cols; c++) {
        ur_builder_cell(builder, "", 0);
        append(builder, lists ? "labels" : "label");
        if (rows.labels->cols > 1) {
            append(builder, "_");
            append_number(builder, (double)c + 1, "");
        }
    }
    if (rows.parts) {
        const char *name = s->reader->options.splits_column;
        ur_builder_cell(builder, "", 0);
        append(builder, name ? name : "split");
    }
    return ur_builder_finish(builder, 1, &s->table.header, err);
}

urpe_status ur_graph_set_rows(ur_source *source, const char *folder, ur_label_rows rows,
                              urpe_error *err) {
    static const char *const part_names[] = {"train", "valid", "test", ""};
    ur_graph_set *set = source->graphs;
    const ur_matrix *m = rows.labels;
    const size_t *nodes = set->offsets[UR_NODES];
    ur_row_builder *builder = &source->table.builder;
    bool lists = rows.per_node && !set->by_node;
    if (!(source->table.lines.name = set->name = strdup(m->path ? m->path : folder))) {
        return ur_fail_memory(err);
    }
    UR_TRY(make_header(source, rows, lists, err));
    for (size_t r = 0; r < (set->by_node ? nodes[1] : set->count); r++) {
        size_t first = lists ? nodes[r] : r;
        ur_builder_cell(builder, "", 0);
        append_number(builder, (double)(r + rows.first_number), "");
        for (size_t c = 0; c < m->cols; c++) {
            (rows.as_words ? ur_builder_string : ur_builder_cell)(builder, "[", lists);
            for (size_t i = first; i < (lists ? nodes[r + 1] : r + 1); i++) {
                append(builder, i > first ? "," : "");
                append_number(builder, m->reals[i * m->cols + c], lists ? "null" : "");
            }
            append(builder, lists ? "]" : "");
        }
        if (rows.parts) {
            ur_builder_cell(builder, "", 0);
            append(builder, part_names[rows.parts[r]]);
        }
        ur_row *row = NULL;
        UR_TRY(ur_builder_finish(builder, ur_matrix_line(m, first), &row, err));
        UR_TRY(ur_rows_add(&source->rows, row, err));
    }
    return URPE_OK;
}

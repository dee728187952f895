/* The layout of the Open Graph Benchmark (Hu et al. 2020): raw/ and split/<name>/. Nodes count from
 * 0 within each graph. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/folder.h"
#include "io/graph_set.h"

/* The first four go by ur_element, in pairs. */
enum { COUNTS = 0, FEATURES = 2, EDGES = 4, GRAPH_LABELS, NODE_LABELS, N_FILES };

static urpe_status divide(ur_graph_set *set, const ur_matrix *files, urpe_error *err) {
    const ur_matrix *sizes = &files[COUNTS + UR_NODES];
    UR_TRY(ur_matrix_expect(&files[COUNTS + UR_EDGES], sizes->rows, "graphs", sizes->path, err));
    UR_TRY(ur_graph_set_size(set, sizes->rows, err));
    for (ur_element el = 0; el < UR_ELEMENTS; el++) {
        const ur_matrix *m = &files[COUNTS + el];
        int32_t limit = el == UR_NODES ? UR_MAX_NODES : UR_MAX_EDGES;
        for (size_t g = 0; g < set->count; g++) {
            if (m->integers[g] < 0 || m->integers[g] > limit) {
                return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: a count must be from 0 to %d",
                               m->path, ur_matrix_line(m, g), limit);
            }
            set->offsets[el][g + 1] = set->offsets[el][g] + (size_t)m->integers[g];
        }
    }
    const ur_matrix *edges = &files[EDGES];
    UR_TRY(ur_matrix_expect(edges, set->offsets[UR_EDGES][set->count], "edges",
                            files[COUNTS + UR_EDGES].path, err));
    for (size_t g = 0, i = 0; g < set->count; g++) {
        for (; i < 2 * set->offsets[UR_EDGES][g + 1]; i++) {
            if (edges->integers[i] < 0 || edges->integers[i] >= sizes->integers[g]) {
                return ur_fail(err, URPE_ERR_FORMAT,
                               "%s:%zu: an edge to node %d, but graph %zu has the nodes 0 to %d",
                               edges->path, ur_matrix_line(edges, i / 2), edges->integers[i], g,
                               sizes->integers[g] - 1);
            }
        }
    }
    return URPE_OK;
}

/* A few columns of whole numbers are categories. */
static bool is_categorical(const ur_source *s, ur_element element, const ur_matrix *m) {
    if (s->reader->model) {
        return ur_schema_features(&s->reader->model->schema, element).n_fields > 0;
    }
    bool whole = m->cols <= UR_MAX_FIELDS;
    for (size_t i = 0; whole && i < m->rows * m->cols; i++) {
        whole = m->reals[i] == floor(m->reals[i]);
    }
    return whole;
}

static urpe_status mark_part(uint8_t *parts, size_t count, const ur_matrix *m, ur_part part,
                             urpe_error *err) {
    for (size_t r = 0; r < m->rows; r++) {
        size_t row = (size_t)m->integers[r];
        if (row >= count || (parts[row] != UR_PARTS && parts[row] != part)) {
            return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: number %d %s", m->path,
                           ur_matrix_line(m, r), m->integers[r],
                           row >= count ? "does not exist" : "is in another part too");
        }
        parts[row] = (uint8_t)part;
    }
    return URPE_OK;
}

/* Leaves *out NULL if the folder has no split. */
static urpe_status read_split(const ur_source *s, const char *folder, size_t count, uint8_t **out,
                              urpe_error *err) {
    static const char *const names[UR_PARTS] = {"/train.csv", "/valid.csv", "/test.csv"};
    const char *chosen = s->reader->options.splits_column;
    size_t n_found = 0;
    char *path = chosen ? ur_format("%s/split/%s", folder, chosen)
                        : ur_find_entry(folder, "split/*", ur_is_folder, &n_found);
    urpe_status status = URPE_OK;
    if (n_found > 1 && s->data) {
        status = ur_fail(err, URPE_ERR_FORMAT,
                         "%s/split holds several splits; name one with --splits-column", folder);
    } else if (path && n_found <= 1) {
        *out = ur_calloc(count, 1);
        status = *out ? URPE_OK : ur_fail_memory(err);
    }
    if (*out) {
        memset(*out, UR_PARTS, count);
    }
    for (ur_part part = 0; *out && part < UR_PARTS && status == URPE_OK; part++) {
        ur_matrix m;
        status = ur_matrix_read(&m, path, names[part], (ur_matrix_form){true, part > 0, 1}, err);
        status = status == URPE_OK ? mark_part(*out, count, &m, part, err) : status;
        ur_matrix_free(&m);
    }
    free(path);
    return status;
}

static urpe_status assemble(ur_source *s, const char *folder, ur_matrix *files, uint8_t **parts,
                            urpe_error *err) {
    ur_graph_set *set = s->graphs;
    UR_TRY(divide(set, files, err));
    set->ends = files[EDGES].integers;
    files[EDGES].integers = NULL;
    for (ur_element el = 0; el < UR_ELEMENTS; el++) {
        const ur_matrix *m = &files[FEATURES + el];
        UR_TRY(ur_matrix_expect(m, set->offsets[el][set->count], el == UR_NODES ? "nodes" : "edges",
                                files[COUNTS + el].path, err));
        UR_TRY(ur_graph_set_features(set, el, m, is_categorical(s, el, m), NULL, err));
    }
    size_t n_nodes = set->offsets[UR_NODES][set->count];
    bool per_node = set->by_node || (!files[GRAPH_LABELS].path && files[NODE_LABELS].path);
    const ur_matrix *labels = &files[per_node ? NODE_LABELS : GRAPH_LABELS];
    UR_TRY(ur_matrix_expect(labels, per_node ? n_nodes : set->count, per_node ? "nodes" : "graphs",
                            files[COUNTS].path, err));
    UR_TRY(read_split(s, folder, set->by_node ? n_nodes : set->count, parts, err));
    return ur_graph_set_rows(s, folder, (ur_label_rows){labels, per_node, .parts = *parts}, err);
}

urpe_status ur_read_ogb(ur_source *source, const char *folder, urpe_error *err) {
    static const struct {
        const char *name;
        ur_matrix_form form;
    } forms[N_FILES] = {
        {"/raw/num-node-list.csv", {.whole = true, .cols = 1}},
        {"/raw/num-edge-list.csv", {.whole = true, .cols = 1}},
        {"/raw/node-feat.csv", {.optional = true}},
        {"/raw/edge-feat.csv", {.optional = true}},
        {"/raw/edge.csv", {.whole = true, .cols = 2}},
        {"/raw/graph-label.csv", {.optional = true}},
        {"/raw/node-label.csv", {.optional = true}},
    };
    ur_matrix files[N_FILES] = {0};
    uint8_t *parts = NULL;
    urpe_status status = URPE_OK;
    for (size_t f = 0; f < N_FILES && status == URPE_OK; f++) {
        status = ur_matrix_read(&files[f], folder, forms[f].name, forms[f].form, err);
    }
    status = status == URPE_OK ? assemble(source, folder, files, &parts, err) : status;
    for (size_t f = 0; f < N_FILES; f++) {
        ur_matrix_free(&files[f]);
    }
    free(parts);
    return status;
}

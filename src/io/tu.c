/* The layout of the TU collection (Morris et al. 2020). Nodes and graphs count from 1, and nodes
 * through all graphs. */
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/folder.h"
#include "io/graph_set.h"

enum { INDICATOR, EDGES, LABELS, VALUES, FEATURES, N_FILES = FEATURES + 4 };

static bool is_text(const char *path) {
    return ur_has_extension(path, "txt");
}

char *ur_tu_prefix(const char *folder) {
    size_t n_found = 0;
    char *path = ur_find_entry(folder, "*_graph_indicator.txt*", is_text, &n_found);
    if (path) {
        *strcasestr(strrchr(path, '/'), "_graph_indicator.txt") = '\0';
    }
    return path;
}

static urpe_status divide_nodes(ur_graph_set *set, const ur_matrix *indicator, urpe_error *err) {
    size_t count = 0;
    for (size_t i = 0; i < indicator->rows; i++) {
        int32_t graph = indicator->integers[i];
        if (graph < 1 || (size_t)graph < count || (size_t)graph > count + 1) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "%s:%zu: graph %d follows graph %zu; they must count up from 1",
                           indicator->path, ur_matrix_line(indicator, i), graph, count);
        }
        count = (size_t)graph;
    }
    UR_TRY(ur_graph_set_size(set, count, err));
    for (size_t i = 0; i < indicator->rows; i++) {
        set->offsets[UR_NODES][indicator->integers[i]] = i + 1;
    }
    return URPE_OK;
}

/* Groups the edges by graph, and notes each one's place. */
static urpe_status divide_edges(ur_graph_set *set, const ur_matrix *edges,
                                const ur_matrix *indicator, size_t *places, urpe_error *err) {
    const int32_t *graphs = indicator->integers;
    size_t *offsets = set->offsets[UR_EDGES];
    for (size_t e = 0; e < edges->rows; e++) {
        const int32_t *ends = edges->integers + 2 * e;
        for (int i = 0; i < 2; i++) {
            if (ends[i] < 1 || (size_t)ends[i] > indicator->rows) {
                return ur_fail(err, URPE_ERR_FORMAT,
                               "%s:%zu: an edge to node %d, but the nodes are 1 to %zu",
                               edges->path, ur_matrix_line(edges, e), ends[i], indicator->rows);
            }
        }
        if (graphs[ends[0] - 1] != graphs[ends[1] - 1]) {
            return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: an edge from graph %d to graph %d",
                           edges->path, ur_matrix_line(edges, e), graphs[ends[0] - 1],
                           graphs[ends[1] - 1]);
        }
        offsets[graphs[ends[0] - 1] + 1]++;
    }
    for (size_t g = 1; g <= set->count; g++) {
        offsets[g + 1] += offsets[g];
    }
    for (size_t e = 0; e < edges->rows; e++) {
        const int32_t *ends = edges->integers + 2 * e;
        int32_t graph = graphs[ends[0] - 1];
        places[e] = offsets[graph]++;
        for (size_t i = 0; i < 2; i++) {
            set->ends[2 * places[e] + i] = ends[i] - 1 - (int32_t)set->offsets[UR_NODES][graph - 1];
        }
    }
    return URPE_OK;
}

static urpe_status assemble(ur_source *s, const char *folder, const ur_matrix *files,
                            size_t *places, urpe_error *err) {
    ur_graph_set *set = s->graphs;
    UR_TRY(divide_nodes(set, &files[INDICATOR], err));
    UR_TRY(divide_edges(set, &files[EDGES], &files[INDICATOR], places, err));
    for (int f = 0; f < 4; f++) {
        ur_element element = f / 2;
        const ur_matrix *list = &files[element == UR_NODES ? INDICATOR : EDGES];
        const ur_matrix *m = &files[FEATURES + f];
        UR_TRY(ur_matrix_expect(m, list->rows, element == UR_NODES ? "nodes" : "edges", list->path,
                                err));
        UR_TRY(ur_graph_set_features(set, element, m, f % 2 == 0,
                                     element == UR_EDGES ? places : NULL, err));
    }
    ur_label_rows rows = {&files[files[LABELS].path ? LABELS : VALUES], .first_number = 1};
    UR_TRY(ur_matrix_expect(rows.labels, set->count, "graphs", files[INDICATOR].path, err));
    /* Classes such as -1 and 1 are names. */
    for (size_t i = 0; i < files[LABELS].rows * files[LABELS].cols; i++) {
        rows.as_words |= files[LABELS].reals[i] < 0;
    }
    rows.as_words |= s->reader->model && s->reader->model->targets.class_names.count > 0;
    return ur_graph_set_rows(s, folder, rows, err);
}

urpe_status ur_read_tu(ur_source *source, const char *folder, urpe_error *err) {
    static const char *const endings[N_FILES] = {"_graph_indicator.txt", "_A.txt",
                                                 "_graph_labels.txt",    "_graph_attributes.txt",
                                                 "_node_labels.txt",     "_node_attributes.txt",
                                                 "_edge_labels.txt",     "_edge_attributes.txt"};
    ur_matrix files[N_FILES] = {0};
    char *prefix = ur_tu_prefix(folder);
    urpe_status status = prefix ? URPE_OK : ur_fail_memory(err);
    for (size_t f = 0; f < N_FILES && status == URPE_OK; f++) {
        ur_matrix_form form = {f <= EDGES, f > EDGES, f <= EDGES ? f + 1 : 0};
        status = ur_matrix_read(&files[f], prefix, endings[f], form, err);
    }
    size_t *places = ur_calloc(files[EDGES].rows, sizeof *places);
    source->graphs->ends = ur_calloc(2 * files[EDGES].rows, sizeof(int32_t));
    if (status == URPE_OK) {
        status = places && source->graphs->ends ? assemble(source, folder, files, places, err)
                                                : ur_fail_memory(err);
    }
    for (size_t f = 0; f < N_FILES; f++) {
        ur_matrix_free(&files[f]);
    }
    free(places);
    free(prefix);
    return status;
}

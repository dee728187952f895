#include "io/graph_json.h"

#include <math.h>

#include "base/sizes.h"
#include "io/columns.h"
#include "io/lexicon.h"

/* The first four are each element's categories and then its reals. */
enum { NODE_TYPES, NODE_FEATURES, EDGE_TYPES, EDGE_FEATURES, EDGES, NODES, N_KEYS };

static const char *const keys[N_KEYS] = {"node_types",    "node_features", "edge_types",
                                         "edge_features", "edges",         "nodes"};

static size_t entry_width(const json_t *entry) {
    return json_is_array(entry) ? json_array_size(entry) : entry != NULL;
}

void ur_json_features(const ur_table *table, const ur_rows *rows,
                      ur_feature_counts features[UR_ELEMENTS]) {
    for (int key = 0; key < EDGES; key++) {
        size_t column = ur_column_named(table, keys[key]);
        size_t width = 0;
        for (size_t r = 0; r < rows->count && width == 0; r++) {
            json_t *list = ur_parse_cell(rows->items[r], column, '.');
            width = entry_width(json_array_get(list, 0));
            json_decref(list);
        }
        *(key % 2 ? &features[key / 2].n_reals : &features[key / 2].n_fields) = width;
    }
}

static bool is_whole(const json_t *value, double low, double high) {
    double number = json_number_value(value);
    return json_is_number(value) && number == floor(number) && number >= low && number <= high;
}

static bool take_value(const json_t *value, bool real, void *values, size_t at) {
    double number = json_is_true(value) ? 1 : json_number_value(value);
    if (real) {
        bool usable = fabs(number) <= 1e38;
        ((float *)values)[at] = json_is_null(value) || !usable ? NAN : (float)number;
        return usable && (json_is_number(value) || json_is_boolean(value) || json_is_null(value));
    }
    bool numbered = is_whole(value, -INT32_MAX, INT32_MAX) || json_is_boolean(value);
    const char *word = json_is_string(value) ? json_string_value(value) : "";
    ((int32_t *)values)[at] = numbered ? (int32_t)number : ur_word_code(word);
    return numbered || json_is_string(value) || json_is_null(value);
}

static urpe_status read_features(ur_graph_set *set, int key, const json_t *list, urpe_error *err) {
    ur_element el = key / 2;
    bool real = key % 2;
    size_t count = set->offsets[el][1];
    size_t width = real ? set->features[el].n_reals : set->features[el].n_fields;
    if (width == 0) {
        return URPE_OK;
    }
    if (json_array_size(list) != count) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s has %zu entries, but there are %zu %s", keys[key],
                       json_array_size(list), count, el == UR_NODES ? "nodes" : "edges");
    }
    for (size_t i = 0; i < count; i++) {
        if (entry_width(json_array_get(list, i)) != width) {
            return ur_fail(err, URPE_ERR_FORMAT, "entry %zu of %s has %zu values, not %zu", i,
                           keys[key], entry_width(json_array_get(list, i)), width);
        }
    }
    void *values = ur_calloc(count * width, sizeof(float));
    if (!values) {
        return ur_fail_memory(err);
    }
    if (real) {
        set->reals[el] = values;
    } else {
        set->categories[el] = values;
    }
    for (size_t at = 0; at < count * width; at++) {
        const json_t *entry = json_array_get(list, at / width);
        if (!take_value(json_is_array(entry) ? json_array_get(entry, at % width) : entry, real,
                        values, at)) {
            return ur_fail(err, URPE_ERR_FORMAT, "entry %zu of %s must hold %s", at / width,
                           keys[key], real ? "numbers" : "whole numbers or words");
        }
    }
    return URPE_OK;
}

static urpe_status read_graph(ur_graph_set *set, json_t *const cells[N_KEYS], urpe_error *err) {
    size_t n = UR_MAX(json_array_size(cells[NODE_TYPES]), json_array_size(cells[NODE_FEATURES]));
    if (cells[NODES] ? !is_whole(cells[NODES], 1, UR_MAX_NODES) : n == 0) {
        return ur_fail(err, URPE_ERR_FORMAT,
                       "give the number of nodes (1 to %d) as nodes, or a list of their features",
                       UR_MAX_NODES);
    }
    if (!json_is_array(cells[EDGES])) {
        return ur_fail(err, URPE_ERR_FORMAT, "edges must be a list, like [[0, 1], [1, 2]]");
    }
    UR_TRY(ur_graph_set_size(set, 1, err));
    n = set->offsets[UR_NODES][1] = cells[NODES] ? (size_t)json_number_value(cells[NODES]) : n;
    size_t n_edges = set->offsets[UR_EDGES][1] = json_array_size(cells[EDGES]);
    if (!(set->ends = ur_calloc(2 * n_edges, sizeof *set->ends))) {
        return ur_fail_memory(err);
    }
    for (size_t i = 0; i < 2 * n_edges; i++) {
        const json_t *edge = json_array_get(cells[EDGES], i / 2);
        const json_t *end = json_array_get(edge, i % 2);
        if (json_array_size(edge) != 2 || !json_is_number(end)) {
            return ur_fail(err, URPE_ERR_FORMAT, "edge %zu is no pair of nodes, like [0, 1]",
                           i / 2);
        }
        if (!is_whole(end, 0, (double)n - 1)) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "an edge to node %.15g, but the nodes are 0 to %zu",
                           json_number_value(end), n - 1);
        }
        set->ends[i] = (int32_t)json_number_value(end);
    }
    for (int key = 0; key < EDGES; key++) {
        UR_TRY(read_features(set, key, cells[key], err));
    }
    return URPE_OK;
}

urpe_status ur_json_graph(const ur_table *table, const ur_row *row, ur_graph_set *set,
                          urpe_error *err) {
    json_t *cells[N_KEYS];
    for (int key = 0; key < N_KEYS; key++) {
        cells[key] = ur_parse_cell(row, ur_column_named(table, keys[key]), '.');
    }
    urpe_status status = read_graph(set, cells, err);
    for (int key = 0; key < N_KEYS; key++) {
        json_decref(cells[key]);
    }
    return status;
}

#include "data/raw_graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sizes.h"
#include "data/graph.h"

ur_schema ur_graph_schema(const ur_feature_counts features[UR_ELEMENTS], ur_recipe recipe) {
    ur_feature_counts nodes = features[UR_NODES];
    ur_schema schema = {
        .kind = UR_GRAPHS,
        .tokens = {nodes.n_fields, .coded = true},
        .edges = {features[UR_EDGES].n_fields, .coded = true},
        .n_reals = nodes.n_reals,
        .n_edge_reals = features[UR_EDGES].n_reals,
        .has_edges = true,
        .recipe = recipe,
    };
    if (nodes.n_fields + nodes.n_reals == 0) {
        schema.tokens = (ur_fields){1, .sizes = {1}};
    }
    if (!recipe.plain) {
        schema.pairs = (ur_fields){2, .sizes = {UR_DISTANCE_CLASSES, UR_RING_CLASSES}};
        schema.n_reals += UR_STRUCTURE_REALS;
    }
    return schema;
}

ur_feature_counts ur_schema_features(const ur_schema *schema, ur_element element) {
    if (element == UR_EDGES) {
        return (ur_feature_counts){schema->edges.count, schema->n_edge_reals};
    }
    return (ur_feature_counts){schema->tokens.coded ? schema->tokens.count : 0,
                               schema->n_reals - (schema->recipe.plain ? 0 : UR_STRUCTURE_REALS)};
}

urpe_status ur_check_graph_size(ur_recipe recipe, size_t n_nodes, size_t n_edges, urpe_error *err) {
    if (n_nodes > UR_MAX_NODES || n_edges > UR_MAX_EDGES) {
        return ur_fail(err, URPE_ERR_UNSUPPORTED, "a graph may have %d nodes and %d edges",
                       UR_MAX_NODES, UR_MAX_EDGES);
    }
    if (!recipe.sparse && (n_nodes > UR_MAX_DENSE_NODES || n_edges > UR_MAX_DENSE_EDGES)) {
        return ur_fail(err, URPE_ERR_UNSUPPORTED,
                       "attention over all pairs takes up to %d nodes and %d edges; for this graph "
                       "use the sparse model, --preset graph-transformer",
                       UR_MAX_DENSE_NODES, UR_MAX_DENSE_EDGES);
    }
    return URPE_OK;
}

/* A listed edge, seen from one of its ends. */
typedef struct half_edge {
    int32_t source, edge;
} half_edge;

typedef struct edge_order {
    const ur_raw_graph *graph;
    int32_t *first; /* [nodes + 2] */
    half_edge *halves;
} edge_order;

static int compare_rows(const void *rows, size_t n_words, const half_edge *a, const half_edge *b) {
    const char *bytes = rows;
    size_t size = n_words * sizeof(float);
    return size ? memcmp(bytes + (size_t)a->edge * size, bytes + (size_t)b->edge * size, size) : 0;
}

static int compare_halves(const void *x, const void *y, void *context) {
    const half_edge *a = x;
    const half_edge *b = y;
    const ur_raw_graph *g = context;
    if (a->source != b->source) {
        return a->source < b->source ? -1 : 1;
    }
    int order = compare_rows(g->categories[UR_EDGES], g->features[UR_EDGES].n_fields, a, b);
    return order ? order : compare_rows(g->reals[UR_EDGES], g->features[UR_EDGES].n_reals, a, b);
}

/* Groups both halves of every edge by their target, sorts each group and drops its repeats. */
static void order_edges(const edge_order *o) {
    const ur_raw_graph *g = o->graph;
    size_t n = g->counts[UR_NODES];
    for (size_t i = 0; i < 2 * g->counts[UR_EDGES]; i++) {
        o->first[g->ends[i] + 2]++;
    }
    for (size_t i = 0; i < n; i++) {
        o->first[i + 2] += o->first[i + 1];
    }
    for (size_t i = 0; i < 2 * g->counts[UR_EDGES]; i++) {
        o->halves[o->first[g->ends[i] + 1]++] = (half_edge){g->ends[i ^ 1], (int32_t)(i / 2)};
    }
    int32_t kept = 0;
    for (size_t i = 0; i < n; i++) {
        half_edge *group = o->halves + o->first[i];
        size_t count = (size_t)(o->first[i + 1] - o->first[i]);
        qsort_r(group, count, sizeof *group, compare_halves, (void *)g);
        o->first[i] = kept;
        for (size_t h = 0; h < count; h++) {
            if (h == 0 || compare_halves(&o->halves[kept - 1], &group[h], (void *)g) != 0) {
                o->halves[kept++] = group[h];
            }
        }
    }
    o->first[n] = kept;
}

static void copy_row(void *to, const void *from, size_t row, size_t n_words) {
    if (n_words) {
        memcpy(to, (const char *)from + row * n_words * sizeof(float), n_words * sizeof(float));
    }
}

static void fill(ur_example *example, const ur_schema *schema, const edge_order *o) {
    const ur_raw_graph *g = o->graph;
    ur_feature_counts nodes = g->features[UR_NODES];
    ur_feature_counts edges = g->features[UR_EDGES];
    for (size_t i = 0; i < example->n_tokens; i++) {
        copy_row(example->categories + i * nodes.n_fields, g->categories[UR_NODES], i,
                 nodes.n_fields);
        copy_row(example->reals + (i + 1) * schema->n_reals - nodes.n_reals, g->reals[UR_NODES], i,
                 nodes.n_reals);
    }
    memcpy(example->first_edge, o->first, (example->n_tokens + 1) * sizeof *o->first);
    for (size_t e = 0; e < example->n_edges; e++) {
        size_t listed = (size_t)o->halves[e].edge;
        example->sources[e] = o->halves[e].source;
        copy_row(example->edge_categories + e * edges.n_fields, g->categories[UR_EDGES], listed,
                 edges.n_fields);
        copy_row(example->edge_reals + e * edges.n_reals, g->reals[UR_EDGES], listed,
                 edges.n_reals);
    }
}

/* On the simple graph: without loops, and with the first of parallel edges. */
static bool add_structure(ur_example *example, const ur_schema *schema) {
    ur_edge *edges = ur_calloc(example->n_edges / 2, sizeof *edges);
    size_t count = 0;
    for (int32_t i = 0; edges && (size_t)i < example->n_tokens; i++) {
        for (int32_t e = example->first_edge[i]; e < example->first_edge[i + 1]; e++) {
            int32_t j = example->sources[e];
            if (j < i && (e == example->first_edge[i] || j != example->sources[e - 1])) {
                size_t n_fields = schema->edges.count;
                uint32_t type = n_fields ? (uint32_t)example->edge_categories[e * n_fields] : 0;
                edges[count++] = (ur_edge){j, i, (int32_t)UR_MIN(type, UR_EDGE_TYPES - 1)};
            }
        }
    }
    bool done = edges && ur_graph_structure(example, schema->n_reals, edges, count);
    free(edges);
    return done;
}

static urpe_status build(const ur_schema *schema, const edge_order *o, size_t n_labels,
                         ur_example **out, urpe_error *err) {
    size_t n = o->graph->counts[UR_NODES];
    order_edges(o);
    UR_TRY(ur_check_graph_size(schema->recipe, n, (size_t)o->first[n] / 2, err));
    ur_example *example = ur_example_create(schema, n, (size_t)o->first[n], n_labels);
    if (!example) {
        return ur_fail_memory(err);
    }
    fill(example, schema, o);
    example->identity = ur_example_hash(schema, example);
    if (!schema->recipe.plain && !add_structure(example, schema)) {
        free(example);
        return ur_fail_memory(err);
    }
    *out = example;
    return URPE_OK;
}

urpe_status ur_graph_example(const ur_schema *schema, const ur_raw_graph *graph, size_t n_labels,
                             ur_example **out, urpe_error *err) {
    *out = NULL;
    if (graph->counts[UR_NODES] == 0) {
        return ur_fail(err, URPE_ERR_FORMAT, "the graph has no nodes");
    }
    UR_TRY(ur_check_graph_size(schema->recipe, graph->counts[UR_NODES], 0, err));
    UR_TRY(ur_check_graph_size((ur_recipe){.sparse = true}, 0, graph->counts[UR_EDGES], err));
    edge_order o = {graph, ur_calloc(graph->counts[UR_NODES] + 2, sizeof(int32_t)),
                    ur_calloc(2 * graph->counts[UR_EDGES], sizeof(half_edge))};
    urpe_status status =
        o.first && o.halves ? build(schema, &o, n_labels, out, err) : ur_fail_memory(err);
    free(o.first);
    free(o.halves);
    return status;
}

/* An undirected graph with its features as a file or RDKit gives them, on its way to an example. */
#ifndef UR_DATA_RAW_GRAPH_H
#define UR_DATA_RAW_GRAPH_H

#include "data/example.h"
#include "urpe/status.h"

/* Of a graph with attention over all pairs; of any graph; and of a node's or an edge's reals. */
enum { UR_MAX_DENSE_NODES = 4096, UR_MAX_DENSE_EDGES = 262144 };
enum { UR_MAX_NODES = 1 << 26, UR_MAX_EDGES = 1 << 29, UR_MAX_REALS = 65536 };

typedef enum ur_element { UR_NODES, UR_EDGES, UR_ELEMENTS } ur_element;

/* How many features a node, or an edge, has. */
typedef struct ur_feature_counts {
    size_t n_fields, n_reals;
} ur_feature_counts;

/* The arrays are borrowed. */
typedef struct ur_raw_graph {
    size_t counts[UR_ELEMENTS];
    const int32_t *ends; /* [edges, 2], from 0 */
    const int32_t *categories[UR_ELEMENTS];
    const float *reals[UR_ELEMENTS];
    ur_feature_counts features[UR_ELEMENTS];
} ur_raw_graph;

/* For graphs with any integers as categories. Nodes without features get one constant field. */
ur_schema ur_graph_schema(const ur_feature_counts features[UR_ELEMENTS], ur_recipe recipe);

/* The other way: what the graphs of a schema bring. */
ur_feature_counts ur_schema_features(const ur_schema *schema, ur_element element);

/* URPE_ERR_UNSUPPORTED, naming the sparse model, if the recipe's attention can't take so large a
 * graph.
 */
urpe_status ur_check_graph_size(ur_recipe recipe, size_t n_nodes, size_t n_edges, urpe_error *err);

/* All but the eigenvectors. An edge that is listed again, in either direction and with the same
 * features, counts once. */
urpe_status ur_graph_example(const ur_schema *schema, const ur_raw_graph *graph, size_t n_labels,
                             ur_example **out, urpe_error *err);

#endif

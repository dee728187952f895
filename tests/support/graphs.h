/* Generated graphs, for tests and benchmarks that have no RDKit. */
#ifndef TESTS_SUPPORT_GRAPHS_H
#define TESTS_SUPPORT_GRAPHS_H

#include "data/dataset.h"

/* Molecule-like graphs of `smallest` to `largest` nodes: trees with a few rings, some in two
 * pieces. The two targets count nodes of one type and bonds between two types; a tenth of the
 * second's labels are missing. */
ur_dataset random_graphs(size_t count, size_t smallest, size_t largest, uint64_t seed);

/* Graphs of 1 to 24 nodes with loops, repeated edges and isolated nodes, categories and reals on
 * both nodes and edges, and noise for eigenvectors. A node's label is its first category, and a
 * graph's the share of nodes whose label is 0. */
ur_dataset awkward_graphs(ur_recipe recipe, size_t count, bool per_node, uint64_t seed);

/* A graph without features. Release it with free(). */
ur_example *bare_graph(size_t n_nodes, const int32_t *ends, size_t n_edges);

#endif

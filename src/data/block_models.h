/* PATTERN and CLUSTER (Dwivedi et al. 2020): node classification on stochastic block models. */
#ifndef UR_DATA_BLOCK_MODELS_H
#define UR_DATA_BLOCK_MODELS_H

#include <stdbool.h>

#include "base/random.h"

enum { UR_PATTERNS = 100, UR_MOST_BLOCK_NODES = 6 * 34 };

typedef struct ur_block_graph {
    size_t n_nodes, n_edges;
    int32_t features[UR_MOST_BLOCK_NODES], labels[UR_MOST_BLOCK_NODES];
    int32_t ends[UR_MOST_BLOCK_NODES * UR_MOST_BLOCK_NODES]; /* [n_edges, 2] */
} ur_block_graph;

/* Five communities, and the pattern that the key determines. Its nodes have the label 1. */
void ur_pattern_draw(ur_block_graph *graph, ur_random *random, uint64_t pattern_key);

/* Six communities, which are the labels. One node in each shows its label, plus 1. */
void ur_cluster_draw(ur_block_graph *graph, ur_random *random);

#endif

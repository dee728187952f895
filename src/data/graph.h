/* Structure features of an undirected graph. None depends on how the nodes are numbered. */
#ifndef UR_DATA_GRAPH_H
#define UR_DATA_GRAPH_H

#include "data/example.h"

enum {
    UR_EDGE_TYPES = 8,
    UR_MAX_DISTANCE = 24,
    /* The first pair field: the distance, clamped; unreachable; or a neighbour's edge type. */
    UR_UNREACHABLE = UR_MAX_DISTANCE + 1,
    UR_FIRST_EDGE_CLASS = UR_UNREACHABLE + 1,
    UR_DISTANCE_CLASSES = UR_FIRST_EDGE_CLASS + UR_EDGE_TYPES,
    /* The second: 0, or the smallest ring that holds both: 1 for three nodes, up to 9 or more. */
    UR_RING_SIZES = 7,
    UR_RING_CLASSES = UR_RING_SIZES + 1,
    UR_LARGEST_RING = 64, /* a longer cycle counts as a chain */
    UR_RING_DENSITY = 4,  /* with more edges per node, rings are everywhere and are not sought */
    /* A node's first real features: the chance that a random walk is back after 2, 3, ... steps;
     * its ring edges by the size of their smallest ring; its edges by type. */
    UR_WALK_STEPS = 16,
    UR_STRUCTURE_REALS = UR_WALK_STEPS + UR_RING_SIZES + UR_EDGE_TYPES
};

typedef struct ur_edge {
    int32_t a, b, type;
} ur_edge;

/* Fills both pair fields and the first UR_STRUCTURE_REALS of each token's n_reals, in a new
 * example. Each edge is listed once. False if memory runs out. */
bool ur_graph_structure(ur_example *example, size_t n_reals, const ur_edge *edges, size_t n_edges);

#endif

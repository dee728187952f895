/* The shortest paths between all nodes of each graph in a batch, as Graphormer reads them. Each
 * graph has a virtual node before its own, so its pairs are (n + 1)^2, by query and then by key. */
#ifndef UR_DATA_PATHS_H
#define UR_DATA_PATHS_H

#include "data/batch.h"

enum { UR_NO_PATH = -1, UR_VIRTUAL_PAIR = -2 };

typedef struct ur_paths {
    size_t n_pairs, n_paths;
    int32_t *distances; /* [n_pairs]: in edges, or one of the two above */
    int32_t *paths;     /* [n_pairs]: the path's first `most_hops` edges, or -1 if there are none */
    int64_t *offsets;   /* [n_paths + 1]: of each path's hops */
    int32_t *hops;      /* edge * most_hops + its place on the path, counted from the query */
} ur_paths;

/* Of several shortest paths it takes the one that Floyd and Warshall's method keeps, with the
 * nodes tried in ascending order. False if the arena runs out of memory. */
bool ur_shortest_paths(ur_paths *paths, const ur_batch *batch, const ur_edge_batch *edges,
                       size_t most_hops, ur_arena *arena);

#endif

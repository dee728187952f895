/* Floyd and Warshall's path is the one whose highest inner node is lowest, and so on in both its
 * halves. That is found by a search from each node, in time n * edges. */
#include "data/paths.h"

#include "base/sizes.h"

/* One graph. Its arrays are [n, side], and start at its pair of the first real nodes. */
typedef struct graph_paths {
    size_t n, side, first_node;
    const ur_edge_batch *edges;
    int32_t *distances, *paths;
    int32_t *highest; /* inner node; -1 for neighbours */
    int32_t *order;   /* the nodes by their distance, ended by -1 */
} graph_paths;

static void search(const graph_paths *g, size_t from) {
    const int64_t *offsets = g->edges->offsets + g->first_node;
    int32_t *distances = g->distances + from * g->side;
    int32_t *highest = g->highest + from * g->side;
    int32_t *queue = g->order + from * g->side;
    for (size_t j = 0; j < g->n; j++) {
        distances[j] = UR_NO_PATH;
    }
    distances[from] = 0;
    queue[0] = (int32_t)from;
    size_t reached = 1;
    for (size_t head = 0; head < reached; head++) {
        int32_t node = queue[head];
        int32_t through = head ? UR_MAX(highest[node], node) : -1;
        for (int64_t e = offsets[node]; e < offsets[node + 1]; e++) {
            int32_t next = g->edges->sources[e] - (int32_t)g->first_node;
            if (distances[next] == UR_NO_PATH) {
                distances[next] = distances[node] + 1;
                highest[next] = through;
                queue[reached++] = next;
            } else if (distances[next] == distances[node] + 1) {
                highest[next] = UR_MIN(highest[next], through);
            }
        }
    }
    queue[reached] = -1;
}

static size_t node_before(const graph_paths *g, size_t from, size_t to) {
    while (g->highest[from * g->side + to] >= 0) {
        from = (size_t)g->highest[from * g->side + to];
    }
    return from;
}

static int32_t edge_between(const graph_paths *g, size_t from, size_t to) {
    int64_t e = g->edges->offsets[g->first_node + to];
    while ((size_t)g->edges->sources[e] != g->first_node + from) {
        e++;
    }
    return (int32_t)e;
}

/* A path is that to the node before its end, and one hop more unless that one is full. */
static void list_paths(ur_paths *out, const graph_paths *g, size_t from, size_t most_hops) {
    int32_t *paths = g->paths + from * g->side;
    for (const int32_t *to = g->order + from * g->side + 1; *to >= 0; to++) {
        size_t before = node_before(g, from, (size_t)*to);
        size_t hop = (size_t)g->distances[from * g->side + before];
        if (hop >= most_hops) {
            paths[*to] = paths[before];
            continue;
        }
        int32_t *hops = out->hops + out->offsets[out->n_paths];
        for (size_t m = 0; m < hop; m++) {
            hops[m] = out->hops[(size_t)out->offsets[paths[before]] + m];
        }
        hops[hop] = edge_between(g, before, (size_t)*to) * (int32_t)most_hops + (int32_t)hop;
        paths[*to] = (int32_t)out->n_paths++;
        out->offsets[out->n_paths] = out->offsets[out->n_paths - 1] + (int64_t)hop + 1;
    }
}

bool ur_shortest_paths(ur_paths *paths, const ur_batch *batch, const ur_edge_batch *edges,
                       size_t most_hops, ur_arena *arena) {
    size_t n_pairs = batch->n_pairs + 2 * batch->n_tokens + batch->n_examples;
    int32_t *arrays = ur_arena_alloc(arena, 4 * n_pairs + 1, sizeof *arrays);
    graph_paths *graphs = ur_arena_alloc(arena, batch->n_examples, sizeof *graphs);
    if (!arrays || !graphs || n_pairs > INT32_MAX || edges->n_edges * most_hops > INT32_MAX) {
        return false;
    }
    *paths = (ur_paths){.n_pairs = n_pairs, .distances = arrays, .paths = arrays + n_pairs};
    for (size_t p = 0; p < n_pairs; p++) {
        paths->distances[p] = UR_VIRTUAL_PAIR;
        paths->paths[p] = -1;
    }
    for (size_t e = 0, first_pair = 0; e < batch->n_examples; e++) {
        size_t n = (size_t)(batch->offsets[e + 1] - batch->offsets[e]);
        int32_t *start = arrays + first_pair + n + 2;
        graphs[e] =
            (graph_paths){n,     n + 1,           (size_t)batch->offsets[e], edges,
                          start, start + n_pairs, start + 2 * n_pairs,       start + 3 * n_pairs};
        for (size_t i = 0; i < n; i++) {
            search(&graphs[e], i);
        }
        first_pair += (n + 1) * (n + 1);
    }
    size_t n_paths = 0;
    size_t n_hops = 0;
    for (size_t p = 0; p < n_pairs; p++) {
        bool listed = paths->distances[p] > 0 && (size_t)paths->distances[p] <= most_hops;
        n_paths += listed;
        n_hops += listed ? (size_t)paths->distances[p] : 0;
    }
    paths->offsets = ur_arena_alloc(arena, n_paths + 1, sizeof(int64_t));
    paths->hops = ur_arena_alloc(arena, n_hops, sizeof(int32_t));
    if (!paths->offsets || !paths->hops) {
        return false;
    }
    paths->offsets[0] = 0;
    for (size_t e = 0; most_hops > 0 && e < batch->n_examples; e++) {
        for (size_t i = 0; i < graphs[e].n; i++) {
            list_paths(paths, &graphs[e], i, most_hops);
        }
    }
    return true;
}

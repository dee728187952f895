#include "data/graph.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

enum { PAIR_FIELDS = 2, FAR = 1 << 20, NO_EDGE = -1 };

typedef struct link {
    int32_t node, edge;
} link;

typedef struct ring_edge {
    int32_t size; /* of the shortest cycle through the edge; 0 if there is none */
    bool unique, covered;
} ring_edge;

typedef struct graph {
    size_t n, n_edges;
    const ur_edge *edges;
    int32_t *first; /* node i's links are first[i] to first[i + 1] - 1 */
    link *links;
    ring_edge *rings;
    int32_t *distance, *other_distance, *n_paths, *queue;
    float *walk, *next_walk;
} graph;

static void link_edges(graph *g) {
    for (size_t e = 0; e < g->n_edges; e++) {
        g->first[g->edges[e].a + 2]++;
        g->first[g->edges[e].b + 2]++;
    }
    for (size_t i = 0; i < g->n; i++) {
        g->first[i + 2] += g->first[i + 1];
    }
    for (int32_t e = 0; (size_t)e < g->n_edges; e++) {
        ur_edge edge = g->edges[e];
        g->links[g->first[edge.a + 1]++] = (link){edge.b, e};
        g->links[g->first[edge.b + 1]++] = (link){edge.a, e};
    }
}

static int32_t degree(const graph *g, int32_t node) {
    return g->first[node + 1] - g->first[node];
}

/* Breadth-first distances up to `limit`, without one edge. n_paths counts the shortest paths up to
 * two, and the queue ends up holding the nodes reached, nearest first. Returns their number. */
static size_t search(const graph *g, int32_t source, int32_t without, int32_t limit,
                     int32_t *distance) {
    for (size_t i = 0; i < g->n; i++) {
        distance[i] = FAR;
    }
    distance[source] = 0;
    g->n_paths[source] = 1;
    g->queue[0] = source;
    size_t reached = 1;
    for (size_t head = 0; head < reached && distance[g->queue[head]] < limit; head++) {
        int32_t node = g->queue[head];
        for (int32_t l = g->first[node]; l < g->first[node + 1]; l++) {
            int32_t next = g->links[l].node;
            if (g->links[l].edge == without) {
                continue;
            }
            if (distance[next] == FAR) {
                distance[next] = distance[node] + 1;
                g->n_paths[next] = g->n_paths[node];
                g->queue[reached++] = next;
            } else if (distance[next] == distance[node] + 1) {
                g->n_paths[next] = 2;
            }
        }
    }
    return reached;
}

/* Follows a walk from the last search's source. It is reversible, so it is back after a + b steps
 * with the chance degree(source) * the sum over j of p_a(j) p_b(j) / degree(j): half the steps do.
 */
static void return_chances(const graph *g, int32_t source, size_t reached, float *chances) {
    float *walk = g->walk; /* p(j) / degree(j) */
    float *next = g->next_walk;
    memset(walk, 0, g->n * sizeof *walk);
    memset(next, 0, g->n * sizeof *next);
    float source_degree = (float)degree(g, source);
    walk[source] = 1 / source_degree;
    for (int32_t step = 1; 2 * step - 3 < UR_WALK_STEPS; step++) {
        float odd = 0;
        float even = 0;
        for (size_t q = 0; q < reached && g->distance[g->queue[q]] <= step; q++) {
            int32_t node = g->queue[q];
            float chance = 0;
            for (int32_t l = g->first[node]; l < g->first[node + 1]; l++) {
                chance += walk[g->links[l].node];
            }
            next[node] = chance / (float)degree(g, node);
            odd += chance * walk[node];
            even += chance * next[node];
        }
        if (step > 1) {
            chances[2 * step - 3] = source_degree * odd;
        }
        if (2 * step - 2 < UR_WALK_STEPS) {
            chances[2 * step - 2] = source_degree * even;
        }
        float *done = walk;
        walk = next;
        next = done;
    }
}

static void describe_node(const graph *g, int32_t node, uint8_t *pairs, float *reals) {
    size_t reached = search(g, node, NO_EDGE, FAR, g->distance);
    for (size_t j = 0; j < g->n; j++) {
        int32_t d = g->distance[j];
        pairs[j * PAIR_FIELDS] = (uint8_t)(d == FAR ? UR_UNREACHABLE : UR_MIN(d, UR_MAX_DISTANCE));
    }
    if (reached > 1) {
        return_chances(g, node, reached, reals);
    }
    for (int32_t l = g->first[node]; l < g->first[node + 1]; l++) {
        int32_t type = g->edges[g->links[l].edge].type;
        int32_t ring = g->rings[g->links[l].edge].size;
        pairs[(size_t)g->links[l].node * PAIR_FIELDS] = (uint8_t)(UR_FIRST_EDGE_CLASS + type);
        reals[UR_WALK_STEPS + UR_RING_SIZES + type]++;
        if (ring) {
            reals[UR_WALK_STEPS + UR_MIN(ring - 3, UR_RING_SIZES - 1)]++;
        }
    }
}

static void measure_rings(const graph *g) {
    for (int32_t e = 0; (size_t)e < g->n_edges; e++) {
        ur_edge edge = g->edges[e];
        if (degree(g, edge.a) > 1 && degree(g, edge.b) > 1) {
            search(g, edge.a, e, UR_LARGEST_RING - 1, g->distance);
            int32_t around = g->distance[edge.b];
            if (around >= 2 && around != FAR) {
                g->rings[e] = (ring_edge){around + 1, g->n_paths[edge.b] == 1, false};
            }
        }
    }
}

static bool on_cycle(const graph *g, int32_t node, int32_t size) {
    return g->distance[node] + g->other_distance[node] == size - 1;
}

/* Gives the ring class to all pairs on the shortest cycles through edge e. */
static void mark_ring(const graph *g, int32_t e, uint8_t *pairs) {
    int32_t size = g->rings[e].size;
    search(g, g->edges[e].a, e, size - 1, g->distance);
    size_t reached = search(g, g->edges[e].b, e, size - 1, g->other_distance);
    size_t n_members = 0;
    for (size_t q = 0; q < reached; q++) {
        if (on_cycle(g, g->queue[q], size)) {
            g->queue[n_members++] = g->queue[q];
        }
    }
    uint8_t ring_class = (uint8_t)UR_MIN(size - 2, UR_RING_SIZES);
    for (size_t a = 0; a < n_members; a++) {
        int32_t node = g->queue[a];
        for (size_t b = 0; b < n_members; b++) {
            uint8_t *pair = pairs + ((size_t)node * g->n + (size_t)g->queue[b]) * PAIR_FIELDS + 1;
            *pair = *pair ? UR_MIN(*pair, ring_class) : ring_class;
        }
        for (int32_t l = g->first[node]; g->rings[e].unique && l < g->first[node + 1]; l++) {
            ring_edge *ring = &g->rings[g->links[l].edge];
            ring->covered |= ring->size == size && on_cycle(g, g->links[l].node, size);
        }
    }
}

/* A ring is the only shortest cycle through some edge; a cycle basis would depend on numbering.
 * An edge that lies on no ring of its own size, as in a cage, joins all its shortest cycles. */
static void mark_rings(const graph *g, uint8_t *pairs) {
    for (int unique = 1; unique >= 0; unique--) {
        for (int32_t e = 0; (size_t)e < g->n_edges; e++) {
            if (g->rings[e].size && !g->rings[e].covered && g->rings[e].unique == unique) {
                mark_ring(g, e, pairs);
            }
        }
    }
}

bool ur_graph_structure(ur_example *example, size_t n_reals, const ur_edge *edges, size_t n_edges) {
    size_t n = example->n_tokens;
    int32_t *integers = ur_calloc(5 * n + 2, sizeof *integers);
    float *floats = ur_calloc(2 * n, sizeof *floats);
    link *links = ur_calloc(2 * n_edges, sizeof *links);
    ring_edge *rings = ur_calloc(n_edges, sizeof *rings);
    bool ok = integers && floats && links && rings;
    if (ok) {
        graph g = {
            .n = n,
            .n_edges = n_edges,
            .edges = edges,
            .links = links,
            .rings = rings,
            .distance = integers,
            .other_distance = integers + n,
            .n_paths = integers + 2 * n,
            .queue = integers + 3 * n,
            .first = integers + 4 * n,
            .walk = floats,
            .next_walk = floats + n,
        };
        link_edges(&g);
        if (n_edges <= UR_RING_DENSITY * n) {
            measure_rings(&g);
            mark_rings(&g, example->pairs);
        }
        for (size_t i = 0; i < n; i++) {
            describe_node(&g, (int32_t)i, example->pairs + i * n * PAIR_FIELDS,
                          example->reals + i * n_reals);
        }
    }
    free(integers);
    free(floats);
    free(links);
    free(rings);
    return ok;
}

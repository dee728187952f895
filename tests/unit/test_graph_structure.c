#include <stdlib.h>

#include "base/sizes.h"
#include "data/graph.h"
#include "support/check.h"

static const ur_schema schema = {.pairs = {2, .sizes = {UR_DISTANCE_CLASSES, UR_RING_CLASSES}},
                                 .n_reals = UR_STRUCTURE_REALS};

static ur_example *describe(size_t n, const ur_edge *edges, size_t n_edges) {
    ur_example *example = ur_example_create(&schema, n, 0, 0);
    CHECK(example && ur_graph_structure(example, UR_STRUCTURE_REALS, edges, n_edges));
    return example;
}

static int pair(const ur_example *g, size_t i, size_t j, size_t field) {
    return g->pairs[2 * (i * g->n_tokens + j) + field];
}

/* Naphthalene (0 to 9, fused at 0 and 5), a substituent 10, and a lone node 11. */
static void test_fused_rings(void) {
    ur_edge edges[12] = {[10] = {0, 5, 6}, [11] = {1, 10, 2}};
    for (int32_t i = 0; i < 10; i++) {
        edges[i] = (ur_edge){i, (i + 1) % 10, 6};
    }
    ur_example *g = describe(12, edges, UR_COUNT(edges));
    CHECK(pair(g, 3, 3, 0) == 0 && pair(g, 2, 7, 0) == 5 && pair(g, 11, 0, 0) == UR_UNREACHABLE);
    CHECK(pair(g, 10, 1, 0) == UR_FIRST_EDGE_CLASS + 2);
    CHECK(pair(g, 1, 4, 1) == 4 && pair(g, 0, 7, 1) == 4);
    CHECK(pair(g, 1, 6, 1) == 0 && pair(g, 10, 1, 1) == 0);
    CHECK(g->reals[UR_WALK_STEPS + 3] == 3 &&
          g->reals[UR_STRUCTURE_REALS + UR_WALK_STEPS + 3] == 2);
    free(g);
}

/* By powers of the transition matrix. */
static void check_walks(const ur_example *g, const ur_edge *edges, size_t n_edges) {
    size_t n = g->n_tokens;
    double *degree = test_alloc(n, sizeof *degree);
    for (size_t e = 0; e < n_edges; e++) {
        degree[edges[e].a]++;
        degree[edges[e].b]++;
    }
    for (size_t i = 0; i < n; i++) {
        double *p = test_alloc(n, sizeof *p);
        p[i] = 1;
        for (int step = 1; step <= UR_WALK_STEPS + 1; step++) {
            double *next = test_alloc(n, sizeof *next);
            for (const ur_edge *e = edges; e < edges + n_edges; e++) {
                next[e->a] += p[e->b] / degree[e->b];
                next[e->b] += p[e->a] / degree[e->a];
            }
            p = next;
            if (step > 1) {
                CHECK_NEAR(g->reals[i * UR_STRUCTURE_REALS + step - 2], p[i], 1e-5);
            }
        }
    }
}

static void test_numbering_plays_no_part(ur_random *random, size_t n, size_t sparsity) {
    ur_edge *edges = test_alloc(n * n, sizeof *edges);
    ur_edge *moved = test_alloc(n * n, sizeof *moved);
    size_t *place = test_alloc(n, sizeof *place);
    size_t n_edges = 0;
    for (int32_t i = 0; (size_t)i < n; i++) {
        place[i] = (size_t)i;
        for (int32_t j = 0; j < i; j++) {
            if (one_in(random, sparsity)) {
                edges[n_edges++] = (ur_edge){i, j, (int32_t)ur_random_below(random, UR_EDGE_TYPES)};
            }
        }
    }
    ur_random_shuffle(random, place, n);
    for (size_t e = 0; e < n_edges; e++) {
        moved[n_edges - 1 - e] =
            (ur_edge){(int32_t)place[edges[e].b], (int32_t)place[edges[e].a], edges[e].type};
    }
    ur_example *a = describe(n, edges, n_edges);
    ur_example *b = describe(n, moved, n_edges);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < 2 * n; j++) {
            CHECK(pair(a, i, j / 2, j % 2) == pair(b, place[i], place[j / 2], j % 2));
        }
        CHECK_ARRAY(b->reals + place[i] * UR_STRUCTURE_REALS,
                    widened(a->reals + i * UR_STRUCTURE_REALS, UR_STRUCTURE_REALS),
                    UR_STRUCTURE_REALS, 1e-6);
    }
    check_walks(a, edges, n_edges);
    free(a);
    free(b);
    test_release();
}

int main(void) {
    test_fused_rings();
    ur_random random = {1, 0};
    for (size_t i = 0; i < 200; i++) {
        check_case("graph %zu", i);
        test_numbering_plays_no_part(&random, 1 + i % 24, 2 + i % 11);
    }
    return 0;
}

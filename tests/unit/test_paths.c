/* The paths against Floyd and Warshall's method itself. */
#include <stdlib.h>

#include "data/paths.h"
#include "support/check.h"
#include "support/graphs.h"

enum { MOST = 24, FAR = 1000, HOPS = 4 };

typedef struct floyd {
    int distance[MOST][MOST], next[MOST][MOST];
} floyd;

static void solve(floyd *f, const ur_example *g) {
    int n = (int)g->n_tokens;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            f->distance[i][j] = FAR;
            f->next[i][j] = j;
        }
        for (int32_t e = g->first_edge[i]; e < g->first_edge[i + 1]; e++) {
            f->distance[i][g->sources[e]] = 1;
        }
        f->distance[i][i] = 0;
    }
    for (int step = 0; step < n * n * n; step++) {
        int k = step / (n * n);
        int i = step / n % n;
        int j = step % n;
        if (f->distance[i][k] + f->distance[k][j] < f->distance[i][j]) {
            f->distance[i][j] = f->distance[i][k] + f->distance[k][j];
            f->next[i][j] = f->next[i][k];
        }
    }
}

static void check_pair(const floyd *f, const ur_paths *paths, const ur_edge_batch *edges,
                       int first_node, size_t pair, int from, int to) {
    int distance = f->distance[from][to];
    CHECK(paths->distances[pair] == (distance == FAR ? UR_NO_PATH : distance));
    int32_t path = paths->paths[pair];
    CHECK((path < 0) == (distance == 0 || distance == FAR));
    if (path < 0) {
        return;
    }
    CHECK(paths->offsets[path + 1] - paths->offsets[path] == (distance < HOPS ? distance : HOPS));
    for (int64_t at = paths->offsets[path]; at < paths->offsets[path + 1]; at++) {
        int32_t edge = paths->hops[at] / HOPS;
        CHECK(paths->hops[at] % HOPS == at - paths->offsets[path]);
        CHECK(edges->sources[edge] == first_node + from);
        from = f->next[from][to];
        CHECK(edges->sources[edges->reverses[edge]] == first_node + from);
    }
}

int main(void) {
    ur_dataset data = awkward_graphs((ur_recipe){.plain = true}, 200, false, 1);
    ur_examples graphs = ur_dataset_part(&data, UR_TRAIN);
    ur_schema bare = {.has_edges = true};
    ur_input_statistics none = {0};
    ur_arena arena = {.allocator = &ur_host_allocator};
    ur_batch batch;
    ur_edge_batch edges;
    ur_paths paths;
    CHECK(ur_batch_pack(&batch, graphs, &bare, &none, 0, &arena));
    CHECK(ur_batch_edges(&edges, graphs, &bare, &none, false, &arena));
    CHECK(ur_shortest_paths(&paths, &batch, &edges, HOPS, &arena));
    size_t pair = 0;
    for (size_t g = 0; g < graphs.count; g++) {
        floyd f = {0};
        solve(&f, graphs.items[g]);
        int side = (int)graphs.items[g]->n_tokens + 1;
        for (int p = 0; p < side * side; p++, pair++) {
            if (p < side || p % side == 0) {
                CHECK(paths.distances[pair] == UR_VIRTUAL_PAIR && paths.paths[pair] < 0);
            } else {
                check_pair(&f, &paths, &edges, (int)batch.offsets[g], pair, p / side - 1,
                           p % side - 1);
            }
        }
    }
    CHECK(pair == paths.n_pairs);
    ur_arena_free(&arena);
    ur_dataset_clear(&data);
    test_release();
    return 0;
}

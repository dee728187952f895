/* large_graph NODES THREADS FOLDER writes a block-model graph of ten communities as nodes.csv and
 * edges.csv, and prints the time and the largest residual of its eight eigenvectors. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/listener.h"
#include "base/random.h"
#include "base/sizes.h"
#include "spectral/laplacian.h"

enum { COMMUNITIES = 10, EDGES_PER_NODE = 5, VECTORS = 8 };

static void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "large_graph: %s\n", problem);
        exit(1); /* NOLINT(concurrency-mt-unsafe): no other thread is at work */
    }
}

/* Node i is in community i % 10. Four edges in five stay within a community. */
static int32_t *draw_edges(size_t n, ur_random *random) {
    int32_t *ends = ur_calloc(n * EDGES_PER_NODE * 2, sizeof *ends);
    require(ends, "out of memory");
    for (size_t e = 0; e < n * EDGES_PER_NODE; e++) {
        size_t from = ur_random_below(random, n);
        size_t away = ur_random_below(random, 5) ? 0 : 1 + ur_random_below(random, COMMUNITIES - 1);
        size_t to = ur_random_below(random, n / COMMUNITIES) * COMMUNITIES;
        ends[2 * e] = (int32_t)from;
        ends[2 * e + 1] = (int32_t)(to + (from + away) % COMMUNITIES);
    }
    return ends;
}

static FILE *start_table(const char *folder, const char *name, const char *header) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "we");
    require(file && fputs(header, file) >= 0, "can't write to the folder");
    return file;
}

static void write_tables(const char *folder, size_t n, const int32_t *ends) {
    FILE *nodes = start_table(folder, "nodes.csv", "node,label\n");
    for (size_t i = 0; i < n; i++) {
        fprintf(nodes, "%zu,%zu\n", i, i % COMMUNITIES);
    }
    FILE *edges = start_table(folder, "edges.csv", "source,target\n");
    for (size_t e = 0; e < n * EDGES_PER_NODE; e++) {
        fprintf(edges, "%d,%d\n", ends[2 * e], ends[2 * e + 1]);
    }
    require(fclose(nodes) == 0 && fclose(edges) == 0, "can't write to the folder");
}

/* |M x - (x' M x) x| / |x| for M = I - Laplacian and the stored vector x. */
static double residual(const ur_example *g, const double *factors, size_t column) {
    const float *x = g->eigenvectors + column;
    double xx = 0;
    double xy = 0;
    double yy = 0;
    for (size_t i = 0; i < g->n_tokens; i++) {
        double y = 0;
        for (int32_t e = g->first_edge[i]; e < g->first_edge[i + 1]; e++) {
            size_t j = (size_t)g->sources[e];
            y += factors[i] * factors[j] * x[j * VECTORS];
        }
        xx += (double)x[i * VECTORS] * x[i * VECTORS];
        xy += x[i * VECTORS] * y;
        yy += y * y;
    }
    return sqrt(fabs(yy - xy * xy / xx) / xx);
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: large_graph NODES THREADS FOLDER");
    size_t n = ur_round_up(strtoul(argv[1], NULL, 10), COMMUNITIES);
    int n_threads = (int)strtol(argv[2], NULL, 10);
    require(n > 0 && n <= UR_MAX_NODES && n_threads > 0, "NODES or THREADS is out of range");
    int32_t *ends = draw_edges(n, &(ur_random){0, 0});
    write_tables(argv[3], n, ends);

    ur_raw_graph raw = {{n, n * EDGES_PER_NODE}, .ends = ends};
    ur_recipe recipe = {.plain = true, .sparse = true, .n_eigenvectors = VECTORS};
    ur_schema schema = ur_graph_schema(raw.features, recipe);
    ur_example *graph = NULL;
    urpe_error err;
    double began = ur_now();
    require(ur_encode_graph(&schema, &raw, 1, n_threads, &graph, &err) == URPE_OK, err.message);
    double seconds = ur_now() - began;

    double *factors = ur_degree_factors(graph);
    require(factors, "out of memory");
    double worst = 0;
    for (size_t column = 0; column < VECTORS; column++) {
        double value = residual(graph, factors, column);
        require(!isnan(value), "a residual is NaN");
        worst = fmax(worst, value);
    }
    printf("{\"seconds\": %.1f, \"residual\": %.3g}\n", seconds, worst);
    free(factors);
    free(graph);
    free(ends);
    return 0;
}

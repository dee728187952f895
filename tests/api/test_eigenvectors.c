/* Repeated eigenvalues leave the vectors open, so these tests go by residuals and by values. */
#include <math.h>
#include <stdlib.h>

#include "spectral/laplacian.h"
#include "support/check.h"
#include "support/graphs.h"

enum { N = 256, COUNT = 9 };
typedef enum shape { RING, TORUS, CUBE, TWINS, DUST, STAR, RANDOM, EMPTY, SHAPES } shape;

static int32_t neighbour(shape kind, int32_t i, int32_t way, ur_random *random) {
    switch (kind) {
    case RING:
        return (i + 1) % N;
    case TORUS:
        return way % 2 ? (i + 16) % N : i / 16 * 16 + (i + 1) % 16;
    case CUBE:
        return i ^ (1 << way);
    case TWINS: /* four copies of one ring */
        return (i + 4) % N;
    case DUST: /* more components than the solver has vectors */
        return i ^ 1;
    case STAR:
        return i ? 0 : 1;
    default:
        return way ? -1 : (int32_t)ur_random_below(random, N);
    }
}

static ur_example *make_graph(shape kind, uint64_t seed) {
    int32_t ends[16 * N];
    size_t n_edges = 0;
    ur_random random = {seed, 0};
    for (int32_t i = 0; kind != EMPTY && i < 8 * N; i++) {
        ends[2 * n_edges] = i / 8;
        ends[2 * n_edges + 1] = neighbour(kind, i / 8, i % 8, &random);
        n_edges += ends[2 * n_edges + 1] >= 0;
    }
    return bare_graph(N, ends, n_edges);
}

/* Checks that the vectors are orthonormal eigenvectors, and gives their eigenvalues. */
static void check_vectors(const ur_example *g, const double *vectors, double values[COUNT]) {
    double *factors = ur_degree_factors(g);
    CHECK(factors);
    for (size_t c = 0; c < COUNT; c++) {
        double image[N];
        double products[COUNT] = {0};
        double squares = 0;
        values[c] = 0;
        for (size_t i = 0; i < N; i++) {
            image[i] = vectors[i * COUNT + c];
            for (int32_t e = g->first_edge[i]; e < g->first_edge[i + 1]; e++) {
                size_t j = (size_t)g->sources[e];
                image[i] -= factors[i] * factors[j] * vectors[j * COUNT + c];
            }
            values[c] += image[i] * vectors[i * COUNT + c];
            for (size_t d = 0; d < COUNT; d++) {
                products[d] += vectors[i * COUNT + c] * vectors[i * COUNT + d];
            }
        }
        for (size_t i = 0; i < N; i++) {
            squares += pow(image[i] - values[c] * vectors[i * COUNT + c], 2);
        }
        CHECK_NEAR(sqrt(squares), 0, 1e-5);
        for (size_t d = 0; d < COUNT; d++) {
            CHECK_NEAR(products[d], c == d, 1e-6);
        }
    }
    free(factors);
}

static void test_solvers_agree(shape kind) {
    ur_example *g = make_graph(kind, 0);
    double vectors[3][N * COUNT];
    double values[2][COUNT];
    urpe_error err;
    CHECK(ur_dense_eigenvectors(g, COUNT, vectors[0], &err) == URPE_OK);
    CHECK(ur_sparse_eigenvectors(g, COUNT, 1, vectors[1], &err) == URPE_OK);
    CHECK(ur_sparse_eigenvectors(g, COUNT, 3, vectors[2], &err) == URPE_OK);
    check_vectors(g, vectors[0], values[0]);
    check_vectors(g, vectors[1], values[1]);
    for (size_t c = 0; c < COUNT; c++) {
        CHECK_NEAR(values[1][c], values[0][c], 1e-6);
    }
    for (size_t i = 0; i < (size_t)N * COUNT; i++) {
        CHECK_NEAR(vectors[2][i], vectors[1][i], 1e-9);
    }
    free(g);
}

static void test_path_of_three(void) {
    ur_raw_graph path = {{3, 2}, .ends = (int32_t[]){0, 1, 1, 2}};
    ur_schema schema =
        ur_graph_schema(path.features, (ur_recipe){.plain = true, .n_eigenvectors = 3});
    ur_example *g = NULL;
    CHECK_OK(ur_encode_graph(&schema, &path, 0, 1, &g, &check_error));
    const double half = sqrt(0.5);
    CHECK_ARRAY(g->eigenvectors, ((double[]){half, 0.5, 0, 0, -half, 0, -half, 0.5, 0}), 9, 1e-6);
    free(g);
}

int main(void) {
    test_path_of_three();
    /* All at once, which the serial OpenBLAS would not survive unguarded. */
#pragma omp parallel for num_threads(4) schedule(dynamic)
    for (int i = 0; i < 2 * SHAPES; i++) {
        test_solvers_agree((shape)(i % SHAPES));
    }
    return 0;
}

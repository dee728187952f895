#include "spectral/laplacian.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sizes.h"

/* Past this many nodes the iterative solver is the quicker. */
static const size_t most_dense_nodes = 512;

double *ur_degree_factors(const ur_example *graph) {
    double *factors = ur_calloc(graph->n_tokens, sizeof *factors);
    for (size_t i = 0; factors && i < graph->n_tokens; i++) {
        factors[i] = 1 / sqrt(fmax(graph->first_edge[i + 1] - graph->first_edge[i], 1));
    }
    return factors;
}

urpe_status ur_dense_eigenvectors(const ur_example *graph, size_t count, double *vectors,
                                  urpe_error *err) {
    size_t n = graph->n_tokens;
    double *factors = ur_degree_factors(graph);
    double *matrix = ur_calloc(n * (n + 1), sizeof *matrix); /* and the eigenvalues */
    lapack_int *support = ur_calloc(2 * n, sizeof *support);
    lapack_int info = LAPACK_WORK_MEMORY_ERROR;
    lapack_int found = 0;
    if (factors && matrix && support) {
        for (size_t i = 0; i < n; i++) {
            matrix[i * n + i] = 1;
            for (int32_t e = graph->first_edge[i]; e < graph->first_edge[i + 1]; e++) {
                matrix[i * n + (size_t)graph->sources[e]] -=
                    factors[i] * factors[graph->sources[e]];
            }
        }
        /* LAPACK may be the serial OpenBLAS, which goes wrong on several threads at once. */
#pragma omp critical(ur_lapack)
        info = LAPACKE_dsyevr(LAPACK_ROW_MAJOR, 'V', 'I', 'U', (lapack_int)n, matrix, (lapack_int)n,
                              0, 0, 1, (lapack_int)count, 0, &found, matrix + n * n, vectors,
                              (lapack_int)count, support);
    }
    free(factors);
    free(matrix);
    free(support);
    if (info == LAPACK_WORK_MEMORY_ERROR || info == LAPACK_TRANSPOSE_MEMORY_ERROR) {
        return ur_fail_memory(err);
    }
    if (info != 0 || (size_t)found != count) {
        return ur_fail(err, URPE_ERR_NUMERIC, "LAPACK found no eigenvectors (dsyevr: %d)", info);
    }
    return URPE_OK;
}

static urpe_status add_eigenvectors(ur_example *graph, size_t k, int n_threads, urpe_error *err) {
    const double clear = 1e-6;
    size_t n = graph->n_tokens;
    size_t count = UR_MIN(k + 1, n);
    double *vectors = ur_calloc(n * count, sizeof *vectors);
    if (!vectors) {
        return ur_fail_memory(err);
    }
    urpe_status status = n <= most_dense_nodes
                             ? ur_dense_eigenvectors(graph, count, vectors, err)
                             : ur_sparse_eigenvectors(graph, count, n_threads, vectors, err);
    for (size_t c = 1; c < count; c++) {
        size_t first = 0;
        while (first + 1 < n && fabs(vectors[first * count + c]) <= clear) {
            first++;
        }
        double sign = copysign(1, vectors[first * count + c]);
        for (size_t i = 0; i < n; i++) {
            graph->eigenvectors[i * k + c - 1] = (float)(sign * vectors[i * count + c]);
        }
    }
    free(vectors);
    return status;
}

urpe_status ur_encode_graph(const ur_schema *schema, const ur_raw_graph *graph, size_t n_labels,
                            int n_threads, ur_example **out, urpe_error *err) {
    UR_TRY(ur_graph_example(schema, graph, n_labels, out, err));
    size_t k = schema->recipe.n_eigenvectors;
    urpe_status status = k ? add_eigenvectors(*out, k, n_threads, err) : URPE_OK;
    if (status != URPE_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

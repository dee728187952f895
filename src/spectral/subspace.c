/* Subspace iteration with a Chebyshev filter (Zhou et al. 2006) on M = I - Laplacian, whose
 * eigenvalues lie in [-1, 1]. A block of vectors finds repeated eigenvalues, which the Lanczos
 * method of ARPACK misses; the libraries with block solvers need MPI or C++. */
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/random.h"
#include "base/sizes.h"
#include "spectral/laplacian.h"

/* Sums are taken over this many fixed parts, so that they don't depend on the threads. */
enum { PARTS = 16, MOST_PRODUCTS = 20000, HIGHEST_DEGREE = 200 };

typedef struct subspace {
    const ur_example *graph;
    size_t n, width;
    int n_threads;
    double *factors;
    double *x, *y;  /* [n, width] */
    double *sums;   /* [PARTS, 2, width, width] */
    double *values; /* Ritz values, ascending */
} subspace;

/* to = a M from + b from + c to */
static void multiply(const subspace *s, double *to, const double *from, double a, double b,
                     double c) {
    const size_t ahead = 8;
    const size_t width = s->width;
    const ur_example *g = s->graph;
#pragma omp parallel for num_threads(s->n_threads) schedule(static)
    for (size_t i = 0; i < s->n; i++) {
        double *restrict out = to + i * width;
        for (size_t v = 0; v < width; v++) {
            out[v] = b * from[i * width + v] + c * out[v];
        }
        for (size_t e = (size_t)g->first_edge[i]; e < (size_t)g->first_edge[i + 1]; e++) {
            size_t later = (size_t)g->sources[UR_MIN(e + ahead, g->n_edges - 1)];
            for (size_t v = 0; v < width; v += UR_ALIGNMENT / sizeof(double)) {
                __builtin_prefetch(from + later * width + v);
            }
            const double *row = from + (size_t)g->sources[e] * width;
            double weight = a * s->factors[i] * s->factors[g->sources[e]];
            for (size_t v = 0; v < width; v++) {
                out[v] += weight * row[v];
            }
        }
    }
}

/* Damps the eigenvalues below `cut`. The others grow by at most 1e4, which keeps the vectors apart.
 * Returns the number of products. */
static int filter(subspace *s, double cut) {
    double centre = (cut - 1) / 2;
    double radius = (cut + 1) / 2;
    int degree = (int)UR_CLAMP(acosh(1e4) / acosh((1 - centre) / radius), 1, HIGHEST_DEGREE);
    for (int d = 0; d < degree; d++) {
        double factor = (d ? 2 : 1) / radius;
        multiply(s, s->y, s->x, factor, -factor * centre, d ? -1 : 0);
        double *latest = s->y;
        s->y = s->x;
        s->x = latest;
    }
    return degree;
}

/* The first part of `sums` = x' y and x' x. */
static void project(const subspace *s) {
    const size_t width = s->width;
    const size_t size = 2 * width * width;
    memset(s->sums, 0, PARTS * size * sizeof(double));
#pragma omp parallel for num_threads(s->n_threads) schedule(static)
    for (size_t part = 0; part < PARTS; part++) {
        double *restrict sums = s->sums + part * size;
        for (size_t i = s->n * part / PARTS; i < s->n * (part + 1) / PARTS; i++) {
            const double *x = s->x + i * width;
            const double *y = s->y + i * width;
            for (size_t u = 0; u < width; u++) {
                for (size_t v = u; v < width; v++) {
                    sums[u * width + v] += x[u] * y[v];
                    sums[(width + u) * width + v] += x[u] * x[v];
                }
            }
        }
    }
    for (size_t i = size; i < PARTS * size; i++) {
        s->sums[i % size] += s->sums[i];
    }
}

/* Makes x its Ritz vectors. Returns the largest residual of the last `count`, or NaN. */
static double rotate(const subspace *s, size_t count) {
    const size_t width = s->width;
    multiply(s, s->y, s->x, 1, 0, 0);
    project(s);
    const double *turn = s->sums;
    lapack_int side = (lapack_int)width;
    lapack_int info = 0;
#pragma omp critical(ur_lapack)
    info = LAPACKE_dsygv(LAPACK_ROW_MAJOR, 1, 'V', 'U', side, s->sums, side,
                         s->sums + width * width, side, s->values);
    if (info != 0) {
        return NAN;
    }
#pragma omp parallel for num_threads(s->n_threads) schedule(static)
    for (size_t i = 0; i < s->n; i++) {
        double *restrict row = memset(s->y + i * width, 0, width * sizeof *row);
        for (size_t u = 0; u < width; u++) {
            for (size_t v = 0; v < width; v++) {
                row[v] += s->x[i * width + u] * turn[u * width + v];
            }
        }
        memcpy(s->x + i * width, row, width * sizeof *row);
    }
    multiply(s, s->y, s->x, 1, 0, 0);
    double *squares = memset(s->sums, 0, width * sizeof *squares);
    for (size_t i = 0; i < s->n; i++) {
        for (size_t v = width - count; v < width; v++) {
            double residual = s->y[i * width + v] - s->values[v] * s->x[i * width + v];
            squares[v] += residual * residual;
        }
    }
    double worst = 0;
    for (size_t v = 0; v < width; v++) {
        worst = squares[v] <= worst ? worst : squares[v];
    }
    return sqrt(worst);
}

static urpe_status iterate(subspace *s, size_t count, urpe_error *err) {
    /* It aims at the first residual, and after this many multiply-adds settles for the second. */
    const double fine = 1e-6;
    const double coarse = 5e-4;
    const double patience = 1e10;
    ur_random random = {0, 0};
    for (size_t i = 0; i < s->n * s->width; i++) {
        s->x[i] = ur_random_uniform(&random) - 0.5;
    }
    for (int n_products = 0;;) {
        double residual = rotate(s, count);
        double work = (double)n_products * (double)((s->graph->n_edges + s->n) * s->width);
        if (residual < (work > patience || n_products > MOST_PRODUCTS ? coarse : fine)) {
            return URPE_OK;
        }
        if (isnan(residual) || n_products > MOST_PRODUCTS) {
            return ur_fail(err, URPE_ERR_NUMERIC,
                           "the graph's eigenvectors did not converge; try --set eigenvectors=0");
        }
        /* An eigenvalue that repeats through the whole block must still lie above the cut. */
        double cut = fmin(s->values[0], s->values[s->width - count] - fmax(residual, 1e-4));
        n_products += filter(s, fmax(cut, -0.5));
    }
}

urpe_status ur_sparse_eigenvectors(const ur_example *graph, size_t count, int n_threads,
                                   double *vectors, urpe_error *err) {
    subspace s = {graph, graph->n_tokens, ur_round_up(count + UR_MAX(count / 2, 6), 8), n_threads,
                  .factors = ur_degree_factors(graph)};
    s.x = ur_calloc(s.n * s.width, sizeof(double));
    s.y = ur_calloc(s.n * s.width, sizeof(double));
    s.sums = ur_calloc(s.width * s.width * 2 * PARTS, sizeof(double));
    s.values = ur_calloc(s.width, sizeof(double));
    urpe_status status = s.factors && s.x && s.y && s.sums && s.values ? iterate(&s, count, err)
                                                                       : ur_fail_memory(err);
    for (size_t i = 0; status == URPE_OK && i < s.n * count; i++) {
        vectors[i] = s.x[(i / count + 1) * s.width - 1 - i % count];
    }
    free(s.factors);
    free(s.x);
    free(s.y);
    free(s.sums);
    free(s.values);
    return status;
}

/* Eigenvectors of the normalised Laplacian, I - Deg^(-1/2) Adj Deg^(-1/2), with degrees of at least
 * 1. Several threads may call these at once. */
#ifndef UR_SPECTRAL_LAPLACIAN_H
#define UR_SPECTRAL_LAPLACIAN_H

#include "data/raw_graph.h"

/* The `count` lowest eigenvectors, as the unit columns of vectors[nodes, count]. */
urpe_status ur_dense_eigenvectors(const ur_example *graph, size_t count, double *vectors,
                                  urpe_error *err);

/* The same, with residuals under 1e-3, for a graph with far more nodes than `count`. */
urpe_status ur_sparse_eigenvectors(const ur_example *graph, size_t count, int n_threads,
                                   double *vectors, urpe_error *err);

/* ur_graph_example(), with the eigenvectors that the schema asks for: all but the lowest, each with
 * its first clear entry positive, and zeros where the graph has too few. */
urpe_status ur_encode_graph(const ur_schema *schema, const ur_raw_graph *graph, size_t n_labels,
                            int n_threads, ur_example **out, urpe_error *err);

/* Deg^(-1/2), to be released with free(); NULL if memory runs out. */
double *ur_degree_factors(const ur_example *graph);

#endif

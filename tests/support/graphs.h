/* Generated graphs, for tests and benchmarks that have no RDKit. */
#ifndef TESTS_SUPPORT_GRAPHS_H
#define TESTS_SUPPORT_GRAPHS_H

#include "data/dataset.h"

/* Molecule-like graphs of `smallest` to `largest` nodes: trees with a few rings, some in two
 * pieces. The two targets count nodes of one type and bonds between two types; a tenth of the
 * second's labels are missing. */
ur_dataset random_graphs(size_t count, size_t smallest, size_t largest, uint64_t seed);

#endif

#include "support/graphs.h"

#include <math.h>
#include <stdlib.h>

#include "data/graph.h"
#include "support/check.h"

static const ur_schema schema = {
    .tokens = {2, {5, 3}},
    .pairs = {2, {UR_DISTANCE_CLASSES, UR_RING_CLASSES}},
    .n_reals = UR_STRUCTURE_REALS,
};

static ur_example *random_graph(ur_random *random, size_t n) {
    ur_example *example = ur_example_create(&schema, n, 2);
    ur_edge *edges = calloc(2 * n, sizeof *edges);
    CHECK(example && edges);
    size_t n_edges = 0;
    for (int32_t i = 0; (size_t)i < n; i++) {
        example->categories[2 * (size_t)i] = (int32_t)ur_random_below(random, 4);
        example->categories[2 * (size_t)i + 1] = (int32_t)ur_random_below(random, 3);
        example->labels[0] += example->categories[2 * (size_t)i] == 0;
        if (i > 0 && !one_in(random, 30)) {
            int32_t parent = i > 2 && one_in(random, 4) ? i - 2 : i - 1;
            edges[n_edges++] = (ur_edge){parent, i, (int32_t)ur_random_below(random, 3)};
        }
        if (i > 4 && one_in(random, 8)) {
            edges[n_edges++] = (ur_edge){i - 5, i, 0};
        }
    }
    for (size_t e = 0; e < n_edges; e++) {
        example->labels[1] += example->categories[2 * (size_t)edges[e].a] == 1 &&
                              example->categories[2 * (size_t)edges[e].b] == 1;
    }
    example->labels[1] = one_in(random, 10) ? NAN : example->labels[1];
    CHECK(ur_graph_structure(example, schema.n_reals, edges, n_edges));
    example->identity = ur_example_hash(&schema, example);
    free(edges);
    return example;
}

ur_dataset random_graphs(size_t count, size_t smallest, size_t largest, uint64_t seed) {
    ur_dataset data = {.schema = schema};
    CHECK_OK(ur_targets_add(&data.targets, "nodes", &check_error));
    CHECK_OK(ur_targets_add(&data.targets, "bonds", &check_error));
    ur_random random = {seed, 0};
    for (size_t e = 0; e < count; e++) {
        ur_example *example = random_graph(&random, random_size(&random, smallest, largest));
        CHECK_OK(ur_dataset_add(&data, UR_TRAIN, example, &check_error));
    }
    return data;
}

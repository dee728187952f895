#include "support/graphs.h"

#include <math.h>
#include <stdlib.h>

#include "data/graph.h"
#include "support/check.h"

static const ur_schema schema = {
    .tokens = {2, .sizes = {5, 3}},
    .pairs = {2, .sizes = {UR_DISTANCE_CLASSES, UR_RING_CLASSES}},
    .n_reals = UR_STRUCTURE_REALS,
};

static ur_example *random_graph(ur_random *random, size_t n) {
    ur_example *example = ur_example_create(&schema, n, 0, 2);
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

static int32_t *random_integers(ur_random *random, size_t count, size_t bound) {
    int32_t *values = test_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = (int32_t)ur_random_below(random, bound);
    }
    return values;
}

ur_dataset awkward_graphs(ur_recipe recipe, size_t count, bool per_node, uint64_t seed) {
    ur_raw_graph raw = {.features = {{2, 3}, {2, 1}}};
    ur_dataset data = {.schema = ur_graph_schema(raw.features, recipe)};
    data.targets.per_token = per_node;
    CHECK_OK(ur_targets_add(&data.targets, "label", &check_error));
    ur_random random = {seed, 0};
    for (size_t g = 0; g < count; g++) {
        size_t n = raw.counts[UR_NODES] = g == 1 ? 1 : random_size(&random, 4, 24);
        raw.counts[UR_EDGES] = g == 1 ? 0 : random_size(&random, n / 2, 2 * n);
        raw.ends = random_integers(&random, 2 * raw.counts[UR_EDGES], n);
        for (ur_element el = 0; el < UR_ELEMENTS; el++) {
            raw.categories[el] = random_integers(&random, 2 * raw.counts[el], 3);
            raw.reals[el] = random_floats(&random, 3 * raw.counts[el], 1);
        }
        ur_example *example = NULL;
        CHECK_OK(ur_graph_example(&data.schema, &raw, n, &example, &check_error));
        for (size_t i = 0; i < n; i++) {
            double label = example->categories[2 * i];
            example->labels[per_node ? i : 0] += per_node ? label : (label == 0) / (double)n;
        }
        for (size_t i = 0; i < n * recipe.n_eigenvectors; i++) {
            example->eigenvectors[i] = (float)(0.2 * ur_random_normal(&random));
        }
        CHECK_OK(ur_dataset_add(&data, UR_TRAIN, example, &check_error));
    }
    return data;
}

ur_example *bare_graph(size_t n_nodes, const int32_t *ends, size_t n_edges) {
    ur_raw_graph raw = {{n_nodes, n_edges}, .ends = ends};
    ur_recipe recipe = {.plain = true, .sparse = true};
    ur_schema plain = ur_graph_schema(raw.features, recipe);
    ur_example *example = NULL;
    CHECK_OK(ur_graph_example(&plain, &raw, 1, &example, &check_error));
    return example;
}

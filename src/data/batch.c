#include "data/batch.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "base/sizes.h"

/* Writes the rows from `first` on. A missing real counts as the mean. */
static void pack_features(int32_t *categories, float *reals, size_t first, ur_features x,
                          const ur_input_statistics *statistics, ur_element element) {
    size_t n_fields = x.fields->count;
    for (size_t f = 0; f < n_fields; f++) {
        size_t start = ur_field_start(x.fields, f);
        for (size_t i = 0; i < x.count; i++) {
            int32_t place = x.categories[i * n_fields + f];
            if (x.fields->coded) {
                place = ur_category_place(x.fields, statistics->codes[element], f, start, place);
            }
            categories[(first + i) * n_fields + f] = place < 0 ? -1 : (int32_t)start + place;
        }
    }
    const float *mean = statistics->mean[element];
    const float *scale = statistics->scale[element];
    for (size_t i = 0; i < x.count; i++) {
        for (size_t f = 0; f < x.n_reals; f++) {
            float value = (x.reals[i * x.n_reals + f] - mean[f]) * scale[f];
            reals[(first + i) * x.n_reals + f] = isnan(value) ? 0 : value;
        }
    }
}

static void pack_pairs(int32_t *to, const ur_example *example, const ur_fields *fields) {
    size_t n_fields = fields->count;
    size_t n_pairs = example->n_tokens * example->n_tokens;
    const uint8_t *from = example->pairs;
    for (size_t f = 0; f < n_fields; f++) {
        int32_t start = (int32_t)ur_field_start(fields, f);
        for (size_t p = 0; p < n_pairs; p++) {
            to[p * n_fields + f] = start + from[p * n_fields + f];
        }
    }
}

bool ur_batch_pack(ur_batch *batch, ur_examples examples, const ur_schema *schema,
                   const ur_input_statistics *statistics, uint64_t key, ur_arena *arena) {
    *batch = (ur_batch){.n_examples = examples.count};
    for (size_t e = 0; e < examples.count; e++) {
        size_t n = examples.items[e]->n_tokens;
        batch->n_tokens += n;
        batch->n_pairs += n * n;
        batch->longest = UR_MAX(batch->longest, n);
    }
    batch->offsets = ur_arena_alloc(arena, examples.count + 1, sizeof(int64_t));
    batch->pair_offsets = ur_arena_alloc(arena, examples.count + 1, sizeof(int64_t));
    batch->categories =
        ur_arena_alloc(arena, batch->n_tokens, schema->tokens.count * sizeof(int32_t));
    batch->reals = ur_arena_alloc(arena, batch->n_tokens, schema->n_reals * sizeof(float));
    batch->pairs = ur_arena_alloc(arena, batch->n_pairs, schema->pairs.count * sizeof(int32_t));
    batch->places = ur_arena_alloc(arena, batch->n_tokens, sizeof(int32_t));
    batch->token_keys = ur_arena_alloc(arena, batch->n_tokens, sizeof(uint32_t));
    if (!batch->offsets || !batch->pair_offsets || !batch->categories || !batch->reals ||
        !batch->pairs || !batch->places || !batch->token_keys) {
        return false;
    }
    batch->offsets[0] = batch->pair_offsets[0] = 0;
    for (size_t e = 0; e < examples.count; e++) {
        const ur_example *example = examples.items[e];
        size_t first = (size_t)batch->offsets[e];
        int64_t n = (int64_t)example->n_tokens;
        pack_features(batch->categories, batch->reals, first,
                      ur_features_of(schema, example, UR_NODES), statistics, UR_NODES);
        pack_pairs(batch->pairs + (size_t)batch->pair_offsets[e] * schema->pairs.count, example,
                   &schema->pairs);
        ur_random random = {ur_random_key(key, example->identity), 0};
        for (size_t t = 0; t < example->n_tokens; t++) {
            batch->places[first + t] = (int32_t)t;
            batch->token_keys[first + t] = (uint32_t)ur_random_next(&random);
        }
        batch->offsets[e + 1] = batch->offsets[e] + n;
        batch->pair_offsets[e + 1] = batch->pair_offsets[e] + n * n;
    }
    return true;
}

static size_t edge_count(const ur_example *example, bool complete) {
    return complete ? example->n_tokens * (example->n_tokens - 1) : example->n_edges;
}

static void link_example(ur_edge_batch *edges, const ur_example *example, size_t first_node,
                         bool complete) {
    size_t n = example->n_tokens;
    int64_t *offsets = edges->offsets + first_node;
    int32_t *sources = edges->sources + offsets[0];
    for (size_t i = 1; i <= n; i++) {
        offsets[i] = offsets[0] + (complete ? (int64_t)(i * (n - 1)) : example->first_edge[i]);
        edges->most_edges = UR_MAX(edges->most_edges, (size_t)(offsets[i] - offsets[i - 1]));
    }
    for (size_t e = 0; !complete && e < example->n_edges; e++) {
        sources[e] = (int32_t)first_node + example->sources[e];
    }
    for (size_t e = 0; complete && e < n * (n - 1); e++) {
        size_t other = e % (n - 1);
        sources[e] = (int32_t)(first_node + other + (other >= e / (n - 1)));
    }
}

bool ur_batch_edges(ur_edge_batch *edges, ur_examples examples, const ur_schema *schema,
                    const ur_input_statistics *statistics, bool complete, ur_arena *arena) {
    size_t n_nodes = 0;
    size_t n_edges = 0;
    for (size_t e = 0; e < examples.count; e++) {
        n_nodes += examples.items[e]->n_tokens;
        n_edges += edge_count(examples.items[e], complete);
    }
    if (n_nodes > INT32_MAX || n_edges > INT32_MAX) {
        return false;
    }
    size_t n_fields = schema->edges.count;
    *edges = (ur_edge_batch){.n_edges = n_edges};
    edges->offsets = ur_arena_alloc(arena, n_nodes + 1, sizeof(int64_t));
    edges->example_offsets = ur_arena_alloc(arena, examples.count + 1, sizeof(int64_t));
    edges->sources = ur_arena_alloc(arena, n_edges, sizeof(int32_t));
    edges->reverses = ur_arena_alloc(arena, n_edges, sizeof(int32_t));
    edges->categories = ur_arena_alloc(arena, n_edges, n_fields * sizeof(int32_t));
    edges->reals = ur_arena_alloc(arena, n_edges, schema->n_edge_reals * sizeof(float));
    int32_t *next = ur_arena_alloc(arena, n_nodes, sizeof *next);
    if (!edges->offsets || !edges->example_offsets || !edges->sources || !edges->reverses ||
        !edges->categories || !edges->reals || !next) {
        return false;
    }
    edges->offsets[0] = edges->example_offsets[0] = 0;
    for (size_t e = 0, node = 0; e < examples.count; node += examples.items[e++]->n_tokens) {
        const ur_example *example = examples.items[e];
        link_example(edges, example, node, complete);
        edges->example_offsets[e + 1] = edges->offsets[node + example->n_tokens];
        if (!complete) {
            pack_features(edges->categories, edges->reals, (size_t)edges->offsets[node],
                          ur_features_of(schema, example, UR_EDGES), statistics, UR_EDGES);
        }
    }
    if (complete) {
        memset(edges->reals, 0, n_edges * schema->n_edge_reals * sizeof(float));
        for (size_t i = 0; i < n_edges * n_fields; i++) {
            edges->categories[i] = (int32_t)ur_field_start(&schema->edges, i % n_fields);
        }
    }
    /* In this order the edges that leave a node come up as their reverses lie. */
    for (size_t i = 0; i < n_nodes; i++) {
        next[i] = (int32_t)edges->offsets[i];
    }
    for (size_t e = 0; e < n_edges; e++) {
        edges->reverses[e] = next[edges->sources[e]]++;
    }
    return true;
}

float *ur_batch_labels(ur_examples examples, const ur_targets *targets, ur_arena *arena) {
    float *labels = ur_arena_alloc(arena, ur_count_labels(targets, examples), sizeof(float));
    float *next = labels;
    for (size_t e = 0; labels && e < examples.count; e++) {
        for (size_t i = 0; i < ur_label_count(targets, examples.items[e]); i++) {
            const ur_target *target = &targets->items[i % targets->count];
            double centred = examples.items[e]->labels[i] - target->mean;
            *next++ = (float)(target->scale > 0 ? centred / target->scale : centred);
        }
    }
    return labels;
}

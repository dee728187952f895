#include "data/block_models.h"

enum { BLOCKS = 6, SMALLEST_BLOCK = 5, LARGEST_BLOCK = 34 };

/* The last block is drawn from `last`, which may be `random` itself. */
typedef struct blocks {
    ur_random *random, *last;
    double within, across, to_last;
    int32_t block[UR_MOST_BLOCK_NODES];
    size_t place[UR_MOST_BLOCK_NODES]; /* each node's number in the graph */
} blocks;

static ur_random *source_of(const blocks *b, int32_t block) {
    return block == BLOCKS - 1 ? b->last : b->random;
}

static void draw(ur_block_graph *graph, blocks *b) {
    size_t n = 0;
    for (int32_t block = 0; block < BLOCKS; block++) {
        size_t end = n + SMALLEST_BLOCK +
                     ur_random_below(source_of(b, block), LARGEST_BLOCK - SMALLEST_BLOCK + 1);
        for (; n < end; n++) {
            b->block[n] = block;
            b->place[n] = n;
        }
    }
    ur_random_shuffle(b->random, b->place, n);
    graph->n_nodes = n;
    graph->n_edges = 0;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++) {
            bool same = b->block[i] == b->block[j];
            double chance = same ? b->within : (b->block[i] == BLOCKS - 1 ? b->to_last : b->across);
            if (ur_random_uniform(source_of(b, b->block[j])) < chance) {
                graph->ends[2 * graph->n_edges] = (int32_t)b->place[i];
                graph->ends[2 * graph->n_edges++ + 1] = (int32_t)b->place[j];
            }
        }
    }
}

void ur_pattern_draw(ur_block_graph *graph, ur_random *random, uint64_t pattern_key) {
    ur_random pattern = {pattern_key, 0};
    blocks b = {random, &pattern, .within = 0.5, .across = 0.35, .to_last = 0.5};
    draw(graph, &b);
    for (size_t i = 0; i < graph->n_nodes; i++) {
        graph->features[b.place[i]] = (int32_t)ur_random_below(source_of(&b, b.block[i]), 3);
        graph->labels[b.place[i]] = b.block[i] == BLOCKS - 1;
    }
}

void ur_cluster_draw(ur_block_graph *graph, ur_random *random) {
    blocks b = {random, random, .within = 0.55, .across = 0.25, .to_last = 0.25};
    draw(graph, &b);
    for (size_t i = 0; i < graph->n_nodes; i++) {
        bool first = i == 0 || b.block[i] != b.block[i - 1];
        graph->features[b.place[i]] = first ? b.block[i] + 1 : 0;
        graph->labels[b.place[i]] = b.block[i];
    }
}

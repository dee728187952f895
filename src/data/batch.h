/* Examples packed end to end, without padding, in the form that the ops read. */
#ifndef UR_DATA_BATCH_H
#define UR_DATA_BATCH_H

#include "base/arena.h"
#include "data/statistics.h"

typedef struct ur_batch {
    size_t n_examples, n_tokens, n_pairs, longest;
    int64_t *offsets, *pair_offsets; /* [n_examples + 1] */
    int32_t *categories;             /* [n_tokens, tokens.count]: rows of the joint table, or -1 */
    float *reals;                    /* [n_tokens, n_reals], standardised */
    int32_t *pairs;                  /* [n_pairs, pairs.count]: rows of the joint table */
    int32_t *places;                 /* [n_tokens]: from 0 in each example */
    uint32_t *token_keys;            /* for dropout */
} ur_batch;

/* Dropout keys come from `key` and each example's identity, so not from its place in the batch.
 * False if the arena runs out of memory. */
bool ur_batch_pack(ur_batch *batch, ur_examples examples, const ur_schema *schema,
                   const ur_input_statistics *statistics, uint64_t key, ur_arena *arena);

/* The batch's directed edges, ordered by target. Nodes are numbered through the batch. */
typedef struct ur_edge_batch {
    size_t n_edges, most_edges; /* the second into one node */
    int64_t *offsets;           /* [n_tokens + 1] */
    int64_t *example_offsets;   /* [n_examples + 1] */
    int32_t *sources, *reverses;
    int32_t *categories; /* as for the tokens */
    float *reals;
} ur_edge_batch;

/* With `complete`, all pairs of different nodes take the place of the edges, and all have the first
 * category of each field and the mean of each real. */
bool ur_batch_edges(ur_edge_batch *edges, ur_examples examples, const ur_schema *schema,
                    const ur_input_statistics *statistics, bool complete, ur_arena *arena);

/* The examples' scaled labels, one after the other, or NULL. */
float *ur_batch_labels(ur_examples examples, const ur_targets *targets, ur_arena *arena);

#endif

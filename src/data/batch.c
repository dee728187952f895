#include "data/batch.h"

#include "base/random.h"
#include "base/sizes.h"

static void pack_tokens(const ur_batch *batch, size_t first, const ur_example *example,
                        const ur_schema *schema, const ur_input_statistics *statistics) {
    size_t n_fields = schema->tokens.count;
    for (size_t f = 0; f < n_fields; f++) {
        int32_t start = (int32_t)ur_field_start(&schema->tokens, f);
        for (size_t t = 0; t < example->n_tokens; t++) {
            batch->categories[(first + t) * n_fields + f] =
                start + example->categories[t * n_fields + f];
        }
    }
    size_t n_reals = schema->n_reals;
    for (size_t t = 0; t < example->n_tokens; t++) {
        for (size_t f = 0; f < n_reals; f++) {
            batch->reals[(first + t) * n_reals + f] =
                (example->reals[t * n_reals + f] - statistics->mean[f]) * statistics->scale[f];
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
        pack_tokens(batch, first, example, schema, statistics);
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

#include "data/example.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"

const char *const ur_input_names[] = {"molecules", "sequences", NULL};

ur_schema ur_sequence_schema(size_t vocabulary) {
    return (ur_schema){.kind = UR_SEQUENCES, .tokens = {1, {(int32_t)vocabulary}}};
}

static size_t pair_bytes(const ur_schema *schema, size_t n_tokens) {
    return ur_size_product(ur_size_product(n_tokens, n_tokens), schema->pairs.count);
}

static size_t feature_bytes(const ur_schema *schema, size_t n_tokens) {
    size_t per_token = schema->tokens.count * sizeof(int32_t) + schema->n_reals * sizeof(float);
    return ur_size_product(n_tokens, per_token) + pair_bytes(schema, n_tokens);
}

ur_example *ur_example_create(const ur_schema *schema, size_t n_tokens, size_t n_labels) {
    ur_example *example = calloc(1, sizeof *example + ur_size_product(n_labels, sizeof(double)) +
                                        feature_bytes(schema, n_tokens));
    if (example) {
        example->n_tokens = n_tokens;
        example->labels = (double *)(example + 1);
        example->categories = (int32_t *)(example->labels + n_labels);
        example->reals = (float *)(example->categories + n_tokens * schema->tokens.count);
        example->pairs = (uint8_t *)(example->reals + n_tokens * schema->n_reals);
    }
    return example;
}

uint64_t ur_example_hash(const ur_schema *schema, const ur_example *example) {
    size_t n = example->n_tokens;
    uint64_t hash = ur_hash_bytes(0, example->pairs, pair_bytes(schema, n));
    return ur_hash_bytes(hash, example->categories, n * schema->tokens.count * sizeof(int32_t));
}

size_t ur_field_start(const ur_fields *fields, size_t field) {
    size_t start = 0;
    for (size_t f = 0; f < field; f++) {
        start += (size_t)fields->sizes[f];
    }
    return start;
}

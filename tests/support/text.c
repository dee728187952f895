#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

ur_dataset random_text(size_t vocabulary, size_t count, uint64_t seed) {
    ur_dataset data = {.schema = ur_text_schema(vocabulary), .has_split = true};
    data.targets = (ur_targets){.task = UR_NEXT_TOKEN, .per_token = true};
    CHECK_OK(ur_targets_add(&data.targets, "log_probability", &check_error));
    for (size_t w = 0; w < vocabulary; w++) {
        char word[24];
        snprintf(word, sizeof word, "w%zu", w);
        CHECK_OK(ur_names_add(&data.vocabulary, word, &check_error));
    }
    data.tokens = calloc(UR_PARTS * count, sizeof *data.tokens);
    CHECK(data.tokens);
    ur_random random = {seed, 0};
    for (size_t i = 0; i < UR_PARTS * count; i++) {
        data.tokens[i] = (int32_t)ur_random_below(&random, vocabulary);
    }
    for (ur_part part = 0; part < UR_PARTS; part++) {
        data.streams[part] = (ur_stream){data.tokens + part * count, count};
    }
    return data;
}

double *whole_pass(ur_backend *be, const ur_model *model, ur_stream text) {
    ur_example example = {.n_tokens = text.count - 1, .categories = (int32_t *)text.tokens};
    example.labels = test_alloc(text.count, sizeof(double));
    for (size_t i = 0; i < example.n_tokens; i++) {
        example.labels[i] = text.tokens[i + 1];
    }
    const ur_example *item = &example;
    return predictions_of(be, model, (ur_examples){&item, 1});
}

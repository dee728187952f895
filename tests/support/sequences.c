#include "support/sequences.h"

#include <stdarg.h>
#include <stdio.h>

ur_dataset position_sequences(size_t count, size_t shortest, size_t longest, size_t vocabulary,
                              uint64_t seed) {
    ur_dataset data = {.schema = ur_sequence_schema(vocabulary), .targets.per_token = true};
    CHECK_OK(ur_targets_add(&data.targets, "labels", &check_error));
    ur_random random = {seed, 0};
    int32_t *labels = test_alloc(longest, sizeof *labels);
    for (size_t e = 0; e < count; e++) {
        size_t n = e == 0 ? longest : random_size(&random, shortest, longest);
        ur_example *example = ur_example_create(&data.schema, n, 0, n);
        CHECK(example);
        ur_synthetic_draw(UR_POSITION_ID, &random, n, vocabulary, example->categories, labels);
        for (size_t i = 0; i < n; i++) {
            example->labels[i] = labels[i];
        }
        example->identity = e;
        CHECK_OK(ur_dataset_add(&data, UR_TRAIN, example, &check_error));
    }
    return data;
}

float *encoder_states(ur_backend *be, const ur_model *model, ur_examples examples) {
    ur_tape tape;
    ur_pass pass;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, false);
    const float *weights = to_device(be, model->weights, ur_model_length(model), sizeof(float));
    CHECK(ur_pass_begin(&pass, model, &tape, weights, NULL, examples, 0));
    const ur_tensor *x = model->family->encode(&pass);
    CHECK(x);
    float *states = to_host(be, x->data, x->rows * x->cols);
    ur_tape_free(&tape);
    return states;
}

float *values_of(const ur_model *model, const char *format, ...) {
    char name[64];
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    const ur_param *param = ur_model_param(model, name);
    CHECK(param);
    return model->weights + param->offset;
}

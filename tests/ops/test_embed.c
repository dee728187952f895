#include "support/device.h"

typedef struct setup {
    size_t rows, n_fields, table_rows, cols;
    int32_t *index;
} setup;

static ur_tensor *run(ur_tape *tape, ur_tensor *const *in, const void *state) {
    const setup *s = state;
    const int32_t *index = ur_tape_upload(tape, s->index, s->rows * s->n_fields, sizeof *index);
    return ur_embed(tape, in[0], index, s->rows, s->n_fields);
}

static void reference(double *y, double *const *in, const void *state) {
    const setup *s = state;
    for (size_t i = 0; i < s->rows * s->cols; i++) {
        y[i] = 0;
        for (size_t f = 0; f < s->n_fields; f++) {
            int32_t row = s->index[i / s->cols * s->n_fields + f];
            y[i] += row < 0 ? 0 : in[0][row * s->cols + i % s->cols];
        }
    }
}

void device_test(ur_backend *be) {
    ur_random random = {3, 0};
    setup cases[] = {{1, 1, 1, 1, NULL},
                     {9, 3, 4, 5, NULL},
                     {5000, 2, 42, 8, NULL},
                     {700, 7, 150, 70, NULL},
                     {300, 1, 5000, 33, NULL}};
    for (setup *s = cases; s < cases + sizeof cases / sizeof cases[0]; s++) {
        check_case("%zu rows of %zu", s->rows, s->cols);
        s->index = test_alloc(s->rows * s->n_fields, sizeof *s->index);
        for (size_t i = 0; i < s->rows * s->n_fields; i++) {
            s->index[i] = i % 7 == 6 ? -1 : (int32_t)ur_random_below(&random, s->table_rows);
        }
        op_case op = {
            .output_size = s->rows * s->cols, .setup = s, .run = run, .reference = reference};
        set_input(&op, 0, &random, s->table_rows, s->cols, 1);
        check_op(be, &op, &random);
    }
}

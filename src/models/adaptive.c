#include "models/adaptive.h"

#include <math.h>

#include "base/sizes.h"

static void divide_vocabulary(const ur_config *config, size_t vocabulary, ur_adaptive *words) {
    static const int usual[2][UR_MAX_CUTOFFS] = {{2000, 10000}, {20000, 40000, 200000}};
    const int given[UR_MAX_CUTOFFS] = {config->cutoff1, config->cutoff2, config->cutoff3};
    const int *cutoffs = given[0] ? given : usual[vocabulary >= 50000];
    words->n_groups = 1;
    for (int c = 0; c < UR_MAX_CUTOFFS && cutoffs[c] && (size_t)cutoffs[c] < vocabulary; c++) {
        words->starts[words->n_groups++] = (size_t)cutoffs[c];
    }
    words->starts[words->n_groups] = vocabulary;
}

/* The row of a group's table that its first token has. */
static size_t first_row(const ur_adaptive *words, size_t group) {
    return group ? 0 : words->n_groups - 1;
}

static size_t group_size(const ur_adaptive *words, size_t group) {
    return words->starts[group + 1] - words->starts[group];
}

/* The row of the first table that stands for a later group. */
static size_t group_row(const ur_adaptive *words, size_t group) {
    return words->n_groups - 1 - group;
}

ur_adaptive ur_declare_adaptive(ur_model *model) {
    const ur_config *config = &model->config;
    ur_params *params = &model->params;
    ur_adaptive words = {0};
    divide_vocabulary(config, (size_t)model->schema.tokens.sizes[0], &words);
    size_t width = (size_t)config->width;
    for (size_t g = 0, cols = width; g < words.n_groups; g++) {
        size_t rows = first_row(&words, g) + group_size(&words, g);
        ur_start start = {.std = (float)config->init_std};
        ur_start projection = {.std = start.std / 2};
        if (start.std == 0) {
            start.std = 1 / sqrtf((float)cols);
            projection.std = 1 / sqrtf((float)width);
        }
        words.tables[g].weight =
            ur_params_add(params, UR_GROUP_PLAIN, rows, cols, start, "words.%zu.weight", g);
        words.tables[g].bias =
            ur_params_add(params, UR_GROUP_PLAIN, 0, rows, (ur_start){0}, "words.%zu.bias", g);
        if (config->divisor > 1) {
            words.projections[g] = ur_params_add(params, UR_GROUP_PLAIN, width, cols, projection,
                                                 "words.%zu.projection", g);
            if (g == 0) {
                words.head_projection = ur_params_add(params, UR_GROUP_PLAIN, width, cols,
                                                      projection, "words.0.output_projection");
            }
            cols = UR_MAX(cols / (size_t)config->divisor, 1);
        }
    }
    return words;
}

static size_t group_of(const ur_adaptive *words, size_t token) {
    size_t group = 0;
    while (token >= words->starts[group + 1]) {
        group++;
    }
    return group;
}

static size_t row_of(const ur_adaptive *words, size_t group, size_t token) {
    return first_row(words, group) + token - words->starts[group];
}

ur_tensor *ur_adaptive_embed(const ur_pass *pass, const ur_adaptive *words) {
    ur_tape *tape = pass->tape;
    size_t n = pass->n_tokens;
    ur_tensor *sum = NULL;
    for (size_t g = 0; g < words->n_groups; g++) {
        int32_t *rows = ur_tape_host(tape, n, sizeof *rows);
        bool used = false;
        for (size_t i = 0; rows && i < n; i++) {
            size_t token = (size_t)pass->batch.categories[i];
            rows[i] = group_of(words, token) == g ? (int32_t)row_of(words, g, token) : -1;
            used |= rows[i] >= 0;
        }
        if (used) {
            const int32_t *index = ur_tape_upload(tape, rows, n, sizeof *rows);
            ur_tensor *x =
                ur_embed(tape, ur_tape_param(tape, words->tables[g].weight), index, n, 1);
            ur_tensor *projection = ur_tape_param(tape, words->projections[g]);
            ur_finish finish = {.residual = sum};
            sum =
                projection ? ur_linear(tape, x, projection, NULL, finish) : ur_map(tape, x, finish);
        }
    }
    return sum;
}

static ur_tensor *project(ur_tape *tape, const ur_adaptive *words, size_t group, ur_tensor *x) {
    ur_param_id id = group ? words->projections[group] : words->head_projection;
    return id ? ur_product(tape, x, ur_tape_param(tape, id)) : x;
}

/* The tokens that a group's softmax judges, and their labels as its rows. */
typedef struct members {
    size_t count;
    int32_t *places;
    float *labels;
} members;

static members members_of(const ur_pass *pass, const ur_adaptive *words, size_t group) {
    members m = {0, ur_tape_host(pass->tape, pass->n_tokens, sizeof(int32_t)),
                 ur_tape_host(pass->tape, pass->n_tokens, sizeof(float))};
    int32_t place = 0;
    for (size_t e = 0; m.places && m.labels && e < pass->examples.count; e++) {
        const ur_example *example = pass->examples.items[e];
        for (size_t i = 0; i < example->n_tokens; i++, place++) {
            size_t token = (size_t)example->labels[i];
            size_t own = group_of(words, token);
            if (own == group || group == 0) {
                m.places[m.count] = place;
                m.labels[m.count++] =
                    (float)(own == group ? row_of(words, own, token) : group_row(words, own));
            }
        }
    }
    return m;
}

void ur_adaptive_likelihoods(const ur_pass *pass, const ur_adaptive *words, ur_tensor *states,
                             float scale, double *out) {
    ur_tape *tape = pass->tape;
    for (size_t g = 0; g < words->n_groups; g++) {
        members m = members_of(pass, words, g);
        if (m.count == 0) {
            continue;
        }
        const int32_t *places = ur_tape_upload(tape, m.places, m.count, sizeof *places);
        const float *labels = ur_tape_upload(tape, m.labels, m.count, sizeof *labels);
        ur_tensor *x =
            project(tape, words, g, g ? ur_embed(tape, states, places, m.count, 1) : states);
        ur_tensor *weight = ur_tape_param(tape, words->tables[g].weight);
        ur_tensor *bias = ur_tape_param(tape, words->tables[g].bias);
        const float *losses =
            ur_tape_fetch(tape, ur_linear_softmax_loss(tape, x, weight, bias, labels, scale));
        for (size_t i = 0; losses && i < m.count; i++) {
            out[m.places[i]] = (g ? out[m.places[i]] : 0) - losses[i];
        }
    }
}

ur_tensor *ur_adaptive_next(const ur_pass *pass, const ur_adaptive *words, ur_tensor *states) {
    static const float first_label = 0;
    ur_tape *tape = pass->tape;
    size_t vocabulary = words->starts[words->n_groups];
    float *out = ur_tape_host(tape, vocabulary, sizeof *out);
    const float *label = ur_tape_upload(tape, &first_label, 1, sizeof *label);
    if (tape->failed) {
        return NULL;
    }
    ur_tensor *last =
        ur_tape_leaf(tape, states->data + (states->rows - 1) * states->cols, NULL, 1, states->cols);
    float of_group[UR_MAX_CUTOFFS + 1] = {0};
    for (size_t g = 0; g < words->n_groups; g++) {
        ur_tensor *y =
            ur_apply_linear(pass, words->tables[g], project(tape, words, g, last), (ur_finish){0});
        /* A label's loss is the log of the softmax's denominator, less its logit. */
        const float *loss = ur_tape_fetch(tape, ur_loss(tape, y, label, NULL, UR_LOSS_SOFTMAX, 1));
        const float *logits = ur_tape_fetch(tape, y);
        if (!loss || !logits) {
            return NULL;
        }
        float shift = of_group[g] - (*loss + logits[0]);
        for (size_t later = 1; g == 0 && later < words->n_groups; later++) {
            of_group[later] = logits[group_row(words, later)] + shift;
        }
        logits += first_row(words, g);
        for (size_t i = 0; i < group_size(words, g); i++) {
            out[words->starts[g] + i] = logits[i] + shift;
        }
    }
    return ur_tape_leaf(tape, ur_tape_upload(tape, out, vocabulary, sizeof *out), NULL, 1,
                        vocabulary);
}

/* Rows that hold a list of tokens, and a label or a list of one label per token. Tokens, and
 * classes, are all numbers or all words. */
#include <math.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/classes.h"
#include "io/columns.h"

typedef struct sequence_state {
    ur_lexicon tokens, classes;
    json_t *cells[2 * UR_CHUNK]; /* each candidate's tokens and labels, parsed */
} sequence_state;

static urpe_status read_tokens(const ur_source *s, const json_t *list, ur_example *example,
                               urpe_error *err) {
    const ur_model *model = s->reader->model;
    int limit = model ? model->schema.tokens.sizes[0] : UR_MAX_VOCABULARY;
    for (size_t i = 0; i < example->n_tokens; i++) {
        double id = 0;
        UR_TRY(ur_lexicon_number(&((sequence_state *)s->state)->tokens, json_array_get(list, i),
                                 "token", &id, err));
        if (id < 0 || id >= limit || id != floor(id)) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "the token %.15g is outside the vocabulary (0 to %d)", id, limit - 1);
        }
        example->categories[i] = (int32_t)id;
    }
    return URPE_OK;
}

static urpe_status make_example(const ur_source *s, json_t *const cells[2], ur_example **out,
                                urpe_error *err) {
    size_t n = json_array_size(cells[0]);
    if (n == 0) {
        return ur_fail(err, URPE_ERR_FORMAT,
                       "the tokens must be a list of at least one, like [3, 1, 4]");
    }
    if (n > UR_MAX_TOKENS) {
        return ur_fail(err, URPE_ERR_FORMAT, "the sequence has %zu tokens; the limit is %d", n,
                       UR_MAX_TOKENS);
    }
    if (s->reader->n_positions && n > s->reader->n_positions) {
        return ur_fail(
            err, URPE_ERR_FORMAT,
            "the sequence is too long: it has %zu tokens, and learned positions end at %zu", n,
            s->reader->n_positions);
    }
    *out = ur_example_create(&s->schema, n, 0, !s->data ? 0 : (s->data->targets.per_token ? n : 1));
    if (!*out) {
        return ur_fail_memory(err);
    }
    UR_TRY(read_tokens(s, cells[0], *out, err));
    (*out)->identity = ur_example_hash(&s->schema, *out);
    if (!s->data) {
        return URPE_OK;
    }
    return ur_take_labels(s, &((sequence_state *)s->state)->classes, cells[1],
                          s->data->targets.per_token ? n : 0, (*out)->labels, err);
}

/* Only a usable row adds to the vocabulary and the classes. */
static urpe_status take_candidate(const ur_source *s, json_t *const cells[2], ur_candidate *c,
                                  urpe_error *err) {
    sequence_state *state = s->state;
    size_t n_tokens = json_object_size(state->tokens.numbers);
    size_t n_classes = json_object_size(state->classes.numbers);
    urpe_error fault;
    if (make_example(s, cells, &c->example, &fault) != URPE_OK) {
        ur_lexicon_forget(&state->tokens, n_tokens);
        ur_lexicon_forget(&state->classes, n_classes);
        ur_candidates_clear(c, 1);
        ur_append(c->note, sizeof c->note, "%s", fault.message);
        return fault.status == URPE_ERR_FORMAT ? URPE_OK : ur_fail_memory(err);
    }
    for (size_t i = 0; s->data && i < c->example->n_tokens; i++) {
        int32_t *vocabulary = s->data->schema.tokens.sizes;
        *vocabulary = UR_MAX(*vocabulary, c->example->categories[i] + 1);
    }
    return URPE_OK;
}

static urpe_status featurise(ur_source *s, ur_row *const *rows, size_t *count, urpe_error *err) {
    json_t **cells = ((sequence_state *)s->state)->cells;
#pragma omp parallel for num_threads(s->reader->n_threads) schedule(dynamic, 16)
    for (size_t i = 0; i < *count; i++) {
        cells[2 * i] = ur_parse_cell(rows[i], s->column, '.');
        cells[2 * i + 1] = s->data ? ur_parse_cell(rows[i], s->target_columns[0], s->point) : NULL;
    }
    urpe_status status = URPE_OK;
    for (size_t i = 0; i < *count; i++) {
        if (s->candidates[i].text && status == URPE_OK) {
            status = take_candidate(s, cells + 2 * i, &s->candidates[i], err);
        }
        json_decref(cells[2 * i]);
        json_decref(cells[2 * i + 1]);
    }
    return status;
}

static urpe_status open_sequences(ur_source *s, urpe_error *err) {
    const ur_model *model = s->reader->model;
    sequence_state *state = s->state = calloc(1, sizeof *state);
    if (!state) {
        return ur_fail_memory(err);
    }
    UR_TRY(ur_column_require(&s->table, "tokens", &s->column, err));
    s->schema = ur_sequence_schema(0);
    if (model) {
        return ur_lexicon_start(&state->tokens, &model->vocabulary, NULL, err);
    }
    ur_dataset *data = s->data;
    UR_TRY(ur_lexicon_start(&state->tokens, &data->vocabulary, &data->vocabulary, err));
    if (data->targets.count == 0) {
        state->tokens.has_words = ur_holds_words(&s->rows, s->column, '.');
    }
    return URPE_OK;
}

static urpe_status prepare_labels(ur_source *s, urpe_error *err) {
    if (s->data->targets.count > 1) {
        return ur_fail(err, URPE_ERR_ARGUMENT, "sequences can have only one target");
    }
    return ur_start_classes(s, &((sequence_state *)s->state)->classes, err);
}

static void close_sequences(ur_source *s) {
    sequence_state *state = s->state;
    if (state) {
        json_decref(state->tokens.numbers);
        json_decref(state->classes.numbers);
        free(state);
    }
}

const ur_input_kind ur_sequence_kind = {open_sequences, ur_choose_labels, prepare_labels, featurise,
                                        close_sequences};

/* Rows that hold a list of tokens, and a label or a list of one label per token. Tokens, and
 * classes, are all numbers or all words. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/columns.h"
#include "io/source.h"

/* Turns tokens or classes into numbers. */
typedef struct lexicon {
    json_t *numbers; /* by word */
    ur_names *words; /* where new ones go; NULL if there can be none */
    bool has_words;
    bool open; /* a new word that can't be added gets a number all the same */
} lexicon;

typedef struct sequence_state {
    lexicon tokens, classes;
    json_t *cells[2 * UR_CHUNK]; /* each candidate's tokens and labels, parsed */
} sequence_state;

static urpe_status start_lexicon(lexicon *l, const ur_names *known, ur_names *words,
                                 urpe_error *err) {
    *l = (lexicon){json_object(), words, .has_words = known->count > 0};
    for (size_t i = 0; i < known->count; i++) {
        if (json_object_set_new(l->numbers, known->items[i], json_integer((json_int_t)i)) != 0) {
            return ur_fail_memory(err);
        }
    }
    return URPE_OK;
}

/* Takes back the words that an unusable row has brought. */
static void forget_words(lexicon *l, size_t count) {
    while (l->words && l->words->count > count) {
        char *word = l->words->items[--l->words->count];
        json_object_del(l->numbers, word);
        free(word);
    }
}

/* URPE_ERR_FORMAT, like the two functions after it, gives a reason to skip the row. */
static urpe_status to_number(lexicon *l, const json_t *value, const char *what, double *out,
                             urpe_error *err) {
    const char *word = json_string_value(value);
    if (!word && !json_is_number(value) && !json_is_boolean(value)) {
        return ur_fail(err, URPE_ERR_FORMAT, "a %s is neither a number nor a word", what);
    }
    if (l->has_words != (word != NULL)) {
        return ur_fail(err, URPE_ERR_FORMAT, "a %s is a %s, but the others are not", what,
                       word ? "word" : "number");
    }
    if (!word) {
        *out = json_is_true(value) ? 1 : json_number_value(value);
        return URPE_OK;
    }
    if (!json_object_get(l->numbers, word)) {
        if (l->open) {
            *out = (double)json_object_size(l->numbers);
            return URPE_OK;
        }
        if (!l->words || l->words->count == UR_MAX_VOCABULARY) {
            return ur_fail(err, URPE_ERR_FORMAT, "the %s '%.60s' is outside the vocabulary", what,
                           word);
        }
        if (json_object_set_new(l->numbers, word, json_integer((json_int_t)l->words->count)) != 0) {
            return ur_fail_memory(err);
        }
        UR_TRY(ur_names_add(l->words, word, err));
    }
    *out = json_number_value(json_object_get(l->numbers, word));
    return URPE_OK;
}

static urpe_status read_tokens(const ur_source *s, const json_t *list, ur_example *example,
                               urpe_error *err) {
    const ur_model *model = s->reader->model;
    int limit = model ? model->schema.tokens.sizes[0] : UR_MAX_VOCABULARY;
    for (size_t i = 0; i < example->n_tokens; i++) {
        double id = 0;
        UR_TRY(to_number(&((sequence_state *)s->state)->tokens, json_array_get(list, i), "token",
                         &id, err));
        if (id < 0 || id >= limit || id != floor(id)) {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "the token %.15g is outside the vocabulary (0 to %d)", id, limit - 1);
        }
        example->categories[i] = (int32_t)id;
    }
    return URPE_OK;
}

static urpe_status read_labels(const ur_source *s, const json_t *cell, ur_example *example,
                               urpe_error *err) {
    const ur_targets *targets = &s->data->targets;
    if (cell && json_is_array(cell) != targets->per_token) {
        return ur_fail(err, URPE_ERR_FORMAT, "expected %s",
                       targets->per_token ? "a list with a label per token"
                                          : "one label, not a list");
    }
    if (json_is_array(cell) && json_array_size(cell) != example->n_tokens) {
        return ur_fail(err, URPE_ERR_FORMAT, "the labels' length is %zu, but the tokens' is %zu",
                       json_array_size(cell), example->n_tokens);
    }
    for (size_t i = 0; i < ur_label_count(targets, example); i++) {
        const json_t *label = targets->per_token ? json_array_get(cell, i) : cell;
        example->labels[i] = NAN;
        /* -100 is PyTorch's mark for a token without a class. */
        bool ignored = targets->per_token && json_integer_value(label) == -100;
        if (label && !json_is_null(label) && !ignored) {
            UR_TRY(to_number(&((sequence_state *)s->state)->classes, label, "label",
                             &example->labels[i], err));
        }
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
    ur_schema schema = ur_sequence_schema(0);
    *out = ur_example_create(&schema, n, !s->data ? 0 : (s->data->targets.per_token ? n : 1));
    if (!*out) {
        return ur_fail_memory(err);
    }
    UR_TRY(read_tokens(s, cells[0], *out, err));
    (*out)->identity = ur_example_hash(&schema, *out);
    return s->data ? read_labels(s, cells[1], *out, err) : URPE_OK;
}

/* A cell that is no JSON is a word. */
static json_t *parse_cell(const ur_row *row, size_t column) {
    const char *cell = ur_cell(row, column);
    json_t *value =
        *cell && !ur_cell_is_string(row, column) ? json_loads(cell, JSON_DECODE_ANY, NULL) : NULL;
    return value || !*cell ? value : json_string(cell);
}

/* Only a usable row adds to the vocabulary and the classes. */
static urpe_status take_candidate(const ur_source *s, json_t *const cells[2], ur_candidate *c,
                                  urpe_error *err) {
    sequence_state *state = s->state;
    size_t n_tokens = json_object_size(state->tokens.numbers);
    size_t n_classes = json_object_size(state->classes.numbers);
    urpe_error fault;
    if (make_example(s, cells, &c->example, &fault) != URPE_OK) {
        forget_words(&state->tokens, n_tokens);
        forget_words(&state->classes, n_classes);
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
        cells[2 * i] = parse_cell(rows[i], s->column);
        cells[2 * i + 1] = s->data ? parse_cell(rows[i], s->target_columns[0]) : NULL;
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

/* Whether the column's first rows hold more words than numbers. */
static bool holds_words(const ur_rows *rows, size_t column) {
    const size_t sample = 101;
    size_t n_rows[2] = {0};
    for (size_t r = 0; r < rows->count && n_rows[0] + n_rows[1] < sample; r++) {
        json_t *cell = parse_cell(rows->items[r], column);
        const json_t *value = json_is_array(cell) ? NULL : cell;
        for (size_t i = 0; !value && i < json_array_size(cell); i++) {
            value = json_array_get(cell, i);
            value = json_is_null(value) || json_integer_value(value) == -100 ? NULL : value;
        }
        n_rows[json_is_string(value)] += value != NULL;
        json_decref(cell);
    }
    return n_rows[1] > n_rows[0];
}

static urpe_status open_sequences(ur_source *s, urpe_error *err) {
    const ur_model *model = s->reader->model;
    sequence_state *state = s->state = calloc(1, sizeof *state);
    if (!state) {
        return ur_fail_memory(err);
    }
    UR_TRY(ur_column_require(&s->table, "tokens", &s->column, err));
    if (model) {
        UR_TRY(start_lexicon(&state->tokens, &model->vocabulary, NULL, err));
        UR_TRY(start_lexicon(&state->classes, &model->targets.class_names, NULL, err));
        state->classes.open = true; /* a class that the model lacks counts against it */
        return URPE_OK;
    }
    ur_dataset *data = s->data;
    UR_TRY(start_lexicon(&state->tokens, &data->vocabulary, &data->vocabulary, err));
    if (data->targets.count == 0) {
        data->schema = ur_sequence_schema(0);
        state->tokens.has_words = holds_words(&s->rows, s->column);
    }
    ur_names *classes = &data->targets.class_names;
    return start_lexicon(&state->classes, classes, classes, err);
}

static urpe_status choose_targets(ur_source *s, urpe_error *err) {
    const char *name = s->reader->options.target_columns;
    if (!name) {
        name = ur_column_named(&s->table, "label") != UR_NO_COLUMN ? "label" : "labels";
    }
    size_t column = 0;
    UR_TRY(ur_column_require(&s->table, name, &column, err));
    size_t n_lists = 0;
    size_t n_filled = 0;
    for (size_t r = 0; r < s->rows.count; r++) {
        const ur_row *row = s->rows.items[r];
        n_lists += *ur_cell(row, column) == '[' && !ur_cell_is_string(row, column);
        n_filled += *ur_cell(row, column) != '\0';
    }
    const ur_model *model = s->reader->model;
    if (!model) {
        ((sequence_state *)s->state)->classes.has_words = holds_words(&s->rows, column);
    }
    s->data->targets.per_token = model ? model->targets.per_token : 2 * n_lists > n_filled;
    return ur_targets_add(&s->data->targets, s->table.header->cells[column], err);
}

static void close_sequences(ur_source *s) {
    sequence_state *state = s->state;
    if (state) {
        json_decref(state->tokens.numbers);
        json_decref(state->classes.numbers);
        free(state);
    }
}

const ur_input_kind ur_sequence_kind = {open_sequences, choose_targets, NULL, featurise,
                                        close_sequences};

#include "io/lexicon.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/labels.h"

urpe_status ur_lexicon_start(ur_lexicon *l, const ur_names *known, ur_names *words,
                             urpe_error *err) {
    *l = (ur_lexicon){json_object(), words, .has_words = known->count > 0};
    for (size_t i = 0; i < known->count; i++) {
        if (json_object_set_new(l->numbers, known->items[i], json_integer((json_int_t)i)) != 0) {
            return ur_fail_memory(err);
        }
    }
    return URPE_OK;
}

void ur_lexicon_forget(ur_lexicon *l, size_t count) {
    while (l->words && l->words->count > count) {
        char *word = l->words->items[--l->words->count];
        json_object_del(l->numbers, word);
        free(word);
    }
}

urpe_status ur_lexicon_number(ur_lexicon *l, const json_t *value, const char *what, double *out,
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

json_t *ur_parse_cell(const ur_row *row, size_t column, char point) {
    const char *cell = ur_cell(row, column);
    double number = 0;
    if (!*cell || ur_cell_is_string(row, column)) {
        return *cell ? json_string(cell) : NULL;
    }
    if (*cell != '[' && ur_parse_label(cell, point, &number)) {
        return isnan(number) ? NULL : json_real(number);
    }
    json_t *value = json_loads(cell, JSON_DECODE_ANY, NULL);
    return value ? value : json_string(cell);
}

bool ur_holds_words(const ur_rows *rows, size_t column, char point) {
    const size_t sample = 101;
    size_t n_rows[2] = {0};
    for (size_t r = 0; r < rows->count && n_rows[0] + n_rows[1] < sample; r++) {
        json_t *cell = ur_parse_cell(rows->items[r], column, point);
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

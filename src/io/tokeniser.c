#include "io/tokeniser.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "io/lexicon.h"

/* Before the rare ones are left out. */
enum { MOST_WORDS = 1 << 23 };

static urpe_status add_word(ur_tokeniser *t, const char *word, urpe_error *err) {
    if (t->new_words.count == MOST_WORDS) {
        return ur_fail(err, URPE_ERR_FORMAT, "more than %d different words; try --set unit=bytes",
                       MOST_WORDS);
    }
    if (json_object_set_new(t->numbers, word, json_integer((json_int_t)t->new_words.count)) != 0) {
        return ur_fail(err, URPE_ERR_FORMAT,
                       "not UTF-8 text; save it as UTF-8, or use --set unit=bytes");
    }
    return ur_names_add(&t->new_words, word, err);
}

urpe_status ur_tokeniser_start(ur_tokeniser *t, const ur_model *model, ur_unit unit,
                               urpe_error *err) {
    *t = (ur_tokeniser){model ? (ur_unit)model->config.unit : unit, .unknown = -1};
    ur_lexicon known;
    urpe_status status =
        ur_lexicon_start(&known, model ? &model->vocabulary : &t->new_words, NULL, err);
    t->numbers = known.numbers;
    UR_TRY(t->numbers ? status : ur_fail_memory(err));
    if (t->unit == UR_BYTES || !model) {
        return t->unit == UR_BYTES ? URPE_OK : add_word(t, UR_END_WORD, err);
    }
    t->unknown = (int32_t)json_integer_value(json_object_get(t->numbers, UR_UNKNOWN_WORD));
    return URPE_OK;
}

void ur_tokeniser_free(ur_tokeniser *t) {
    free(t->tokens);
    free(t->copy);
    ur_names_free(&t->new_words);
    json_decref(t->numbers);
}

static urpe_status append(ur_tokeniser *t, int32_t token, urpe_error *err) {
    if (t->count == t->capacity &&
        !ur_reserve(&t->tokens, &t->capacity, t->count + 1, sizeof token)) {
        return ur_fail_memory(err);
    }
    t->tokens[t->count++] = token;
    return URPE_OK;
}

static urpe_status append_word(ur_tokeniser *t, const char *word, urpe_error *err) {
    const json_t *number = json_object_get(t->numbers, word);
    if (number) {
        return append(t, (int32_t)json_integer_value(number), err);
    }
    if (t->unknown >= 0) {
        t->n_unknown++;
        return append(t, t->unknown, err);
    }
    UR_TRY(add_word(t, word, err));
    return append(t, (int32_t)t->new_words.count - 1, err);
}

urpe_status ur_tokenise(ur_tokeniser *t, const char *line, size_t length, urpe_error *err) {
    static const char blanks[] = " \t\v\f\r";
    if (t->unit == UR_BYTES) {
        for (size_t i = 0; i < length; i++) {
            UR_TRY(append(t, (unsigned char)line[i], err));
        }
        return URPE_OK;
    }
    if (!ur_reserve(&t->copy, &t->copy_capacity, length + 1, 1)) {
        return ur_fail_memory(err);
    }
    memcpy(t->copy, line, length);
    t->copy[length] = '\0';
    for (char *no_break = t->copy; (no_break = strstr(no_break, "\xC2\xA0"));) {
        no_break[0] = no_break[1] = ' ';
    }
    char *rest = NULL;
    for (char *word = strtok_r(t->copy, blanks, &rest); word;
         word = strtok_r(NULL, blanks, &rest)) {
        UR_TRY(append_word(t, word, err));
    }
    return URPE_OK;
}

int32_t ur_line_end(ur_unit unit) {
    return unit == UR_BYTES ? '\n' : 0;
}

urpe_status ur_end_line(ur_tokeniser *t, urpe_error *err) {
    return append(t, ur_line_end(t->unit), err);
}

/* Lines of text as tokens: words between white space, or bytes. */
#ifndef UR_IO_TOKENISER_H
#define UR_IO_TOKENISER_H

#include <jansson.h>

#include "models/model.h"

#define UR_END_WORD "<eos>"
#define UR_UNKNOWN_WORD "<unk>"

typedef struct ur_tokeniser {
    ur_unit unit;
    int32_t *tokens;
    size_t count, capacity;
    size_t n_unknown;
    ur_names new_words; /* without a model: all words so far, by their number */
    json_t *numbers;
    int32_t unknown; /* -1 without a model */
    char *copy;
    size_t copy_capacity;
} ur_tokeniser;

/* With a model it has that one's unit and vocabulary. Free it even if this fails. */
urpe_status ur_tokeniser_start(ur_tokeniser *t, const ur_model *model, ur_unit unit,
                               urpe_error *err);
void ur_tokeniser_free(ur_tokeniser *t);

/* Appends the tokens of a line, without its end. */
urpe_status ur_tokenise(ur_tokeniser *t, const char *line, size_t length, urpe_error *err);

/* The token that ends a line, and that a text is taken to follow. */
int32_t ur_line_end(ur_unit unit);
urpe_status ur_end_line(ur_tokeniser *t, urpe_error *err);

#endif

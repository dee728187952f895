/* Cells that hold JSON values, as the numbers of tokens or classes. Those of one column are all
 * numbers or all words. */
#ifndef UR_IO_LEXICON_H
#define UR_IO_LEXICON_H

#include <jansson.h>

#include "data/targets.h"
#include "io/table.h"

typedef struct ur_lexicon {
    json_t *numbers; /* by word */
    ur_names *words; /* where new ones go; NULL if there can be none */
    bool has_words;
    bool open; /* a new word that can't be added gets a number all the same */
} ur_lexicon;

urpe_status ur_lexicon_start(ur_lexicon *l, const ur_names *known, ur_names *words,
                             urpe_error *err);

/* Takes back the words past the first `count`, which an unusable row has brought. */
void ur_lexicon_forget(ur_lexicon *l, size_t count);

/* URPE_ERR_FORMAT gives a reason to skip the row. `what` is "token" or "label". */
urpe_status ur_lexicon_number(ur_lexicon *l, const json_t *value, const char *what, double *out,
                              urpe_error *err);

/* A cell that is no JSON is a label as in a table, or else a word. NULL if it is missing. */
json_t *ur_parse_cell(const ur_row *row, size_t column, char point);

/* Whether the column's first rows hold more words than numbers. */
bool ur_holds_words(const ur_rows *rows, size_t column, char point);

#endif

/* Text as a table of one column, for a prediction per line. Each line stands alone: it is read as
 * if a line had just ended, and its own end is its last label. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/source.h"
#include "io/tokeniser.h"

static urpe_status open_table(ur_table *table, urpe_error *err) {
    ur_builder_cell(&table->builder, "text", 4);
    return ur_builder_finish(&table->builder, 0, &table->header, err);
}

static urpe_status next_row(ur_table *table, ur_row **out, urpe_error *err) {
    UR_TRY(ur_lines_next(&table->lines, err));
    if (!table->lines.text) {
        return table->lines.number
                   ? URPE_OK
                   : ur_fail(err, URPE_ERR_FORMAT, "%s: the file is empty", table->lines.name);
    }
    ur_builder_string(&table->builder, table->lines.text, table->lines.length);
    return ur_builder_finish(&table->builder, table->lines.number, out, err);
}

const ur_table_format ur_text_format = {.open = open_table, .next = next_row};

static urpe_status open_lines(ur_source *s, urpe_error *err) {
    s->schema = s->reader->model->schema;
    s->column = 0;
    s->state = calloc(1, sizeof(ur_tokeniser));
    return s->state ? ur_tokeniser_start(s->state, s->reader->model, UR_WORDS, err)
                    : ur_fail_memory(err);
}

static urpe_status take_line(const ur_source *s, ur_candidate *c, urpe_error *err) {
    ur_tokeniser *t = s->state;
    t->count = t->n_unknown = 0;
    UR_TRY(ur_end_line(t, err));
    UR_TRY(ur_tokenise(t, c->text, strlen(c->text), err));
    size_t n = t->count;
    if (n - 1 > UR_MAX_TOKENS) {
        ur_append(c->note, sizeof c->note,
                  "the line has %zu tokens; the limit is %d, but evaluate has none", n - 1,
                  UR_MAX_TOKENS);
        return URPE_OK;
    }
    if (!(c->example = ur_example_create(&s->schema, n, 0, n))) {
        return ur_fail_memory(err);
    }
    for (size_t i = 0; i < n; i++) {
        c->example->categories[i] = t->tokens[i];
        c->example->labels[i] = t->tokens[(i + 1) % n];
    }
    if (t->n_unknown > 0) {
        ur_append(c->note, sizeof c->note, "%zu unknown %s", t->n_unknown,
                  t->n_unknown == 1 ? "word" : "words");
    }
    return URPE_OK;
}

static urpe_status featurise(ur_source *s, ur_row *const *rows, size_t *count, urpe_error *err) {
    (void)rows;
    for (size_t i = 0; i < *count; i++) {
        UR_TRY(take_line(s, &s->candidates[i], err));
    }
    return URPE_OK;
}

static void close_lines(ur_source *s) {
    if (s->state) {
        ur_tokeniser_free(s->state);
        free(s->state);
    }
}

const ur_input_kind ur_text_kind = {
    .open = open_lines, .featurise = featurise, .close = close_lines};

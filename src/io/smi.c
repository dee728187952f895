/* SMILES files: a SMILES, perhaps a CXSMILES block between bars, and then a name. If the first line
 * starts with the word "smiles" it is a header, and what follows the SMILES is its other columns.
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/table.h"

static const char blanks[] = " \t";

static urpe_status next_line(ur_lines *lines, char **text, urpe_error *err) {
    do {
        UR_TRY(ur_lines_next(lines, err));
        *text = lines->text ? ur_trim_in_place(lines->text) : NULL;
    } while (*text && (**text == '\0' || **text == '#'));
    return URPE_OK;
}

static size_t smiles_length(const char *text) {
    size_t length = strcspn(text, blanks);
    const char *rest = text + length + strspn(text + length, blanks);
    const char *bar = *rest == '|' ? strchr(rest + 1, '|') : NULL;
    return bar ? (size_t)(bar + 1 - text) : length;
}

/* The last of `width` cells takes the rest of the line. Between tabs a cell may be empty. */
static urpe_status split_line(ur_table *table, const char *text, size_t width, ur_row **out,
                              urpe_error *err) {
    bool tabs = table->separator == '\t';
    size_t length = smiles_length(text);
    for (;;) {
        ur_builder_cell(&table->builder, text, length);
        text += length + (text[length] != '\0');
        text += strspn(text, tabs ? " " : blanks);
        if (!*text) {
            return ur_builder_finish(&table->builder, table->lines.number, out, err);
        }
        bool last = table->builder.n_cells + 1 >= width;
        length = last ? strlen(text) : strcspn(text, tabs ? "\t" : blanks);
    }
}

static urpe_status open_smi(ur_table *table, urpe_error *err) {
    char *text = NULL;
    ur_lines_hold(&table->lines);
    UR_TRY(next_line(&table->lines, &text, err));
    if (!text) {
        return URPE_OK;
    }
    table->separator = strchr(text, '\t') ? '\t' : ' ';
    UR_TRY(split_line(table, text, UR_MAX_COLUMNS, &table->header, err));
    ur_lines_rewind(&table->lines, false);
    if (ur_same_word(table->header->cells[0], "smiles")) {
        UR_TRY(next_line(&table->lines, &text, err));
        if (table->header->n_cells > 1) {
            return URPE_OK;
        }
    }
    free(table->header);
    table->separator = ' ';
    return split_line(table, "smiles name", 2, &table->header, err);
}

static urpe_status next_row(ur_table *table, ur_row **out, urpe_error *err) {
    char *text = NULL;
    UR_TRY(next_line(&table->lines, &text, err));
    return text ? split_line(table, text, table->header->n_cells, out, err) : URPE_OK;
}

const ur_table_format ur_smi_format = {{"smi", "smiles", "cxsmiles"}, open_smi, next_row, NULL};

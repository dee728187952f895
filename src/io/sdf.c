/* SD files: a record's title is the column "name", and each data field is a column. */
#include <string.h>

#include "base/text.h"
#include "io/records.h"

typedef enum section { IN_BLOCK, BETWEEN_FIELDS, BEFORE_VALUE, IN_VALUE } section;

static section take_line(ur_row_builder *builder, section at, const ur_lines *lines) {
    const char *text = lines->text;
    const char *open = text[0] == '>' ? strchr(text, '<') : NULL;
    const char *close = open ? strrchr(open, '>') : NULL;
    if (close && at != IN_BLOCK) {
        ur_builder_cell(builder, open + 1, (size_t)(close - open - 1));
        ur_builder_cell(builder, "", 0);
        return BEFORE_VALUE;
    }
    if (at == IN_BLOCK) {
        ur_builder_append(builder, text, lines->length);
        ur_builder_append(builder, "\n", 1);
        return strncmp(text, "M  END", 6) == 0 ? BETWEEN_FIELDS : IN_BLOCK;
    }
    if (at == BETWEEN_FIELDS || ur_trim(text).length == 0) {
        return BETWEEN_FIELDS;
    }
    ur_builder_append(builder, "\n", at == IN_VALUE);
    ur_builder_append(builder, text, lines->length);
    return IN_VALUE;
}

static urpe_status read_record(ur_table *table, bool names_only, ur_row **out, urpe_error *err) {
    (void)names_only;
    ur_lines *lines = &table->lines;
    ur_row_builder *builder = &table->builder;
    size_t first = 0;
    section at = IN_BLOCK;
    for (bool has_text = false;;) {
        UR_TRY(ur_lines_next(lines, err));
        if (!lines->text || strncmp(lines->text, "$$$$", 4) == 0) {
            if (has_text) {
                return ur_builder_finish(builder, first, out, err);
            }
            builder->n_cells = builder->length = 0;
            if (!lines->text) {
                return URPE_OK;
            }
            continue;
        }
        ur_span text = ur_trim(lines->text);
        if (builder->n_cells == 0) {
            first = lines->number;
            ur_builder_cell(builder, text.start, text.length);
            ur_builder_cell(builder, "", 0);
        }
        has_text |= text.length > 0;
        at = take_line(builder, at, lines);
        if (builder->length > UR_MAX_LINE) {
            return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: the record is longer than %zu MiB",
                           lines->name, first, UR_MAX_LINE >> 20);
        }
    }
}

static urpe_status open_sdf(ur_table *table, urpe_error *err) {
    return ur_records_open(table, read_record, true, err);
}

const ur_table_format ur_sdf_format = {
    {"sdf", "sd", "mol"}, open_sdf, ur_records_next, ur_records_close};

/* SD files: a record's title is the column "name", and each data field is a column. */
#include <string.h>

#include "base/text.h"
#include "io/records.h"

typedef enum section { IN_BLOCK, AFTER_BLOCK, BEFORE_VALUE, IN_VALUE, AFTER_VALUE } section;

bool ur_is_counts_line(const char *text) {
    ur_span line = ur_trim(text);
    const char *version = line.length > 6 ? line.start + line.length - 6 : "";
    return strspn(line.start, "0123456789 ") == line.length - 5 &&
           (strncmp(version, " V2000", 6) == 0 || strncmp(version, " V3000", 6) == 0);
}

static bool ends_block(const char *text) {
    return strncmp(text, "M  END", 6) == 0;
}

/* A field's name is in angle brackets, or else all that follows the ">". */
static bool starts_field(const char *text, section at, ur_span *name) {
    const char *open = strchr(text, '<');
    const char *close = open ? strrchr(open, '>') : NULL;
    if (text[0] != '>' || (!close && at != AFTER_BLOCK && at != AFTER_VALUE)) {
        return false;
    }
    *name = close ? (ur_span){open + 1, (size_t)(close - open - 1)} : ur_trim(text + 1);
    return true;
}

static urpe_status take_line(ur_row_builder *builder, section *at, const ur_lines *lines,
                             urpe_error *err) {
    const char *text = lines->text;
    ur_span value = ur_trim(text);
    ur_span name;
    if (*at == IN_BLOCK) {
        ur_builder_append(builder, text, lines->length);
        ur_builder_append(builder, "\n", 1);
        *at = ends_block(text) ? AFTER_BLOCK : IN_BLOCK;
    } else if (starts_field(text, *at, &name)) {
        ur_builder_cell(builder, name.start, name.length);
        ur_builder_cell(builder, "", 0);
        *at = BEFORE_VALUE;
    } else if (value.length == 0) {
        *at = *at == AFTER_BLOCK ? AFTER_BLOCK : AFTER_VALUE;
    } else if (*at == AFTER_BLOCK || ends_block(text) || ur_is_counts_line(text)) {
        return ur_fail(err, URPE_ERR_FORMAT,
                       "%s:%zu: this line is in no data field; is a $$$$ missing above it?",
                       lines->name, lines->number);
    } else {
        /* Text after an empty line stays with the field, though the format ends it there. */
        ur_builder_append(builder, "\n", *at != BEFORE_VALUE);
        ur_builder_append(builder, value.start, value.length);
        *at = IN_VALUE;
    }
    return URPE_OK;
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
        UR_TRY(take_line(builder, &at, lines, err));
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

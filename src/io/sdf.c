/* SD files. The columns are "name" and every data field; since a late record may bring a new field,
 * the file is read twice. A pipe is held in memory for that. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/table.h"

/* Where a record's parts are among the cells of its raw row; names and values alternate. */
enum { TITLE, BLOCK, FIRST_FIELD };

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

static urpe_status read_record(ur_table *table, ur_row **out, urpe_error *err) {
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

/* The state is a JSON object, used as an ordered map from field names to columns. */
static urpe_status collect_fields(ur_table *table, const ur_row *raw, urpe_error *err) {
    json_t *columns = table->state;
    for (size_t c = FIRST_FIELD; c < raw->n_cells; c += 2) {
        size_t column = json_object_size(columns) + 1;
        if (json_object_get(columns, raw->cells[c])) {
            continue;
        }
        if (column == UR_MAX_COLUMNS) {
            return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: more than %d fields", table->lines.name,
                           raw->line, UR_MAX_COLUMNS);
        }
        if (json_object_set_new_nocheck(columns, raw->cells[c], json_integer((json_int_t)column))) {
            return ur_fail_memory(err);
        }
    }
    return URPE_OK;
}

static urpe_status make_header(ur_table *table, urpe_error *err) {
    const char *title = "name";
    const char *name = NULL;
    const json_t *column = NULL;
    json_object_foreach((json_t *)table->state, name, column) {
        title = ur_same_word(name, "name") ? "record_name" : title;
    }
    ur_builder_cell(&table->builder, title, strlen(title));
    json_object_foreach((json_t *)table->state, name, column) {
        ur_builder_cell(&table->builder, name, strlen(name));
    }
    return ur_builder_finish(&table->builder, 1, &table->header, err);
}

static urpe_status open_sdf(ur_table *table, urpe_error *err) {
    struct stat file;
    bool regular =
        strcmp(table->path, "-") != 0 && stat(table->path, &file) == 0 && S_ISREG(file.st_mode);
    if (!regular) {
        ur_lines_hold(&table->lines);
    }
    if (!(table->state = json_object())) {
        return ur_fail_memory(err);
    }
    for (size_t n_records = 0;; n_records++) {
        ur_row *raw = NULL;
        UR_TRY(read_record(table, &raw, err));
        if (!raw && n_records == 0) {
            return URPE_OK;
        }
        if (!raw) {
            break;
        }
        urpe_status status = collect_fields(table, raw, err);
        free(raw);
        UR_TRY(status);
    }
    if (regular) {
        ur_lines_close(&table->lines);
        UR_TRY(ur_lines_open(&table->lines, table->path, err));
    }
    ur_lines_rewind(&table->lines, false);
    return make_header(table, err);
}

static urpe_status arrange(ur_table *table, const ur_row *raw, ur_row **out, urpe_error *err) {
    size_t width = table->header->n_cells;
    const char **cells = ur_calloc(width + 1, sizeof *cells);
    if (!cells) {
        return ur_fail_memory(err);
    }
    cells[0] = raw->cells[TITLE];
    cells[width] = raw->cells[BLOCK];
    bool clash = false;
    for (size_t c = FIRST_FIELD; c < raw->n_cells; c += 2) {
        size_t column = (size_t)json_integer_value(json_object_get(table->state, raw->cells[c]));
        clash |= cells[column] && strcmp(cells[column], raw->cells[c + 1]) != 0;
        cells[column] = cells[column] ? cells[column] : raw->cells[c + 1];
    }
    for (size_t c = 0; c <= width; c++) {
        ur_builder_cell(&table->builder, cells[c], cells[c] ? strlen(cells[c]) : 0);
    }
    free(cells);
    UR_TRY(ur_builder_finish(&table->builder, raw->line, out, err));
    (*out)->mol_block = (*out)->cells[--(*out)->n_cells];
    (*out)->problem = clash ? "the record gives one field two values" : NULL;
    return URPE_OK;
}

static urpe_status next_row(ur_table *table, ur_row **out, urpe_error *err) {
    ur_row *raw = NULL;
    UR_TRY(read_record(table, &raw, err));
    urpe_status status = raw ? arrange(table, raw, out, err) : URPE_OK;
    free(raw);
    return status;
}

static void close_sdf(ur_table *table) {
    json_decref(table->state);
}

const ur_table_format ur_sdf_format = {{"sdf", "sd", "mol"}, open_sdf, next_row, close_sdf};

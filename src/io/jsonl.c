/* JSON Lines: an object per line, and a column per key. A cell holds a string as it is, nothing for
 * null, and any other value as JSON. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/records.h"

/* With 15 digits where they give the same numbers, so that 0.1 stays 0.1. */
static char *dump(const json_t *value) {
    const size_t flags = JSON_ENCODE_ANY | JSON_COMPACT;
    char *text = json_dumps(value, flags | JSON_REAL_PRECISION(15));
    if (!text || !strpbrk(text, ".e")) {
        return text;
    }
    json_t *rounded = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!json_equal(rounded, value)) {
        free(text);
        text = json_dumps(value, flags);
    }
    json_decref(rounded);
    return text;
}

static void add_fields(ur_row_builder *builder, json_t *object, bool names_only) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(object, key, value) {
        ur_builder_cell(builder, key, strlen(key));
        if (json_is_string(value)) {
            ur_builder_string(builder, json_string_value(value), json_string_length(value));
        } else if (names_only || json_is_null(value)) {
            ur_builder_cell(builder, "", 0);
        } else {
            char *text = dump(value);
            builder->failed |= !text;
            ur_builder_cell(builder, text, text ? strlen(text) : 0);
            free(text);
        }
    }
}

static urpe_status read_record(ur_table *table, bool names_only, ur_row **out, urpe_error *err) {
    ur_lines *lines = &table->lines;
    do {
        UR_TRY(ur_lines_next(lines, err));
        if (!lines->text) {
            return URPE_OK;
        }
    } while (!*ur_trim(lines->text).start);
    json_error_t fault;
    json_t *object = json_loadb(lines->text, lines->length, JSON_REJECT_DUPLICATES, &fault);
    char problem[2 * JSON_ERROR_TEXT_LENGTH] = "";
    if (!json_is_object(object)) {
        ur_append(problem, sizeof problem,
                  object ? "the line is no JSON object" : "malformed JSON: %s", fault.text);
    }
    ur_builder_cell(&table->builder, lines->text, *problem ? lines->length : 0);
    ur_builder_cell(&table->builder, problem, strlen(problem));
    add_fields(&table->builder, object, names_only);
    json_decref(object);
    UR_TRY(ur_builder_finish(&table->builder, lines->number, out, err));
    (*out)->problem = *problem ? (*out)->cells[UR_RECORD_BLOCK] : NULL;
    return URPE_OK;
}

static urpe_status open_jsonl(ur_table *table, urpe_error *err) {
    return ur_records_open(table, read_record, false, err);
}

const ur_table_format ur_jsonl_format = {
    {"jsonl", "ndjson", "json"}, open_jsonl, ur_records_next, ur_records_close};

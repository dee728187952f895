#include "io/predictions.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "io/columns.h"

static bool would_run_as_formula(const char *text) {
    const char *start = text + strspn(text, " \t\r\n");
    double number = 0;
    return *start && start[1] && strchr("=+-@", *start) && !ur_parse_number(text, '.', &number) &&
           !ur_parse_number(text, ',', &number);
}

static void write_cell(const ur_prediction_writer *writer, const char *text, char end) {
    ur_output *output = writer->output;
    /* Any separator is quoted: a spreadsheet may split the line at another one than ours. */
    bool quoted = strpbrk(text, ",;\t\"\r\n") || *text == ' ';
    ur_output_write(output, "\"", quoted);
    ur_output_write(output, "'", !writer->verbatim && would_run_as_formula(text));
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        ur_output_write(output, text, (size_t)(quote - text));
        ur_output_print(output, "\"\"");
    }
    ur_output_print(output, text);
    ur_output_write(output, "\"", quoted);
    ur_output_write(output, &end, 1);
}

static void write_input(const ur_prediction_writer *writer, const ur_row *row) {
    for (size_t c = 0; c < writer->table->header->n_cells; c++) {
        write_cell(writer, ur_cell(row, c), writer->separator);
    }
}

static bool is_taken(const ur_prediction_writer *writer, const ur_names *added, const char *name) {
    for (size_t i = 0; i < added->count; i++) {
        if (strcmp(added->items[i], name) == 0) {
            return true;
        }
    }
    return ur_column_named(writer->table, name) != UR_NO_COLUMN;
}

/* Writes the name, with _2, _3, ... after it if need be. */
static urpe_status write_name(const ur_prediction_writer *writer, ur_names *added,
                              const char *prefix, const char *stem, char end, urpe_error *err) {
    char *name = ur_format("%s%s", prefix, stem);
    for (int number = 2; name && is_taken(writer, added, name); number++) {
        free(name);
        name = ur_format("%s%s_%d", prefix, stem, number);
    }
    if (!name) {
        return ur_fail_memory(err);
    }
    write_cell(writer, name, end);
    urpe_status status = ur_names_add(added, name, err);
    free(name);
    return status;
}

urpe_status ur_write_header(const ur_prediction_writer *writer, urpe_error *err) {
    write_input(writer, writer->table->header);
    ur_names added = {0};
    urpe_status status = URPE_OK;
    for (size_t t = 0; t < writer->targets->count && status == URPE_OK; t++) {
        const char *name = writer->targets->items[t].name;
        status = write_name(writer, &added, "pred_", name, writer->separator, err);
    }
    if (status == URPE_OK) {
        status = write_name(writer, &added, "", "note", '\n', err);
    }
    ur_names_free(&added);
    return status;
}

static json_t *prediction_to_json(const ur_targets *targets, double value) {
    if (targets->task != UR_MULTICLASS) {
        return json_real(value);
    }
    return targets->class_names.count ? json_string(targets->class_names.items[(size_t)value])
                                      : json_integer((json_int_t)value);
}

/* Takes the value over. */
static urpe_status write_json(const ur_prediction_writer *writer, json_t *value, urpe_error *err) {
    char *text = json_is_string(value)
                     ? strdup(json_string_value(value))
                     : json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(value);
    if (!text) {
        return ur_fail_memory(err);
    }
    write_cell(writer, text, writer->separator);
    free(text);
    return URPE_OK;
}

static json_t *predictions_to_json(const ur_targets *targets, const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(array, prediction_to_json(targets, values[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

urpe_status ur_write_row(const ur_prediction_writer *writer, const ur_row *row,
                         const double *values, size_t count, const char *note, urpe_error *err) {
    const ur_targets *targets = writer->targets;
    write_input(writer, row);
    for (size_t t = 0; t < targets->count; t++) {
        if (!values) {
            write_cell(writer, "", writer->separator);
        } else {
            UR_TRY(write_json(writer,
                              targets->per_token ? predictions_to_json(targets, values, count)
                                                 : prediction_to_json(targets, values[t]),
                              err));
        }
    }
    write_cell(writer, note, '\n');
    return ur_output_check(writer->output, err);
}

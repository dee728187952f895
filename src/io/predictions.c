#include "io/predictions.h"

#include <math.h>
#include <stdio.h>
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

static bool is_taken(const ur_prediction_writer *writer, const ur_rows *added, const char *name) {
    for (size_t i = 0; i < added->count; i++) {
        if (strcmp(added->items[i]->cells[0], name) == 0) {
            return true;
        }
    }
    return ur_column_named(writer->table, name) != UR_NO_COLUMN;
}

/* Writes the name with _2, _3, ... after it if need be, and notes it as a row of `added`. */
static urpe_status write_name(const ur_prediction_writer *writer, ur_rows *added,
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
    ur_row_builder builder = {0};
    ur_row *row = NULL;
    ur_builder_cell(&builder, name, strlen(name));
    urpe_status status = ur_builder_finish(&builder, 0, &row, err);
    free(builder.text);
    free(name);
    return status == URPE_OK ? ur_rows_add(added, row, err) : status;
}

urpe_status ur_write_header(const ur_prediction_writer *writer, urpe_error *err) {
    write_input(writer, writer->table->header);
    ur_rows added = {0};
    urpe_status status = URPE_OK;
    for (size_t t = 0; t < writer->targets->count && status == URPE_OK; t++) {
        const char *name = writer->targets->items[t].name;
        status = write_name(writer, &added, "pred_", name, writer->separator, err);
    }
    if (status == URPE_OK) {
        status = write_name(writer, &added, "", "note", '\n', err);
    }
    ur_rows_free(&added);
    return status;
}

void ur_write_row(const ur_prediction_writer *writer, const ur_row *row, const double *values,
                  const char *note) {
    write_input(writer, row);
    for (size_t t = 0; t < writer->targets->count; t++) {
        char text[32] = "";
        if (!isnan(values[t])) {
            snprintf(text, sizeof text, "%.9g", values[t]);
        }
        char *comma = strchr(text, ','); /* from the caller's locale */
        if (comma) {
            *comma = '.';
        }
        write_cell(writer, text, writer->separator);
    }
    write_cell(writer, note, '\n');
}

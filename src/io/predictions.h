/* Writes a table's rows with their predictions as CSV, or as TSV if the file's name says so. */
#ifndef UR_IO_PREDICTIONS_H
#define UR_IO_PREDICTIONS_H

#include "data/dataset.h"
#include "io/output.h"
#include "io/table.h"

typedef struct ur_prediction_writer {
    ur_output *output;
    const ur_table *table;
    const ur_targets *targets;
    char separator;
    bool verbatim;
} ur_prediction_writer;

/* The new columns get names that the table doesn't use. */
urpe_status ur_write_header(const ur_prediction_writer *writer, urpe_error *err);

/* `values` holds `count` predictions, or is NULL for a row without any. Predictions per token are
 * written as a JSON array. */
urpe_status ur_write_row(const ur_prediction_writer *writer, const ur_row *row,
                         const double *values, size_t count, const char *note, urpe_error *err);

#endif

/* Finds the columns that hold molecules, labels and the split. */
#ifndef UR_IO_COLUMNS_H
#define UR_IO_COLUMNS_H

#include <stdint.h>

#include "data/dataset.h"
#include "io/table.h"

#define UR_NO_COLUMN SIZE_MAX

/* An exact match, else one apart from letter case and padding, else UR_NO_COLUMN. */
size_t ur_column_named(const ur_table *table, const char *name);

/* The error lists the columns. Two columns of that name are an error too. */
urpe_status ur_column_require(const ur_table *table, const char *name, size_t *out,
                              urpe_error *err);

/* The column of SMILES: `required` if given, else the table's known column, "smiles", or the one
 * that parses in these first rows. UR_NO_COLUMN for an SD file. */
urpe_status ur_smiles_column(const ur_table *table, const ur_rows *rows, const char *required,
                             size_t *out, urpe_error *err);

/* Adds the targets that the comma-separated list names, or without one the numeric columns, if
 * they leave no doubt. */
urpe_status ur_choose_targets(const ur_table *table, const ur_rows *rows, const char *list,
                              size_t smiles_column, size_t split_column, ur_targets *targets,
                              urpe_error *err);

#endif

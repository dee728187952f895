/* A text file of numbers without a header, as TU and OGB folders have them. Commas, semicolons,
 * tabs or spaces divide a row. */
#ifndef UR_IO_MATRIX_H
#define UR_IO_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "urpe/status.h"

typedef struct ur_matrix {
    char *path; /* NULL if the file is absent */
    size_t rows, cols;
    int32_t *integers; /* or */
    double *reals;     /* NaN for a missing value */
    size_t *gaps;      /* for each empty line, the rows before it */
    size_t n_gaps;
} ur_matrix;

typedef struct ur_matrix_form {
    bool whole, optional;
    size_t cols; /* 0 for any */
} ur_matrix_form;

/* Reads the file <stem><ending>, or else that with .gz. Free the matrix even if this fails. */
urpe_status ur_matrix_read(ur_matrix *m, const char *stem, const char *ending, ur_matrix_form form,
                           urpe_error *err);
void ur_matrix_free(ur_matrix *m);

size_t ur_matrix_line(const ur_matrix *m, size_t row);

/* Unless the file is absent, it must have the rows that the file `other` calls for. */
urpe_status ur_matrix_expect(const ur_matrix *m, size_t rows, const char *what, const char *other,
                             urpe_error *err);

#endif

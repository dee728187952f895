/* Labelled molecules from files. */
#ifndef UR_IO_MOLECULES_H
#define UR_IO_MOLECULES_H

#include "base/listener.h"
#include "chem/parallel.h"
#include "io/table.h"

typedef struct ur_reader {
    ur_file_options options;
    const ur_listener *listener;
    int n_threads;
    const char *known_column; /* optional: the column that a model was trained on */
    bool ignore_split;        /* puts every row in the part asked for */
} ur_reader;

/* Adds a file's rows to `part`, or to the parts that its split column names. If the data set has
 * no targets yet they are chosen; otherwise they are looked up by name. */
urpe_status ur_read_molecule_file(const ur_reader *reader, const char *path, ur_part part,
                                  ur_dataset *data, urpe_error *err);

/* A file, or a folder of train, valid and test files, into an empty data set. */
urpe_status ur_read_molecules(const ur_reader *reader, const char *path, ur_dataset *data,
                              urpe_error *err);

/* Opens the table, reads up to `limit` rows, and finds the column of molecules. */
urpe_status ur_open_molecules(const ur_reader *reader, const char *path, size_t limit,
                              ur_table *table, ur_rows *rows, size_t *column, urpe_error *err);

ur_candidate ur_row_candidate(const ur_row *row, size_t column);

/* Warns about an unusable row, or fails if the options are strict. */
urpe_status ur_unusable_row(const ur_reader *reader, const char *file, size_t line,
                            const char *reason, urpe_error *err);

#endif

#ifndef UR_IO_FOLDER_H
#define UR_IO_FOLDER_H

#include "data/dataset.h"

bool ur_is_folder(const char *path);

/* The paths of the folder's train, valid and test files; NULL for one that it lacks. Release them
 * with free(), also on failure. */
urpe_status ur_folder_parts(const char *folder, char *paths[UR_PARTS], urpe_error *err);

/* A folder's test file, or else a copy of the path. Release it with free(). */
urpe_status ur_test_file(const char *path, char **out, urpe_error *err);

/* Whether `file` exists and is, under any name, `data` or one of the parts of that folder. */
bool ur_data_includes(const char *data, const char *file);

#endif

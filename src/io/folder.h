#ifndef UR_IO_FOLDER_H
#define UR_IO_FOLDER_H

#include "data/dataset.h"

bool ur_is_folder(const char *path);
bool ur_is_plain_file(const char *path);
bool ur_is_text_name(const char *path);

/* Makes the folders on the way to a file. The path is unchanged on return. */
urpe_status ur_make_folders(char *path, urpe_error *err);

/* The paths of the folder's train, valid and test tables, or else texts; NULL for one that it
 * lacks. Release them with free(), also on failure. */
urpe_status ur_folder_parts(const char *folder, char *paths[UR_PARTS], urpe_error *err);

/* The folder's first entry that fits the pattern, in any letter case, and that `accepts`; or NULL.
 * The pattern may start with a subfolder. Release the path with free(). */
char *ur_find_entry(const char *folder, const char *pattern, bool (*accepts)(const char *path),
                    size_t *n_found);

/* The same for a table named "<stem>.*". */
char *ur_find_table(const char *folder, const char *stem);

/* The test file of a folder of parts, or else a copy of the path. Release it with free(). */
urpe_status ur_test_file(const char *path, char **out, urpe_error *err);

/* Whether `file` exists and is, under any name, `data` or one of the files that are read
 * from that folder. */
bool ur_data_includes(const char *data, const char *file);

#endif

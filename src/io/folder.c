#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "io/labels.h"

bool ur_is_folder(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

static urpe_status consider(const char *folder, const char *name, char *paths[UR_PARTS],
                            urpe_error *err) {
    char stem[16];
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(name, "."), name);
    ur_part part = ur_parse_part(stem);
    if (part == UR_PARTS || !ur_is_table_name(name)) {
        return URPE_OK;
    }
    if (paths[part]) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s and %s are files for the same part; keep one",
                       paths[part], name);
    }
    paths[part] = ur_format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    return paths[part] ? URPE_OK : ur_fail_memory(err);
}

urpe_status ur_folder_parts(const char *folder, char *paths[UR_PARTS], urpe_error *err) {
    memset(paths, 0, UR_PARTS * sizeof *paths);
    DIR *directory = opendir(folder);
    if (!directory) {
        return ur_fail(err, URPE_ERR_IO, "%s: %s", folder, strerror(errno));
    }
    urpe_status status = URPE_OK;
    for (const struct dirent *entry; status == URPE_OK && (entry = readdir(directory));) {
        status = consider(folder, entry->d_name, paths, err);
    }
    closedir(directory);
    return status;
}

urpe_status ur_test_file(const char *path, char **out, urpe_error *err) {
    if (!ur_is_folder(path)) {
        return (*out = strdup(path)) ? URPE_OK : ur_fail_memory(err);
    }
    char *paths[UR_PARTS];
    urpe_status status = ur_folder_parts(path, paths, err);
    if (status == URPE_OK && !paths[UR_TEST]) {
        status = ur_fail(err, URPE_ERR_IO, "%s: the folder has no file such as test.csv", path);
    }
    *out = status == URPE_OK ? paths[UR_TEST] : NULL;
    for (ur_part part = 0; part < UR_PARTS; part++) {
        free(paths[part] == *out ? NULL : paths[part]);
    }
    return status;
}

static bool is_same_file(const char *input, const char *path) {
    struct stat a;
    struct stat b;
    int failed = strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &a) : stat(input, &a);
    return !failed && stat(path, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool ur_data_includes(const char *data, const char *file) {
    char *paths[UR_PARTS];
    (void)ur_folder_parts(data, paths, NULL); /* a file has none */
    bool found = is_same_file(data, file);
    for (ur_part part = 0; part < UR_PARTS; part++) {
        found |= paths[part] && is_same_file(paths[part], file);
        free(paths[part]);
    }
    return found;
}

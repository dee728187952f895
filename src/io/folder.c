#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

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

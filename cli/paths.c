#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

urpe_status check_output(invocation *call) {
    const char *path = call->output;
    if (!path || strcmp(path, "-") == 0) {
        return URPE_OK;
    }
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (!*path || path[strlen(path) - 1] == '/' || (exists && S_ISDIR(file.st_mode))) {
        return fail(call, URPE_ERR_IO, "can't write '%s': the output must be a file's name", path);
    }
    if (exists && !S_ISREG(file.st_mode)) {
        return URPE_OK;
    }
    for (int i = 0; exists && i < MAX_ARGUMENTS && call->arguments[i]; i++) {
        if (urpe_dataset_includes(call->arguments[i], path)) {
            return fail(call, URPE_ERR_ARGUMENT, "the output %s is also an input", path);
        }
    }
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (access(exists ? path : dirname(folder), W_OK) != 0) {
        return fail(call, URPE_ERR_IO, "can't write %s: %s", path, strerror(errno));
    }
    return URPE_OK;
}

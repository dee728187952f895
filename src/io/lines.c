#include "io/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/sizes.h"

enum { READ_SIZE = 1 << 16 };

urpe_status ur_lines_open(ur_lines *lines, const char *path, urpe_error *err) {
    bool standard = strcmp(path, "-") == 0;
    *lines = (ur_lines){.name = standard ? "standard input" : path, .longest = UR_MAX_LINE};
    lines->file = standard ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!lines->file) {
        return ur_fail(err, URPE_ERR_IO, "%s: %s", lines->name, strerror(errno));
    }
    return URPE_OK;
}

void ur_lines_close(ur_lines *lines) {
    if (lines->file) {
        gzclose(lines->file);
    }
    free(lines->buffer);
    free(lines->line);
    *lines = (ur_lines){0};
}

static urpe_status refill(ur_lines *lines, urpe_error *err) {
    if (!lines->holding && lines->position > 0) {
        lines->filled -= lines->position;
        memmove(lines->buffer, lines->buffer + lines->position, lines->filled);
        lines->position = 0;
    }
    if (!ur_reserve(&lines->buffer, &lines->buffer_capacity, lines->filled + READ_SIZE, 1)) {
        return ur_fail_memory(err);
    }
    int count = gzread(lines->file, lines->buffer + lines->filled, READ_SIZE);
    int code = Z_OK;
    gzerror(lines->file, &code);
    if (code == Z_ERRNO) {
        return ur_fail(err, URPE_ERR_IO, "%s: %s", lines->name, strerror(errno));
    }
    if (count < 0 || code != Z_OK) {
        return ur_fail(err, URPE_ERR_FORMAT, "%s: the gzip data is %s", lines->name,
                       code == Z_BUF_ERROR ? "cut off" : "damaged");
    }
    lines->filled += (size_t)count;
    lines->at_end = count == 0;
    return URPE_OK;
}

/* Reads until the buffer holds the next line and the two bytes that may end it. */
static urpe_status measure_line(ur_lines *lines, size_t *length, urpe_error *err) {
    for (size_t n = 0;; n++) {
        while (lines->position + n + 1 >= lines->filled && !lines->at_end) {
            UR_TRY(refill(lines, err));
        }
        size_t at = lines->position + n;
        if (at == lines->filled || lines->buffer[at] == '\n' || lines->buffer[at] == '\r') {
            *length = n;
            return URPE_OK;
        }
        if (lines->buffer[at] == '\0') {
            return ur_fail(err, URPE_ERR_FORMAT,
                           "%s:%zu: not UTF-8 text (a workbook, or UTF-16?); save it as UTF-8",
                           lines->name, lines->number + 1);
        }
        if (n == lines->longest) {
            return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: the line is longer than %zu MiB",
                           lines->name, lines->number + 1, lines->longest >> 20);
        }
    }
}

urpe_status ur_lines_next(ur_lines *lines, urpe_error *err) {
    size_t length = 0;
    lines->text = NULL;
    UR_TRY(measure_line(lines, &length, err));
    size_t left = lines->filled - lines->position;
    if (left == 0) {
        return URPE_OK;
    }
    if (!ur_reserve(&lines->line, &lines->line_capacity, length + 1, 1)) {
        return ur_fail_memory(err);
    }
    const char *start = lines->buffer + lines->position;
    memcpy(lines->line, start, length);
    lines->line[length] = '\0';
    bool two_bytes = left >= length + 2 && memcmp(start + length, "\r\n", 2) == 0;
    lines->position += UR_MIN(left, length + 1 + two_bytes);
    lines->number++;
    /* On any line, since files get joined. */
    size_t mark = strncmp(lines->line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    lines->text = lines->line + mark;
    lines->length = length - mark;
    return URPE_OK;
}

void ur_lines_hold(ur_lines *lines) {
    lines->holding = true;
}

void ur_lines_rewind(ur_lines *lines, bool hold) {
    lines->position = lines->number = 0;
    lines->holding = hold;
}

bool ur_has_extension(const char *path, const char *extension) {
    size_t length = strlen(path);
    if (length > 3 && strcasecmp(path + length - 3, ".gz") == 0) {
        length -= 3;
    }
    size_t n = strlen(extension);
    return length > n && path[length - n - 1] == '.' &&
           strncasecmp(path + length - n, extension, n) == 0;
}

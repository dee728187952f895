#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static size_t space_width(const char *text) {
    if (*text && strchr(" \t\r\n", *text)) {
        return 1;
    }
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : 0;
}

ur_span ur_trim(const char *text) {
    while (space_width(text)) {
        text += space_width(text);
    }
    ur_span span = {text, 0};
    for (size_t i = 0; text[i];) {
        size_t width = space_width(text + i);
        i += UR_MAX(width, 1);
        span.length = width ? span.length : i;
    }
    return span;
}

char *ur_trim_in_place(char *text) {
    ur_span span = ur_trim(text);
    text += span.start - text;
    text[span.length] = '\0';
    return text;
}

bool ur_same_word(const char *a, const char *b) {
    ur_span x = ur_trim(a);
    ur_span y = ur_trim(b);
    size_t i = 0;
    while (i < x.length && i < y.length && lower(x.start[i]) == lower(y.start[i])) {
        i++;
    }
    return i == x.length && i == y.length;
}

int ur_word_index(const char *word, const char *const *list) {
    for (int i = 0; list[i]; i++) {
        if (ur_same_word(word, list[i])) {
            return i;
        }
    }
    return -1;
}

bool ur_parse_number(const char *text, char point, double *out) {
    static const char unicode_minus[] = "\xE2\x88\x92";
    ur_span span = ur_trim(text);
    char digits[96];
    size_t n = 0;
    for (size_t i = 0; i < span.length; i++) {
        char c = span.start[i];
        if (strncmp(span.start + i, unicode_minus, 3) == 0) {
            c = '-';
            i += 2;
        } else if (c == point) {
            c = '.';
        } else if (!strchr("0123456789+-eE", c)) {
            return false;
        }
        if (n + 1 == sizeof digits) {
            return false;
        }
        digits[n++] = c;
    }
    digits[n] = '\0';
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale) {
        return false;
    }
    char *end = NULL;
    *out = strtod_l(digits, &end, c_locale);
    freelocale(c_locale);
    return n > 0 && *end == '\0' && isfinite(*out);
}

int ur_edit_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    int n = (int)strnlen(b, LONGEST);
    int row[LONGEST + 1] = {0};
    for (int j = 0; j <= n; j++) {
        row[j] = j;
    }
    for (int i = 0; i < LONGEST && a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < n; j++) {
            int replace = diagonal + (lower(a[i]) != lower(b[j]));
            int insert = UR_MIN(row[j], row[j + 1]) + 1;
            diagonal = row[j + 1];
            row[j + 1] = UR_MIN(replace, insert);
        }
    }
    return row[n];
}

void ur_append(char *buffer, size_t size, const char *format, ...) {
    size_t used = strlen(buffer);
    va_list args;
    va_start(args, format);
    int added = vsnprintf(buffer + used, size - used, format, args);
    va_end(args);
    if (used + (size_t)added >= size) {
        memcpy(buffer + size - 4, "...", 4);
    }
}

char *ur_format(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return length < 0 ? NULL : text;
}

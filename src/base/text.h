/* Small string helpers. Case is ASCII case, whatever the locale. */
#ifndef UR_BASE_TEXT_H
#define UR_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct ur_span {
    const char *start;
    size_t length;
} ur_span;

/* The text without the white space (no-break spaces included) at its ends. */
ur_span ur_trim(const char *text);
char *ur_trim_in_place(char *text);

/* Equal apart from case and white space at the ends. */
bool ur_same_word(const char *a, const char *b);

/* The position of `word` in a NULL-terminated list, or -1. */
int ur_word_index(const char *word, const char *const *list);

/* A finite decimal number and nothing else: no hexadecimal, "inf" or trailing text.
 * `point` is the decimal mark; the locale plays no part. */
bool ur_parse_number(const char *text, char point, double *out);

/* Levenshtein distance between the first 64 bytes of each, ignoring case. */
int ur_edit_distance(const char *a, const char *b);

/* Appends to the string in buffer, ending it with "..." if it doesn't fit. */
void ur_append(char *buffer, size_t size, const char *format, ...) UR_PRINTF(3, 4);

/* A malloc'ed formatted string, or NULL. */
char *ur_format(const char *format, ...) UR_PRINTF(1, 2);

#endif

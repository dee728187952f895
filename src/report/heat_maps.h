/* A grid of heat maps as SVG: a row of panels for each table, and a panel for each head. */
#ifndef UR_REPORT_HEAT_MAPS_H
#define UR_REPORT_HEAT_MAPS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ur_heat_table {
    const char *title; /* the caller's own text, like the names below: it is not escaped */
    float neutral;     /* the value that is drawn white */
    float *values;     /* [entries, heads]; NaN is left blank */
} ur_heat_table;

typedef struct ur_heat_maps {
    size_t n_tables, n_heads, n_entries;
    ur_heat_table tables[2];
    /* With names, each entry is a row of one map whose columns are the heads. Without, the entries
     * are evenly spaced offsets from 1 - length to length - 1, and each head is a map of queries by
     * keys. */
    char (*entry_names)[24];
    size_t length;
} ur_heat_maps;

/* A malloc'ed document, or NULL. */
char *ur_heat_maps_svg(const ur_heat_maps *maps);

#endif

/* A graph in one row, whose cells hold JSON. docs/graphs.md describes the form. */
#ifndef UR_IO_GRAPH_JSON_H
#define UR_IO_GRAPH_JSON_H

#include "io/graph_set.h"

/* How many features the rows' nodes and edges have, by the first rows that show it. */
void ur_json_features(const ur_table *table, const ur_rows *rows,
                      ur_feature_counts features[UR_ELEMENTS]);

/* Reads it as a set of one graph, whose `features` the caller has set. URPE_ERR_FORMAT gives a
 * reason to skip the row. */
urpe_status ur_json_graph(const ur_table *table, const ur_row *row, ur_graph_set *set,
                          urpe_error *err);

#endif

/* What a source whose rows are the nodes of one graph offers, in place of candidates. */
#ifndef UR_IO_GRAPHS_H
#define UR_IO_GRAPHS_H

#include "io/graph_set.h"

static inline bool ur_rows_are_nodes(const ur_source *s) {
    return s->graphs && s->graphs->by_node;
}

/* With room for every node's labels, if the source has data. */
urpe_status ur_one_graph(const ur_source *s, ur_example **out, urpe_error *err);

/* Adds the graph to each part that has a node with a label. Without a split column those are a
 * random 80/10/10 for training, and else all in `part`. */
urpe_status ur_take_nodes(ur_source *s, ur_part part, urpe_error *err);

/* A row's labels: lists of n_nodes or, if that is 0, one for each target. */
urpe_status ur_graph_labels(const ur_source *s, const ur_row *row, size_t n_nodes, double *labels,
                            urpe_error *err);

#endif

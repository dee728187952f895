/* A folder that holds graphs: in TU's layout, in OGB's, or as tables of nodes and of edges. It
 * becomes a source with a row for each graph or, if there is one graph, for each node. */
#ifndef UR_IO_GRAPH_SET_H
#define UR_IO_GRAPH_SET_H

#include "io/matrix.h"
#include "io/source.h"

typedef enum ur_graph_layout { UR_NO_GRAPHS, UR_TU, UR_OGB, UR_NODE_TABLES } ur_graph_layout;

ur_graph_layout ur_graph_layout_of(const char *path);

/* Whether the path is a folder whose rows will be nodes. */
bool ur_is_one_graph(const char *path);

typedef struct ur_graph_set {
    size_t count;
    size_t *offsets[UR_ELEMENTS]; /* [count + 1]: each graph's first node, and its first edge */
    int32_t *ends;                /* from 0 within each graph */
    int32_t *categories[UR_ELEMENTS];
    float *reals[UR_ELEMENTS];
    ur_feature_counts features[UR_ELEMENTS];
    bool by_node;
    char *name; /* of the file that the rows' lines are in */
} ur_graph_set;

/* Sets the source's graphs, its table's header and its rows. */
urpe_status ur_graph_set_read(ur_source *source, const char *folder, urpe_error *err);
void ur_graph_set_free(ur_graph_set *set);

ur_raw_graph ur_graph_set_get(const ur_graph_set *set, size_t graph);

/* The number for a category that is a word. */
int32_t ur_word_code(const char *word);

/* For the layouts. */

urpe_status ur_read_tu(ur_source *source, const char *folder, urpe_error *err);
urpe_status ur_read_ogb(ur_source *source, const char *folder, urpe_error *err);
urpe_status ur_read_node_tables(ur_source *source, const char *folder, urpe_error *err);

/* What a TU folder's files start with, or NULL. Release it with free(). */
char *ur_tu_prefix(const char *folder);

/* Sets `count`, and makes room for the offsets. */
urpe_status ur_graph_set_size(ur_graph_set *set, size_t count, urpe_error *err);

/* Makes the matrix the element's categories or its reals. Row r goes to places[r], if given. */
urpe_status ur_graph_set_features(ur_graph_set *set, ur_element element, const ur_matrix *m,
                                  bool categorical, const size_t *places, urpe_error *err);

typedef struct ur_label_rows {
    const ur_matrix *labels; /* reals, of each graph or of each node; may be absent */
    bool per_node, as_words;
    size_t first_number;  /* of the graphs or nodes */
    const uint8_t *parts; /* optional: each row's ur_part */
} ur_label_rows;

/* The header, and a row for each graph or node: its number, its labels and its part. */
urpe_status ur_graph_set_rows(ur_source *source, const char *folder, ur_label_rows rows,
                              urpe_error *err);

#endif

/* The labels of one graph's nodes, and their split. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/columns.h"
#include "io/graphs.h"
#include "io/labels.h"

/* UR_PARTS for a node that is in none. */
static urpe_status read_part(const ur_source *s, const ur_row *row, ur_part *part,
                             urpe_error *err) {
    static const char *const none[] = {"", "none", "unused", "na", "nan", "-", NULL};
    const char *word = ur_cell(row, s->split_column);
    *part = ur_parse_part(word);
    if (*part == UR_PARTS && ur_word_index(word, none) < 0) {
        return ur_fail(err, URPE_ERR_FORMAT,
                       "%s:%zu: the split '%.60s' is not train, val, test or none",
                       s->table.lines.name, row->line, word);
    }
    return URPE_OK;
}

/* Reads the labels into the graph, and each labelled node's part. */
static urpe_status read_nodes(const ur_source *s, ur_example *graph, ur_part usual, ur_part *parts,
                              urpe_error *err) {
    const ur_targets *targets = &s->data->targets;
    for (size_t i = 0; i < graph->n_tokens; i++) {
        const ur_row *row = s->rows.items[i];
        double *labels = graph->labels + i * targets->count;
        urpe_error fault;
        const char *problem =
            ur_graph_labels(s, row, 0, labels, &fault) != URPE_OK ? fault.message : NULL;
        bool labelled = false;
        for (size_t t = 0; t < targets->count && !problem; t++) {
            problem = ur_label_fault(targets, labels[t]);
            labelled |= !isnan(labels[t]);
        }
        if (problem) {
            return ur_fail(err, URPE_ERR_FORMAT, "%s:%zu: %s", s->table.lines.name, row->line,
                           problem);
        }
        parts[i] = usual;
        if (s->split_column != UR_NO_COLUMN) {
            UR_TRY(read_part(s, row, &parts[i], err));
        }
        parts[i] = labelled ? parts[i] : UR_PARTS;
    }
    return URPE_OK;
}

/* Moves a random tenth of the training nodes to each part that the data does not give. */
static void complete_split(const ur_source *s, ur_part *parts, size_t *order) {
    size_t counts[UR_PARTS + 1] = {0};
    for (size_t i = 0; i < s->rows.count; i++) {
        order[counts[UR_TRAIN]] = i;
        counts[parts[i]]++;
    }
    size_t n = counts[UR_TRAIN];
    ur_random random = {s->reader->seed, 0};
    ur_random_shuffle(&random, order, n);
    for (size_t i = 0; i < n / 10; i++) {
        parts[order[i]] = counts[UR_VALID] ? UR_TRAIN : UR_VALID;
        parts[order[n - 1 - i]] = s->split_column == UR_NO_COLUMN ? UR_TEST : UR_TRAIN;
    }
}

/* The last part gets the graph itself, and those before it get views. */
static urpe_status deal(const ur_source *s, ur_example *graph, const ur_part *parts,
                        urpe_error *err) {
    size_t n_targets = s->data->targets.count;
    size_t counts[UR_PARTS + 1] = {0};
    for (size_t i = 0; i < graph->n_tokens; i++) {
        counts[parts[i]]++;
    }
    size_t left = graph->n_tokens - counts[UR_PARTS];
    urpe_status status =
        left ? URPE_OK
             : ur_fail(err, URPE_ERR_FORMAT, "%s: no node has a label", s->table.lines.name);
    for (ur_part part = 0; part < UR_PARTS && status == URPE_OK; part++) {
        if (counts[part] == 0) {
            continue;
        }
        left -= counts[part];
        ur_example *example = left ? ur_example_view(graph, graph->n_tokens * n_targets) : graph;
        for (size_t i = 0; example && i < graph->n_tokens * n_targets; i++) {
            example->labels[i] = parts[i / n_targets] == part ? graph->labels[i] : NAN;
        }
        status = example ? ur_dataset_add(s->data, part, example, err) : ur_fail_memory(err);
        if (!left) {
            return status;
        }
    }
    free(graph);
    return status;
}

urpe_status ur_take_nodes(ur_source *s, ur_part part, urpe_error *err) {
    ur_example *graph = NULL;
    UR_TRY(ur_one_graph(s, &graph, err));
    ur_part *parts = ur_calloc(s->rows.count, sizeof *parts);
    size_t *order = ur_calloc(s->rows.count, sizeof *order);
    urpe_status status =
        parts && order ? read_nodes(s, graph, part, parts, err) : ur_fail_memory(err);
    if (status == URPE_OK) {
        complete_split(s, parts, order);
        s->data->has_split = true;
        status = deal(s, graph, parts, err);
    } else {
        free(graph);
    }
    free(parts);
    free(order);
    return status;
}

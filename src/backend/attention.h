/* The arguments of URPE attention on sequences, which takes memory linear in their length.
 *
 * The queries are the last of the keys' positions, so query i and key j are at the offset
 * r = j - (i + n_keys - n_queries). Per head, with u and w the content and position shifts:
 *
 *   S_ij = scale ((q_i + u) . k_j + (q_i + w) . query_table[r] + k_j . key_table[r]) + bias[r]
 *   y_i  = the sum over j of dropout(softmax_j(S_ij) gate[r]) v_j
 *
 * A masked key, or one whose bias is -infinity, is left out of the softmax. A query with no key
 * left gets zeros. */
#ifndef UR_BACKEND_ATTENTION_H
#define UR_BACKEND_ATTENTION_H

#include <stddef.h>

#include "backend/dropout.h"

/* Vectors of head_dim contiguous floats. Token t of example e starts, for head h, at
 * e * example_step + (first + t) * token_step + h * head_step, where `first` is the example's entry
 * in the offsets, or 0 without them. */
typedef struct ur_heads {
    float *data;
    int64_t example_step, token_step, head_step;
} ur_heads;

/* Values by offset. r is clamped to [lowest, highest]; then r - lowest is the table's row, or an
 * index into `rows`. Head h's value, or its head_dim values, start at row * row_step + h *
 * head_step; with a head_step of 0 the heads share them. */
typedef struct ur_offset_table {
    const float *values; /* NULL: no such table */
    float *grad;         /* optional; laid out like the values; added */
    const int32_t *rows; /* optional [highest - lowest + 1] */
    int64_t lowest, highest;
    size_t n_rows, row_step, head_step;
} ur_offset_table;

UR_ANYWHERE static inline size_t ur_offset_row(const ur_offset_table *table, int64_t offset) {
    offset = offset < table->lowest ? table->lowest : offset;
    offset = offset > table->highest ? table->highest : offset;
    return (size_t)(table->rows ? table->rows[offset - table->lowest] : offset - table->lowest);
}

typedef struct ur_shift {
    const float *values; /* optional [n_heads, head_dim] */
    float *grad;         /* optional; added */
} ur_shift;

typedef struct ur_attention_args {
    size_t n_examples, n_heads, head_dim;
    size_t n_queries, n_keys; /* of every example; with offsets, of the longest */
    /* Both or neither: [n_examples + 1] running sums of the examples' lengths, from 0. */
    const int64_t *query_offsets, *key_offsets;
    size_t total_queries;
    bool causal;  /* masks r > 0 */
    size_t reach; /* unless 0, masks r <= -reach */
    float scale;
    ur_dropout dropout; /* its rows are the queries, counted through the batch */
    ur_offset_table bias, gate, query_table, key_table;
    ur_shift content_shift, position_shift; /* the second needs a query_table */
    ur_heads q, k, v, y;
    /* [total_queries, n_heads]: the log of the softmax's denominator, or +infinity for a query
     * without keys. Optional in a forward pass that no backward pass follows. */
    float *log_sum;
    ur_heads d_y;
    ur_heads d_q, d_k, d_v; /* set */
} ur_attention_args;

#endif

/** Fused URPE attention on the caller's own buffers, in memory linear in the length:
 *
 *      out = dropout(softmax(scale q k' + B) * C) v
 *
 *  The queries are the last of the keys' positions, so B and C for query i and key j are read at
 * the offset r = j - (i + n_keys - n_queries). Rows are not renormalised after C. A query that may
 * see no key gets zeros. With a CUDA context the `float` buffers are on the device; integer arrays
 * are always on the host. Both functions return when the work is done. */
#ifndef URPE_ATTENTION_H
#define URPE_ATTENTION_H

#include <stdbool.h>
#include <stdint.h>

#include "urpe/urpe.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Vectors of head_dim contiguous floats; strides count floats. Token t of example e starts, for
 *  head h, at e * batch_stride + h * head_stride + (first + t) * token_stride, where `first` is the
 *  example's entry in the offsets, or 0 without them. */
typedef struct urpe_tensor {
    float *data;
    int64_t batch_stride, head_stride, token_stride;
} urpe_tensor;

/** B or C. r is clamped to [lowest, highest], and head h's value is
 *  values[h * head_stride + (buckets ? buckets[r - lowest] : r - lowest) * entry_stride].
 *  For [heads, 2n - 1]: lowest 1 - n, highest n - 1, head_stride 2n - 1, entry_stride 1. */
typedef struct urpe_table {
    const float *values; /**< NULL: B is 0, or C is 1. B may hold -infinity, to mask an offset. */
    int64_t lowest, highest;
    int64_t head_stride, entry_stride; /**< not negative; a head_stride of 0 shares the table */
    const int32_t *buckets;            /**< optional [highest - lowest + 1] */
    int32_t n_buckets;
} urpe_table;

/** Start from zeros. */
typedef struct urpe_attention {
    size_t batch, heads, head_dim;
    size_t n_queries, n_keys; /**< of every example; unused with offsets */
    /** For a ragged batch, both: [batch + 1] running sums of the lengths, from 0. */
    const int64_t *query_offsets, *key_offsets;
    bool causal;   /**< hides the keys with r > 0 */
    size_t window; /**< unless 0, hides the keys with r <= -window */
    float scale;   /**< 0 stands for head_dim^-0.5 */
    float dropout; /**< from 0 to below 1 */
    uint64_t seed; /**< of the dropout mask */
    urpe_table bias, gate;
    urpe_tensor q, k, v, out;
    /** [all queries, heads]. The forward pass fills it, if it is given, for the backward pass. */
    float *log_sum;
} urpe_attention;

typedef struct urpe_attention_gradients {
    urpe_tensor out;     /**< read */
    urpe_tensor q, k, v; /**< overwritten */
    float *bias, *gate;  /**< optional; laid out like the tables' values, and added to */
} urpe_attention_gradients;

/** What a call writes must overlap neither itself nor what it reads. */
URPE_API urpe_status urpe_attention_forward(urpe_context *ctx, const urpe_attention *attention,
                                            urpe_error *err);

/** `attention` is as the forward pass left it, with its `out` and `log_sum`. */
URPE_API urpe_status urpe_attention_backward(urpe_context *ctx, const urpe_attention *attention,
                                             const urpe_attention_gradients *gradients,
                                             urpe_error *err);

#ifdef __cplusplus
}
#endif

#endif

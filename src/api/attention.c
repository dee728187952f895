#include "urpe/attention.h"

#include <math.h>

#include "api/handles.h"
#include "base/random.h"
#include "base/sizes.h"

/* Far above any real size, and low enough that no index overflows. */
static const int64_t largest_size = INT32_MAX;

/* The longest example and the total, from the offsets or from the common length. */
static urpe_status measure(const int64_t *offsets, size_t batch, size_t *longest, size_t *total,
                           urpe_error *err) {
    *total = ur_size_product(batch, *longest);
    if (offsets) {
        *longest = 0;
        for (size_t e = 0; e <= batch; e++) {
            if (e == 0 ? offsets[0] != 0 : offsets[e] < offsets[e - 1]) {
                return ur_fail(err, URPE_ERR_ARGUMENT, "offsets must start at 0 and never fall");
            }
            *longest = e == 0 ? 0 : UR_MAX(*longest, (size_t)(offsets[e] - offsets[e - 1]));
        }
        *total = (size_t)offsets[batch];
    }
    if (UR_MAX(*total, *longest) > (size_t)largest_size) {
        return ur_fail(err, URPE_ERR_ARGUMENT, "a batch may have at most %d tokens", INT32_MAX);
    }
    return URPE_OK;
}

static urpe_status convert_table(ur_tape *tape, const urpe_table *from, const char *name,
                                 ur_offset_table *to, urpe_error *err) {
    if (!from->values) {
        return URPE_OK;
    }
    if (from->lowest > from->highest || from->lowest < -largest_size ||
        from->highest > largest_size || from->head_stride < 0 || from->entry_stride < 0) {
        return ur_fail(err, URPE_ERR_ARGUMENT, "the %s has a wrong range of offsets or stride",
                       name);
    }
    size_t span = (size_t)(from->highest - from->lowest + 1);
    if (from->entry_stride == 0 && span > 1) {
        return ur_fail(err, URPE_ERR_ARGUMENT, "the %s needs an entry_stride", name);
    }
    for (size_t i = 0; from->buckets && i < span; i++) {
        if (from->buckets[i] < 0 || from->buckets[i] >= from->n_buckets) {
            return ur_fail(err, URPE_ERR_ARGUMENT, "the %s has bucket %d, but n_buckets is %d",
                           name, from->buckets[i], from->n_buckets);
        }
    }
    *to = (ur_offset_table){
        .values = from->values,
        .rows = ur_tape_upload(tape, from->buckets, span, sizeof *from->buckets),
        .lowest = from->lowest,
        .highest = from->highest,
        .n_rows = from->buckets ? (size_t)from->n_buckets : span,
        .row_step = (size_t)from->entry_stride,
        .head_step = (size_t)from->head_stride,
    };
    return URPE_OK;
}

static ur_heads convert_tensor(urpe_tensor x) {
    return (ur_heads){x.data, x.batch_stride, x.token_stride, x.head_stride};
}

static ur_dropout make_dropout(ur_tape *tape, const urpe_attention *from, size_t n_rows) {
    uint32_t *keys = from->dropout > 0 ? ur_tape_host(tape, n_rows, sizeof *keys) : NULL;
    ur_random random = {from->seed, 0};
    for (size_t r = 0; keys && r < n_rows; r++) {
        keys[r] = (uint32_t)ur_random_next(&random);
    }
    return (ur_dropout){from->dropout, 0, ur_tape_upload(tape, keys, n_rows, sizeof *keys)};
}

static urpe_status convert(ur_tape *tape, const urpe_attention *from, ur_attention_args *to,
                           urpe_error *err) {
    if (from->heads == 0 || from->head_dim == 0 || from->batch > (size_t)largest_size ||
        ur_size_product(from->heads, from->head_dim) > (size_t)1 << 24) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "attention can't have %zu x %zu heads of %zu channels", from->batch,
                       from->heads, from->head_dim);
    }
    if (!(from->dropout >= 0 && from->dropout < 1) || !isfinite(from->scale)) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "dropout must be from 0 to below 1, and scale finite");
    }
    if (!from->q.data || !from->k.data || !from->v.data || !from->out.data ||
        !from->query_offsets != !from->key_offsets) {
        return ur_fail(err, URPE_ERR_ARGUMENT,
                       "attention needs q, k, v, out, and both offsets or none");
    }
    ur_tape_begin(tape, false);
    *to = (ur_attention_args){
        .n_examples = from->batch,
        .n_heads = from->heads,
        .head_dim = from->head_dim,
        .n_queries = from->n_queries,
        .n_keys = from->n_keys,
        .causal = from->causal,
        .reach = UR_MIN(from->window, (size_t)largest_size),
        .scale = from->scale != 0 ? from->scale : 1 / sqrtf((float)from->head_dim),
        .q = convert_tensor(from->q),
        .k = convert_tensor(from->k),
        .v = convert_tensor(from->v),
        .y = convert_tensor(from->out),
        .log_sum = from->log_sum,
    };
    size_t total_keys = 0;
    UR_TRY(measure(from->query_offsets, from->batch, &to->n_queries, &to->total_queries, err));
    UR_TRY(measure(from->key_offsets, from->batch, &to->n_keys, &total_keys, err));
    UR_TRY(convert_table(tape, &from->bias, "bias", &to->bias, err));
    UR_TRY(convert_table(tape, &from->gate, "gate", &to->gate, err));
    to->query_offsets = ur_tape_upload(tape, from->query_offsets, from->batch + 1, sizeof(int64_t));
    to->key_offsets = ur_tape_upload(tape, from->key_offsets, from->batch + 1, sizeof(int64_t));
    to->dropout = make_dropout(tape, from, to->total_queries);
    return tape->failed ? ur_fail_memory(err) : URPE_OK;
}

urpe_status urpe_attention_forward(urpe_context *ctx, const urpe_attention *attention,
                                   urpe_error *err) {
    UR_REQUIRE(ctx && attention);
    ur_attention_args args;
    UR_TRY(convert(&ctx->tape, attention, &args, err));
    ctx->backend->run->attention_forward(ctx->backend, &args);
    return ur_tape_finish(&ctx->tape, err);
}

urpe_status urpe_attention_backward(urpe_context *ctx, const urpe_attention *attention,
                                    const urpe_attention_gradients *gradients, urpe_error *err) {
    UR_REQUIRE(ctx && attention && attention->log_sum && gradients);
    UR_REQUIRE(gradients->out.data && gradients->q.data && gradients->k.data && gradients->v.data);
    ur_attention_args args;
    UR_TRY(convert(&ctx->tape, attention, &args, err));
    args.d_y = convert_tensor(gradients->out);
    args.d_q = convert_tensor(gradients->q);
    args.d_k = convert_tensor(gradients->k);
    args.d_v = convert_tensor(gradients->v);
    args.bias.grad = gradients->bias;
    args.gate.grad = gradients->gate;
    ctx->backend->run->attention_backward(ctx->backend, &args);
    return ur_tape_finish(&ctx->tape, err);
}

/* URPE attention on your own buffers. The four tokens are identical, so no relative bias could tell
 * them apart; a gate that passes only the offsets from 0 on does. */
#include <stdio.h>

#include <urpe/attention.h>

enum { N = 4 };

int main(void) {
    float zeros[N] = {0};
    float ones[N] = {1, 1, 1, 1};
    float out[N];
    const float gate[2 * N - 1] = {0, 0, 0, 1, 1, 1, 1};
    urpe_attention attention = {
        .batch = 1,
        .heads = 1,
        .head_dim = 1,
        .n_queries = N,
        .n_keys = N,
        .gate = {.values = gate, .lowest = 1 - N, .highest = N - 1, .entry_stride = 1},
        .q = {.data = zeros, .token_stride = 1},
        .k = {.data = zeros, .token_stride = 1},
        .v = {.data = ones, .token_stride = 1},
        .out = {.data = out, .token_stride = 1},
    };
    urpe_context *ctx = NULL;
    urpe_error err;
    int failed =
        urpe_context_create("cpu", 0, &ctx, &err) || urpe_attention_forward(ctx, &attention, &err);
    if (failed) {
        fprintf(stderr, "%s\n", err.message);
    } else {
        printf("%.2f %.2f %.2f %.2f\n", out[0], out[1], out[2], out[3]);
    }
    urpe_context_free(ctx);
    return failed;
}

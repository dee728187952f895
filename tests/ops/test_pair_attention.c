#include "reference/reference.h"
#include "support/device.h"

enum { QKV, BIAS, GATE };

static ur_tensor *run(ur_tape *tape, ur_tensor *const *in, const void *state) {
    const ur_pair_attention_args *s = state;
    ur_segments segments = device_segments(tape, s->offsets, s->n_examples);
    return ur_pair_attention(tape, in[QKV], in[BIAS], in[GATE], &segments,
                             on_device(tape, s->dropout, s->n_tokens));
}

static void reference(double *y, double *const *in, const void *state) {
    ref_pair_attention(y, in[QKV], in[BIAS], in[GATE], state);
}

void device_test(ur_backend *be) {
    ur_random random = {5, 0};
    /* Examples, their shortest and longest, heads, head width. */
    static const size_t shapes[][5] = {{1, 1, 1, 1, 1},   {3, 1, 4, 2, 1},    {4, 1, 9, 3, 5},
                                       {6, 5, 30, 8, 8},  {3, 14, 20, 8, 10}, {2, 1, 9, 11, 17},
                                       {1, 70, 70, 2, 4}, {2, 3, 6, 32, 16},  {2, 9, 12, 1, 70}};
    for (size_t i = 0; i < 2 * sizeof shapes / sizeof shapes[0]; i++) {
        const size_t *shape = shapes[i / 2];
        ur_pair_attention_args s = {
            .n_examples = shape[0], .n_heads = shape[3], .head_dim = shape[4]};
        s.offsets = random_offsets(&random, shape[0], shape[1], shape[2]);
        s.n_tokens = (size_t)s.offsets[s.n_examples];
        s.dropout = i % 2 ? random_dropout(&random, s.n_tokens) : s.dropout;
        size_t n_pairs = 0;
        for (size_t e = 0; e < s.n_examples; e++) {
            n_pairs += (s.offsets[e + 1] - s.offsets[e]) * (s.offsets[e + 1] - s.offsets[e]);
        }
        check_case("case %zu", i);
        size_t width = s.n_heads * s.head_dim;
        op_case op = {
            .output_size = s.n_tokens * width, .setup = &s, .run = run, .reference = reference};
        set_input(&op, QKV, &random, s.n_tokens, 3 * width, 1);
        /* Large scores would overflow a softmax that doesn't subtract their maximum. */
        set_input(&op, BIAS, &random, n_pairs, s.n_heads, i == 4 ? 50 : 1);
        if (i % 3 != 2) {
            set_input(&op, GATE, &random, n_pairs, s.n_heads, 1);
            ((float *)op.inputs[GATE].values)[0] = 0;
        }
        check_op(be, &op, &random);
    }
}

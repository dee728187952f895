/* Attention at sizes that fill a GPU, against the CPU. */
#include <stdio.h>

#include "base/sizes.h"
#include "cuda/attention_case.h"
#include "support/device.h"

static const attention_case cases[] = {
    {8, 12, 64, .length = 512},
    {1, 3, 64, .length = 4096},
    {3, 4, 128, 777, .causal = true, .dropout = 0.1F},
    {40, 32, 8, 300, .causal = true}, /* blocks take several tiles of queries */
    {1100, 1, 16, .length = 40},      /* slabs are summed in two stages */
    {2, 4, 64, 600, .causal = true, .vectors = true, .dropout = 0.1F},
    {70, 8, 12, 90, .vectors = true}, /* slabs take several examples */
    {2, 2, 200, .length = 500},
};

void device_test(ur_backend *be) {
    for (const attention_case *c = cases; c < cases + UR_COUNT(cases); c++) {
        double error = attention_error(be, *c);
        printf("%zu x %zu heads of %zu x %zu tokens: relative error %.1e\n", c->n_examples,
               c->n_heads, c->head_dim, c->length, error);
        CHECK_NEAR(error, 0, 5e-6);
    }
}

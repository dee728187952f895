#include <math.h>

#include "base/sizes.h"
#include "support/check.h"
#include "train/sampler.h"

enum { COUNT = 5, DRAWS = 20000 };

int main(void) {
    static const double chances[COUNT] = {0.1, 0.4, 0.05, 0.3, 0.15};
    static const struct {
        ur_sampling rule;
        double weights[COUNT];
    } cases[] = {
        {{1, 0, 0}, {0.1, 0.4, 0.05, 0.3, 0.15}},
        {{0, 0, 0}, {0, 1, 0, 0, 0}},
        {{0.5, 1, 9}, {0.01, 0.16, 0.0025, 0.09, 0.0225}},
        {{1, 0, 2}, {0, 0.4, 0, 0.3, 0}},
        {{1, 0.8, 0}, {0, 0.4, 0, 0.3, 0.15}},
        {{1, 0.8, 3}, {0, 0.4, 0, 0.3, 0}},
        {{1, 1e-9, 0}, {0, 1, 0, 0, 0}},
    };
    float logs[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        logs[i] = (float)log(chances[i]);
    }
    ur_choice choices[COUNT];
    ur_random random = {1, 0};
    for (size_t c = 0; c < UR_COUNT(cases); c++) {
        check_case("case %zu", c);
        double counts[COUNT] = {0};
        for (size_t i = 0; i < DRAWS; i++) {
            counts[ur_draw_token(logs, COUNT, cases[c].rule, &random, choices)]++;
        }
        double total = 0;
        for (size_t i = 0; i < COUNT; i++) {
            total += cases[c].weights[i];
        }
        for (size_t i = 0; i < COUNT; i++) {
            double want = cases[c].weights[i] / total;
            CHECK_NEAR(counts[i] / DRAWS, want, want > 0 ? 0.012 : 0);
        }
    }
    logs[3] = NAN;
    CHECK(ur_draw_token(logs, COUNT, cases[0].rule, &random, choices) == -1);
    return 0;
}

/* Attention on tensor cores keeps float32's accuracy and range, and URPE_TF32 trades the first. */
#include <stdlib.h>

#include "base/sizes.h"
#include "cuda/attention_case.h"
#include "support/device.h"

static const attention_case cases[] = {
    {1, 2, 24, 100, .causal = true, .dropout = 0.2F},
    {1, 1, 64, 130, .v_exponent = 30, .d_y_exponent = -70},
    {1, 1, 100, 70, .v_exponent = -30, .d_y_exponent = 60},
};

void device_test(ur_backend *be) {
    ur_backend *rough = NULL;
    CHECK(setenv("URPE_TF32", "yes", 1) == 0);
    CHECK(ur_backend_create("cuda", 1, &rough, &check_error) == URPE_ERR_ARGUMENT);
    CHECK(setenv("URPE_TF32", "1", 1) == 0);
    CHECK_OK(ur_backend_create("cuda", 1, &rough, &check_error));
    for (size_t i = 0; i < UR_COUNT(cases); i++) {
        CHECK_NEAR(attention_error(be, cases[i]), 0, 2e-6);
        CHECK_NEAR(attention_error(rough, cases[i]), 6e-4, 5e-4);
    }
    ur_backend_free(rough);
}

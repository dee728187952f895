#include <math.h>

#include "base/sizes.h"
#include "support/check.h"
#include "train/metrics.h"

static void test_known_values(void) {
    ur_outcome values[] = {{1, 2}, {2, 2}, {8, 5}};
    CHECK_NEAR(ur_metric_value(UR_RMSE, values, 3), sqrt(10.0 / 3), 1e-12);
    CHECK_NEAR(ur_metric_value(UR_MAE, values, 3), 4.0 / 3, 1e-12);
    CHECK_NEAR(ur_metric_value(UR_R2, values, 3), 1 - 10.0 / 6, 1e-12);
    CHECK(isnan(ur_metric_value(UR_R2, values, 2)) && isnan(ur_metric_value(UR_MAE, values, 0)));

    ur_outcome chances[] = {{0.9, 1}, {0.6, 0}, {0.4, 1}, {0.2, 0}};
    CHECK_NEAR(ur_metric_value(UR_ACCURACY, chances, 4), 0.5, 0);
    CHECK_NEAR(ur_metric_value(UR_LOG_LOSS, chances, 4), -log(0.9 * 0.4 * 0.4 * 0.8) / 4, 1e-12);
    CHECK_NEAR(ur_metric_value(UR_PRC_AUC, chances, 4), (1 + 2.0 / 3) / 2, 1e-12);
    CHECK(isnan(ur_metric_value(UR_ROC_AUC, chances, 1)));
    CHECK_NEAR(ur_metric_value(UR_BALANCED_ACCURACY, chances, 3), (0.5 + 0) / 2, 1e-12);
}

/* ROC-AUC is the chance that a positive outranks a negative, with ties counted half. */
static void test_auc_by_pairs(ur_random *random) {
    ur_outcome outcomes[30] = {{0.5, 0}, {0.5, 1}};
    for (size_t i = 2; i < UR_COUNT(outcomes); i++) {
        outcomes[i].prediction = (double)ur_random_below(random, 9) / 8;
        outcomes[i].label = one_in(random, 3);
    }
    double wins = 0;
    double pairs = 0;
    for (const ur_outcome *a = outcomes; a < outcomes + UR_COUNT(outcomes); a++) {
        for (const ur_outcome *b = outcomes; b < outcomes + UR_COUNT(outcomes); b++) {
            if (a->label > b->label) {
                pairs++;
                wins += a->prediction == b->prediction ? 0.5 : a->prediction > b->prediction;
            }
        }
    }
    CHECK_NEAR(ur_metric_value(UR_ROC_AUC, outcomes, UR_COUNT(outcomes)), wins / pairs, 1e-12);
}

int main(void) {
    test_known_values();
    ur_random random = {1, 0};
    for (int i = 0; i < 50; i++) {
        test_auc_by_pairs(&random);
    }
    return 0;
}

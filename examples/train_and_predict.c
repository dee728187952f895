/* Learns the boiling points of some alkanes and alcohols, and predicts two more. */
#include <stdio.h>

#include <urpe/urpe.h>

int main(void) {
    const char *const smiles[] = {"CC", "CCC", "CCCC",  "CCCCCC", "CCCCCCC",
                                  "CO", "CCO", "CCCCO", "CCCCCO"};
    const double celsius[] = {-89, -42, -1, 69, 98, 65, 78, 118, 138};
    const char *const targets[] = {"boiling_point"};
    const char *const unknown[] = {"CCCCC", "CCCO"};
    double predicted[2];

    urpe_context *ctx = NULL;
    urpe_dataset *data = NULL;
    urpe_model *model = NULL;
    urpe_error err;
    int failed = urpe_context_create("cpu", 0, &ctx, &err) ||
                 urpe_dataset_from_smiles(ctx, smiles, 9, celsius, targets, 1, NULL, &data, &err) ||
                 urpe_train(ctx, data, NULL, &model, NULL, &err) ||
                 urpe_predict_smiles(ctx, model, unknown, 2, predicted, &err);
    if (failed) {
        fprintf(stderr, "%s\n", err.message);
    } else {
        printf("pentane boils at %.0f C and propanol at %.0f C\n", predicted[0], predicted[1]);
    }
    urpe_model_free(model);
    urpe_dataset_free(data);
    urpe_context_free(ctx);
    return failed;
}

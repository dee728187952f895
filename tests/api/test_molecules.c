#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "support/check.h"
#include "urpe/urpe.h"

static const char *const smiles[] = {"C", "CC", "CCO", "C(", NULL, "c1ccccc1", "CC(N)=O"};
static const double labels[] = {1, 2, 3, 4, 5, 6, NAN};
enum { COUNT = UR_COUNT(smiles) };

static void count_warning(const char *message, void *user) {
    *(int *)user += strstr(message, "molecule ") != NULL;
}

static bool stop_at_second_epoch(const urpe_progress *progress, void *user) {
    (void)user;
    return progress->epoch < 2;
}

static urpe_settings *small_settings(void) {
    urpe_settings *settings = NULL;
    CHECK_OK(urpe_settings_create(&settings, &check_error));
    CHECK_OK(urpe_settings_set(settings, "layers", "1", &check_error));
    CHECK_OK(urpe_settings_set(settings, "Epochs", "3", &check_error));
    CHECK(urpe_settings_set(settings, "layer", "1", &check_error) == URPE_ERR_ARGUMENT);
    CHECK(strstr(check_error.message, "'layers'"));
    CHECK(urpe_settings_set(settings, "layers", "1.5", NULL) == URPE_ERR_ARGUMENT);
    return settings;
}

static void test_round_trip(urpe_context *ctx, const urpe_model *model) {
    const char *path = "api.molecules.safetensors";
    urpe_model *loaded = NULL;
    double before[COUNT];
    double after[COUNT];
    CHECK_OK(urpe_model_save(model, path, &check_error));
    CHECK_OK(urpe_model_load(ctx, path, &loaded, &check_error));
    CHECK_OK(urpe_predict_smiles(ctx, model, smiles, COUNT, before, &check_error));
    CHECK_OK(urpe_predict_smiles(ctx, loaded, smiles, COUNT, after, &check_error));
    for (size_t i = 0; i < COUNT; i++) {
        CHECK(i == 3 || i == 4 ? isnan(after[i]) : after[i] == before[i]);
    }
    CHECK(strcmp(urpe_model_target_name(loaded, 0), "size") == 0 &&
          !urpe_model_target_name(loaded, 1));
    urpe_model_free(loaded);
    CHECK(remove(path) == 0);
    CHECK(urpe_model_load(ctx, path, &loaded, NULL) == URPE_ERR_IO && !loaded);
}

int main(void) {
    urpe_context *ctx = NULL;
    urpe_dataset *data = NULL;
    urpe_model *model = NULL;
    int n_warnings = 0;
    CHECK_OK(urpe_context_create("cpu", 2, &ctx, &check_error));
    urpe_context_on_warning(ctx, count_warning, &n_warnings);
    urpe_status status = urpe_dataset_from_smiles(
        ctx, smiles, COUNT, labels, (const char *[]){"size"}, 1, NULL, &data, &check_error);
    if (status == URPE_ERR_UNSUPPORTED) {
        printf("skipped: %s\n", check_error.message);
        urpe_context_free(ctx);
        return EXIT_SKIPPED;
    }
    CHECK(status == URPE_OK && n_warnings == 3);
    urpe_settings *settings = small_settings();
    CHECK_OK(urpe_train(ctx, data, settings, &model, NULL, &check_error));
    test_round_trip(ctx, model);
    urpe_model_free(model);

    char *report = NULL;
    urpe_context_on_progress(ctx, stop_at_second_epoch, NULL);
    CHECK(urpe_train(ctx, data, settings, &model, &report, NULL) == URPE_ERR_INTERRUPTED);
    CHECK(!model && !report);
    CHECK(urpe_train(ctx, NULL, NULL, &model, NULL, NULL) == URPE_ERR_ARGUMENT);
    urpe_settings_free(settings);
    urpe_dataset_free(data);
    urpe_context_free(ctx);
    return 0;
}

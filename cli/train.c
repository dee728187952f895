#include <string.h>

#include "cli.h"

static urpe_status train_and_save(invocation *call, const urpe_dataset *data) {
    urpe_model *model = NULL;
    char *report = NULL;
    urpe_status status = urpe_train(call->ctx, data, call->settings, &model, &report, &call->error);
    if (status == URPE_OK) {
        status = urpe_model_save(model, call->output, &call->error);
    }
    if (status == URPE_OK) {
        print_training(call, report, model);
    } else {
        urpe_string_free(report);
    }
    urpe_model_free(model);
    return status;
}

static urpe_status dry_run(invocation *call, const urpe_dataset *data) {
    char *json = NULL;
    urpe_status status = urpe_train_dry_run(call->ctx, data, call->settings, &json, &call->error);
    print_result(call, json);
    return status;
}

static urpe_status run(invocation *call) {
    if (!call->flags[DRY_RUN] && (!call->output || strcmp(call->output, "-") == 0)) {
        return fail(call, URPE_ERR_ARGUMENT, "name the model's file with -o MODEL");
    }
    urpe_dataset *data = NULL;
    urpe_model *source = NULL;
    urpe_status status = check_output(call);
    if (status == URPE_OK && call->texts[INIT]) {
        status = urpe_model_load(call->ctx, call->texts[INIT], &source, &call->error);
    }
    if (status == URPE_OK) {
        status = urpe_settings_start_from(call->settings, source, &call->error);
    }
    if (status == URPE_OK) {
        status =
            urpe_dataset_read(call->ctx, call->arguments[0], call->settings, &data, &call->error);
    }
    if (status == URPE_OK) {
        status = call->flags[DRY_RUN] ? dry_run(call, data) : train_and_save(call, data);
    }
    urpe_dataset_free(data);
    urpe_model_free(source);
    return status;
}

const command train_command = {
    .name = "train",
    .usage = "DATA -o MODEL [OPTIONS]",
    .summary =
        "Train a model on a file, a folder of train, valid and test files, or a folder of graphs.",
    .examples = "  urpe train solubility.csv -o model.safetensors\n"
                "  urpe train assays.sdf.gz --target-columns pIC50,logD -o model.safetensors\n"
                "  urpe train data/ --metric mae --max-seconds 600 -o model.safetensors\n"
                "  urpe train ENZYMES/ --preset graphormer-zinc --epochs 50 -o model.safetensors\n"
                "  urpe train novels.txt --set unit=bytes --max-seconds 300 -o model.safetensors\n",
    .n_arguments = 1,
    .takes = TAKES_OUTPUT | TAKES_DATA | TAKES_TARGETS | TAKES_TRAINING,
    .run = run,
};

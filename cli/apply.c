/* The commands that take a trained model. */
#include <string.h>

#include "cli.h"

/* An action leaves a JSON object to print, or NULL. */
typedef urpe_status (*model_action)(invocation *call, const urpe_model *model, char **json);

static urpe_status with_model(invocation *call, model_action act) {
    urpe_model *model = NULL;
    char *json = NULL;
    urpe_status status = check_output(call);
    if (status == URPE_OK) {
        status = urpe_model_load(call->ctx, call->arguments[0], &model, &call->error);
    }
    if (status == URPE_OK) {
        status = act(call, model, &json);
    }
    print_result(call, json);
    urpe_model_free(model);
    return status;
}

static urpe_status predict(invocation *call, const urpe_model *model, char **json) {
    return urpe_predict_file(call->ctx, model, call->arguments[1], call->output, call->settings,
                             call->flags[JSON] ? json : NULL, &call->error);
}

static urpe_status run_predict(invocation *call) {
    if (call->flags[JSON] && (!call->output || strcmp(call->output, "-") == 0)) {
        return fail(call, URPE_ERR_ARGUMENT,
                    "--json prints a summary, so the predictions need a file: add -o OUT");
    }
    return with_model(call, predict);
}

const command predict_command = {
    .name = "predict",
    .usage = "MODEL DATA [-o OUT] [OPTIONS]",
    .summary = "Write every row of a file with its predictions, as CSV.",
    .examples = "  urpe predict model.safetensors new.csv -o predictions.csv\n"
                "  echo 'CCO ethanol' | urpe predict model.safetensors - --format smi\n",
    .n_arguments = 2,
    .takes = TAKES_OUTPUT | TAKES_DATA | TAKES_PREDICTING,
    .run = run_predict,
};

static urpe_status evaluate(invocation *call, const urpe_model *model, char **json) {
    return urpe_evaluate_file(call->ctx, model, call->arguments[1], call->settings, json,
                              &call->error);
}

static urpe_status run_evaluate(invocation *call) {
    return with_model(call, evaluate);
}

const command evaluate_command = {
    .name = "evaluate",
    .usage = "MODEL DATA [OPTIONS]",
    .summary = "Score a model on all rows of a labelled file, or on a folder's test file.",
    .examples = "  urpe evaluate model.safetensors measured.csv\n"
                "  urpe evaluate model.safetensors other.csv --target-columns logS --json\n",
    .n_arguments = 2,
    .takes = TAKES_DATA | TAKES_TARGETS,
    .run = run_evaluate,
};

static urpe_status info(invocation *call, const urpe_model *model, char **json) {
    urpe_status status =
        call->output ? urpe_model_plot(model, call->output, &call->error) : URPE_OK;
    return status == URPE_OK ? urpe_model_describe(model, json, &call->error) : status;
}

static urpe_status run_info(invocation *call) {
    return with_model(call, info);
}

const command info_command = {
    .name = "info",
    .usage = "MODEL [OPTIONS]",
    .summary = "Show a model's settings, data and scores.",
    .examples = "  urpe info model.safetensors\n"
                "  urpe info model.safetensors --plot tables.svg\n",
    .n_arguments = 1,
    .takes = TAKES_PLOT,
    .run = run_info,
};

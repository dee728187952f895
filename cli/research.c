/* The commands that need neither data nor a model. */
#include "cli.h"

static urpe_status run_dataset(invocation *call) {
    if (!call->output) {
        return fail(call, URPE_ERR_ARGUMENT, "name the folder with -o DIR");
    }
    urpe_synthetic shape = {call->counts[LENGTH], call->counts[VOCABULARY], call->counts[COUNT],
                            call->counts[SEED]};
    char *json = NULL;
    urpe_status status = urpe_dataset_generate(call->ctx, call->arguments[0], &shape, call->output,
                                               &json, &call->error);
    print_result(call, json);
    return status;
}

const command dataset_command = {
    .name = "dataset",
    .usage = "position-id|even-token|pattern|cluster -o DIR [OPTIONS]",
    .summary = "Write a synthetic task, of sequences or of graphs, with its split.",
    .examples = "  urpe dataset position-id -o positions\n"
                "  urpe dataset even-token --length 32 --vocabulary 1000 --count 20000 -o even\n"
                "  urpe dataset cluster -o cluster\n",
    .n_arguments = 1,
    .takes = TAKES_OUTPUT | TAKES_SYNTHETIC,
    .run = run_dataset,
};

static urpe_status run_bench(invocation *call) {
    urpe_benchmark shape = {
        .batch = call->counts[BATCH],
        .length = call->counts[LENGTH],
        .heads = call->counts[HEADS],
        .head_dim = call->counts[HEAD_DIM],
        .repeats = call->counts[REPEATS],
        .causal = call->flags[CAUSAL],
        .backward = call->flags[BACKWARD],
        .no_urpe = call->flags[NO_URPE],
    };
    char *json = NULL;
    urpe_status status = urpe_bench(call->ctx, call->arguments[0], &shape, &json, &call->error);
    print_result(call, json);
    return status;
}

const command bench_command = {
    .name = "bench",
    .usage = "attention|encoder [OPTIONS]",
    .summary = "Time one attention call, or the inference of a 12-layer encoder.",
    .examples = "  urpe bench attention --batch 8 --length 512 --backward\n"
                "  urpe bench encoder --batch 4 --length 256 --no-urpe --json\n",
    .n_arguments = 1,
    .takes = TAKES_BENCH,
    .run = run_bench,
};

#include "train/runner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

/* Past this many weights a gradient per thread costs more than it saves. */
static const size_t largest_shared_model = (size_t)4 << 20;

/* Tokens per pass: enough to pay for reading the weights, few enough to stay in cache. */
static const size_t worker_tokens = 240, threaded_tokens = 4096, device_tokens = 65536;

typedef struct ur_worker {
    ur_backend *own_backend;
    ur_tape tape;
    float *grad;
    size_t begin, end; /* its share of the examples */
    double loss;
    urpe_error error;
} ur_worker;

typedef struct assignment {
    ur_examples examples;
    ur_loss_kind kind;
    float loss_scale;
    uint64_t dropout_key;
    double *out;                /* NULL in training */
    const float *class_weights; /* optional */
    ur_worker *workers;
    size_t n_workers;
} assignment;

static bool shares_examples(const ur_runner *runner) {
    return runner->backend->run->host_memory &&
           ur_model_length(runner->model) <= largest_shared_model;
}

static urpe_status start_workers(ur_runner *runner, urpe_error *err) {
    ur_backend *be = runner->backend;
    UR_TRY(ur_model_check_backend(runner->model, be, err));
    size_t n_workers = shares_examples(runner) ? (size_t)be->n_threads : 0;
    runner->workers = ur_calloc(n_workers + 1, sizeof(ur_worker));
    runner->class_weights = ur_calloc(runner->model->targets.n_classes + 2, sizeof(float));
    if (!runner->workers || !runner->class_weights) {
        return ur_fail_memory(err);
    }
    runner->n_workers = n_workers;
    for (size_t w = 0; w <= n_workers; w++) {
        ur_worker *worker = &runner->workers[w];
        if (w < n_workers) {
            UR_TRY(ur_backend_create(be->run->name, 1, &worker->own_backend, err));
        }
        ur_tape_init(&worker->tape, w < n_workers ? worker->own_backend : be);
    }
    if (be->run->host_memory) {
        runner->weights = runner->model->weights;
        return URPE_OK;
    }
    size_t bytes = ur_model_length(runner->model) * sizeof(float);
    runner->weights = be->run->allocator->allocate(bytes);
    if (!runner->weights) {
        return ur_fail_memory(err);
    }
    be->run->upload(be, runner->weights, runner->model->weights, bytes);
    return ur_backend_finish(be, err);
}

urpe_status ur_runner_create(ur_backend *backend, const ur_model *model, ur_runner **out,
                             urpe_error *err) {
    ur_runner *runner = *out = calloc(1, sizeof *runner);
    if (!runner) {
        return ur_fail_memory(err);
    }
    *runner = (ur_runner){.backend = backend, .model = model};
    urpe_status status = start_workers(runner, err);
    if (status != URPE_OK) {
        ur_runner_free(runner);
        *out = NULL;
    }
    return status;
}

void ur_runner_free(ur_runner *runner) {
    if (!runner) {
        return;
    }
    const ur_kernels *run = runner->backend->run;
    for (size_t w = 0; runner->workers && w <= runner->n_workers; w++) {
        ur_tape_free(&runner->workers[w].tape);
        run->allocator->release(runner->workers[w].grad);
        ur_backend_free(runner->workers[w].own_backend);
    }
    if (!run->host_memory) {
        run->allocator->release(runner->weights);
    }
    free(runner->workers);
    free(runner->class_weights);
    free(runner);
}

/* Of a language model's labels. With a tape in training, it goes on to the gradient. */
static void take_likelihoods(const ur_runner *runner, ur_worker *worker, const assignment *job,
                             ur_examples part, double *out) {
    const ur_model *model = runner->model;
    ur_tape *tape = &worker->tape;
    size_t count = ur_count_labels(&model->targets, part);
    out = out ? out : ur_tape_host(tape, count, sizeof *out);
    ur_pass pass;
    if (!out ||
        !ur_pass_begin(&pass, model, tape, runner->weights, worker->grad, part, job->dropout_key)) {
        return;
    }
    model->family->log_likelihoods(&pass, model->family->encode(&pass), job->loss_scale, out);
    ur_tape_backward(tape);
    for (size_t i = 0; !tape->failed && i < count; i++) {
        worker->loss -= out[i];
    }
}

static void learn(const ur_runner *runner, ur_worker *worker, const assignment *job,
                  ur_examples part) {
    const ur_model *model = runner->model;
    ur_tape *tape = &worker->tape;
    const float *labels = ur_batch_labels(part, &model->targets, &tape->host);
    tape->failed = !labels;
    size_t count = ur_count_labels(&model->targets, part);
    float *weights = job->class_weights ? ur_tape_host(tape, count, sizeof *weights) : NULL;
    for (size_t i = 0; labels && weights && i < count; i++) {
        weights[i] = isnan(labels[i]) ? 0 : job->class_weights[(size_t)labels[i]];
    }
    labels = ur_tape_upload(tape, labels, count, sizeof(float));
    const float *row_weights = ur_tape_upload(tape, weights, count, sizeof(float));
    ur_tensor *y =
        ur_model_forward(model, tape, runner->weights, worker->grad, part, job->dropout_key);
    const ur_tensor *losses = ur_loss(tape, y, labels, row_weights, job->kind, job->loss_scale);
    ur_tape_backward(tape);
    const float *values = ur_tape_fetch(tape, losses);
    for (size_t r = 0; values && r < losses->rows; r++) {
        worker->loss += values[r];
    }
}

static size_t largest(const float *values, size_t count) {
    size_t best = 0;
    float top = values[0];
    for (size_t i = 1; i < count; i++) {
        if (__builtin_expect(values[i] > top, 0)) {
            top = values[best = i];
        }
    }
    return best;
}

static void predict(const ur_runner *runner, ur_tape *tape, ur_examples part, double *out) {
    const ur_targets *targets = &runner->model->targets;
    const float *y =
        ur_tape_fetch(tape, ur_model_forward(runner->model, tape, runner->weights, NULL, part, 0));
    size_t count = y ? ur_count_labels(targets, part) : 0;
    for (size_t i = 0; i < count; i++) {
        const ur_target *target = &targets->items[i % targets->count];
        if (targets->task == UR_MULTICLASS) {
            const float *logits = y + i * targets->n_classes;
            out[i] = isnan(logits[0]) ? NAN : (double)largest(logits, targets->n_classes);
        } else if (targets->task == UR_CLASSIFICATION) {
            out[i] = 1 / (1 + exp(-(double)y[i]));
        } else {
            out[i] = target->mean + target->scale * y[i];
        }
    }
}

static size_t count_tokens(ur_examples examples, size_t begin, size_t end) {
    size_t total = 0;
    for (size_t e = begin; e < end; e++) {
        total += examples.items[e]->n_tokens;
    }
    return total;
}

static bool needs_whole_batch(const ur_runner *runner, const assignment *job) {
    return !job->out && runner->model->config.norm == UR_BATCH_NORM;
}

/* A large model gets fewer, to bound the activations. A batch's gradient adds up over its passes.
 */
static size_t tokens_per_pass(const ur_runner *runner, const ur_worker *worker) {
    const ur_config *config = &runner->model->config;
    if (worker->own_backend || !runner->backend->run->host_memory) {
        return worker->own_backend ? worker_tokens : device_tokens;
    }
    size_t fitting = ((size_t)1 << 20) / ((size_t)config->width * (size_t)config->layers);
    return UR_CLAMP(fitting, threaded_tokens / 4, threaded_tokens);
}

/* Takes the worker's share in passes of about equal size. */
static urpe_status work(const ur_runner *runner, ur_worker *worker, const assignment *job) {
    size_t left = count_tokens(job->examples, worker->begin, worker->end);
    size_t limit = needs_whole_batch(runner, job) ? left : tokens_per_pass(runner, worker);
    const ur_targets *targets = &runner->model->targets;
    size_t n_done = ur_count_labels(targets, (ur_examples){job->examples.items, worker->begin});
    for (size_t e = worker->begin; e < worker->end;) {
        size_t wanted = left / UR_MAX(ur_ceil_div(left, limit), 1);
        ur_examples part = {job->examples.items + e, 0};
        size_t tokens = 0;
        do {
            tokens += part.items[part.count++]->n_tokens;
        } while (tokens < wanted && e + part.count < worker->end);
        ur_tape_begin(&worker->tape, !job->out);
        if (runner->model->family->log_likelihoods) {
            take_likelihoods(runner, worker, job, part, job->out ? job->out + n_done : NULL);
        } else if (job->out) {
            predict(runner, &worker->tape, part, job->out + n_done);
        } else {
            learn(runner, worker, job, part);
        }
        UR_TRY(ur_tape_finish(&worker->tape, &worker->error));
        n_done += ur_count_labels(targets, part);
        left -= tokens;
        e += part.count;
    }
    return URPE_OK;
}

/* The time that an example takes, relative to one pair of tokens. */
static size_t cost(const ur_model *model, const ur_example *example) {
    size_t n = example->n_tokens;
    size_t n_pairs = model->schema.recipe.sparse ? 2 * example->n_edges : n * n;
    return n_pairs + 2 * n * (size_t)model->config.width;
}

/* Gives the workers consecutive shares of about equal cost. */
static void divide(const ur_runner *runner, const assignment *job) {
    ur_examples examples = job->examples;
    size_t n_busy = job->n_workers;
    size_t total = 0;
    for (size_t e = 0; e < examples.count; e++) {
        total += cost(runner->model, examples.items[e]);
    }
    size_t e = 0;
    size_t done = 0;
    for (size_t w = 0; w < n_busy; w++) {
        job->workers[w].begin = e;
        for (; e < examples.count; e++) {
            size_t next = cost(runner->model, examples.items[e]);
            if ((done + next / 2) * n_busy >= total * (w + 1) && w + 1 < n_busy) {
                break;
            }
            done += next;
        }
        job->workers[w].end = e;
    }
}

static void run_worker(const ur_runner *runner, ur_worker *worker, const assignment *job) {
    worker->loss = 0;
    if (!job->out) {
        ur_backend *be = worker->tape.backend;
        be->run->zero(be, worker->grad, ur_model_length(runner->model) * sizeof(float));
    }
    worker->error.status = work(runner, worker, job);
}

static urpe_status run_job(const ur_runner *runner, const assignment *job, urpe_error *err) {
    divide(runner, job);
    if (job->n_workers == 1) {
        run_worker(runner, job->workers, job);
    } else {
#pragma omp parallel for num_threads(runner->backend->n_threads) schedule(static, 1)
        for (size_t w = 0; w < job->n_workers; w++) {
            run_worker(runner, &job->workers[w], job);
        }
    }
    for (size_t w = 0; w < job->n_workers; w++) {
        const urpe_error *failure = &job->workers[w].error;
        if (failure->status != URPE_OK) {
            return ur_fail(err, failure->status, "%s", failure->message);
        }
    }
    return URPE_OK;
}

/* A worker needs some tokens to be worth its pass over the weights. */
static void choose_workers(const ur_runner *runner, assignment *job) {
    ur_examples examples = job->examples;
    size_t n_tokens = count_tokens(examples, 0, examples.count);
    bool team = runner->n_workers == 0 || needs_whole_batch(runner, job) ||
                (examples.count == 1 && n_tokens > worker_tokens);
    job->workers = runner->workers + (team ? runner->n_workers : 0);
    job->n_workers =
        team ? 1 : UR_CLAMP(UR_MIN(n_tokens / 32, examples.count), 1, runner->n_workers);
}

/* With `balance`, a class weighs the share of the batch's labels that are not of it. */
static void weigh_labels(const ur_runner *runner, assignment *job) {
    const ur_targets *targets = &runner->model->targets;
    size_t n_classes = runner->model->config.balance ? UR_MAX(targets->n_classes, 2) : 0;
    float *weights = memset(runner->class_weights, 0, n_classes * sizeof(float));
    double n_labels = 0;
    for (size_t e = 0; e < job->examples.count; e++) {
        const ur_example *example = job->examples.items[e];
        for (size_t i = 0; i < ur_label_count(targets, example); i++) {
            n_labels += !isnan(example->labels[i]);
            if (n_classes && !isnan(example->labels[i])) {
                weights[(size_t)example->labels[i]]++;
            }
        }
    }
    double total = 0;
    for (size_t c = 0; n_labels > 0 && c < n_classes; c++) {
        total += weights[c] * (1 - weights[c] / n_labels);
        weights[c] = (float)(1 - weights[c] / n_labels);
    }
    job->class_weights = total > 0 ? weights : NULL; /* a batch of one class is left as it is */
    job->loss_scale = 1.0F / (float)(total > 0 ? total : fmax(n_labels, 1));
}

urpe_status ur_runner_gradient(ur_runner *runner, ur_examples batch, ur_loss_kind kind,
                               uint64_t dropout_key, double *loss, urpe_error *err) {
    ur_backend *be = runner->backend;
    size_t length = ur_model_length(runner->model);
    assignment job = {.examples = batch, .kind = kind, .dropout_key = dropout_key};
    choose_workers(runner, &job);
    weigh_labels(runner, &job);
    for (size_t w = 0; w < job.n_workers; w++) {
        ur_worker *worker = &job.workers[w];
        if (!worker->grad && !(worker->grad = ur_backend_zeros(be, length))) {
            return ur_fail_memory(err);
        }
    }
    UR_TRY(run_job(runner, &job, err));
    runner->grad = job.workers[0].grad;
    *loss = job.workers[0].loss;
    for (size_t w = 1; w < job.n_workers; w++) {
        be->run->blend(be, runner->grad, 1.0F, job.workers[w].grad, 1.0F, length);
        *loss += job.workers[w].loss;
    }
    *loss *= job.loss_scale;
    return URPE_OK;
}

urpe_status ur_runner_predict(ur_runner *runner, ur_examples examples, double *out,
                              urpe_error *err) {
    assignment job = {.examples = examples, .out = out};
    choose_workers(runner, &job);
    UR_TRY(examples.count ? run_job(runner, &job, err) : URPE_OK);
    for (size_t i = ur_count_labels(&runner->model->targets, examples); i-- > 0;) {
        if (!isfinite(out[i])) {
            return ur_fail(err, URPE_ERR_NUMERIC,
                           "the model's predictions are NaN: train it with a lower learning_rate");
        }
    }
    return URPE_OK;
}

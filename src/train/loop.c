#include "train/loop.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "train/lanes.h"
#include "train/optimizer.h"

enum { SHUFFLE_STREAM, DROPOUT_STREAM };

typedef struct trainer {
    ur_backend *be;
    ur_model *model;
    const ur_listener *listener;
    const ur_split *split;
    ur_lanes lanes; /* for running text */
    ur_runner *runner;
    ur_optimizer *optimizer;
    float *average; /* optional: a running average of the weights, which validation judges */
    float *best;
    size_t *order;
    const ur_example **batch;
    size_t step, steps_per_epoch, judged_step;
    double start, best_badness;
    /* With `patience`: the share of the learning rate that is left, and what would keep it. */
    double rate_left, mark_to_beat;
    int idle_epochs;
    urpe_progress progress;
    ur_fit_result *result;
} trainer;

static ur_loss_kind loss_kind(const ur_config *config) {
    if (config->task == UR_CLASSIFICATION) {
        return UR_LOSS_LOGISTIC;
    }
    if (config->task == UR_MULTICLASS) {
        return UR_LOSS_SOFTMAX;
    }
    return config->metric == UR_MAE ? UR_LOSS_ABSOLUTE : UR_LOSS_SQUARED;
}

/* How much of the schedule is over after this many steps, by the limit that is nearest. */
static double fraction_done(const trainer *t, double steps) {
    const ur_config *config = &t->model->config;
    double by_steps = config->steps ? steps / config->steps : 0;
    double by_epochs = config->epochs ? steps / ((double)t->steps_per_epoch * config->epochs) : 0;
    double by_time = config->max_seconds > 0 ? (ur_now() - t->start) / config->max_seconds : 0;
    return fmin(fmax(fmax(by_steps, by_epochs), by_time), 1);
}

/* Linear warm-up, then decay to zero or halving on plateaus. */
static double learning_rate(const trainer *t, double fraction) {
    const ur_config *config = &t->model->config;
    double decay = (1 - fraction) / (1 - config->warmup);
    decay = config->schedule == UR_COSINE ? (1 - cos(M_PI * decay)) / 2 : decay;
    decay = config->patience ? t->rate_left : decay;
    return config->learning_rate * (fraction < config->warmup ? fraction / config->warmup : decay);
}

static uint64_t stream_key(const trainer *t, uint64_t stream, uint64_t position) {
    return ur_random_key(ur_random_key((uint64_t)t->model->config.seed, stream), position);
}

static urpe_status take_step(trainer *t, ur_examples batch, double *loss, urpe_error *err) {
    const ur_config *config = &t->model->config;
    double began = ur_now();
    double rate = learning_rate(t, fraction_done(t, (double)t->step + 0.5));
    UR_TRY(ur_runner_gradient(t->runner, batch, loss_kind(config),
                              stream_key(t, DROPOUT_STREAM, t->step), loss, err));
    if (!isfinite(*loss) ||
        !ur_optimizer_step(t->optimizer, t->runner->weights, t->runner->grad, rate)) {
        UR_TRY(ur_backend_finish(t->be, err));
        return ur_fail(err, URPE_ERR_NUMERIC,
                       "the loss turned NaN in epoch %d: try a lower learning_rate",
                       t->progress.epoch);
    }
    t->result->n_steps = ++t->step;
    if (t->average) {
        /* The average spans the last `averaging` part of the steps so far. */
        float weight = 1 / (1 + (float)config->averaging * (float)(t->step - 1));
        t->be->run->blend(t->be, t->average, 1 - weight, t->runner->weights, weight,
                          ur_model_length(t->model));
    }
    t->result->step_seconds += ur_now() - began;
    t->result->n_examples += batch.count;
    for (size_t e = 0; e < batch.count; e++) {
        t->result->n_tokens += batch.items[e]->n_tokens;
    }
    return URPE_OK;
}

static urpe_status report(trainer *t, urpe_stage stage, urpe_error *err) {
    t->progress.stage = stage;
    t->progress.examples = t->result->n_examples;
    t->progress.seconds = ur_now() - t->start;
    return ur_report(t->listener, &t->progress, err);
}

static urpe_status score_weights(trainer *t, float *weights, ur_part part, ur_scores *scores,
                                 urpe_error *err) {
    float *current = t->runner->weights;
    t->runner->weights = weights;
    ur_lane_use use = part == UR_TEST ? UR_FOR_TESTING : UR_FOR_VALIDATION;
    urpe_status status = t->lanes.count ? ur_score_text(t->runner, t->split->streams[part], use,
                                                        t->listener, scores, err)
                                        : ur_score(t->runner, t->split->parts[part], scores, err);
    t->runner->weights = current;
    return status;
}

static void watch_for_plateau(trainer *t, double badness) {
    const double least_gain = 1e-4;
    const double least_rate = 1e-6;
    const ur_config *config = &t->model->config;
    if (!config->patience || !(badness >= t->mark_to_beat)) {
        t->mark_to_beat = badness - least_gain * fabs(badness);
        t->idle_epochs = 0;
    } else if (++t->idle_epochs > config->patience) {
        t->idle_epochs = 0;
        t->rate_left /= 2;
        t->progress.fraction =
            t->rate_left * config->learning_rate < least_rate ? 1 : t->progress.fraction;
    }
}

/* Keeps the epoch if it is the best so far. A tie goes to the later one. */
static urpe_status judge_epoch(trainer *t, urpe_error *err) {
    ur_fit_result *result = t->result;
    float *weights = t->average ? t->average : t->runner->weights;
    bool validated = ur_part_size(t->split, UR_VALID) > 0;
    t->judged_step = t->step;
    ur_scores scores;
    UR_TRY(score_weights(t, weights, UR_VALID, &scores, err));
    if (validated && isnan(scores.values[result->chosen_by])) {
        ur_metric other = t->model->config.task == UR_REGRESSION ? UR_RMSE : UR_LOG_LOSS;
        ur_warn(t->listener, "%s is undefined on the validation part, where %s; %s picks the epoch",
                ur_metric_names[result->chosen_by], ur_metric_needs(result->chosen_by),
                ur_metric_names[other]);
        result->chosen_by = other;
    }
    if (!(scores.badness[result->chosen_by] > t->best_badness)) {
        t->best_badness = scores.badness[result->chosen_by];
        result->best_epoch = t->progress.epoch;
        result->valid = scores;
        t->be->run->copy(t->be, t->best, weights, ur_model_length(t->model) * sizeof(float));
    }
    watch_for_plateau(t, scores.badness[result->chosen_by]);
    t->progress.metric = validated ? ur_metric_names[result->chosen_by] : NULL;
    t->progress.score = scores.values[result->chosen_by];
    return report(t, URPE_STAGE_EPOCH, err);
}

static void shuffle(trainer *t) {
    size_t n = t->split->parts[UR_TRAIN].count;
    for (size_t i = 0; i < n; i++) {
        t->order[i] = i;
    }
    ur_random random = {stream_key(t, SHUFFLE_STREAM, (uint64_t)t->progress.epoch), 0};
    ur_random_shuffle(&random, t->order, n);
}

static ur_examples batch_at(trainer *t, size_t step_of_epoch) {
    if (t->lanes.count) {
        return ur_lanes_batch(&t->lanes, step_of_epoch);
    }
    ur_examples train = t->split->parts[UR_TRAIN];
    size_t size = (size_t)t->model->config.batch_size;
    ur_examples batch = {t->batch, UR_MIN(size, train.count - step_of_epoch * size)};
    for (size_t i = 0; i < batch.count; i++) {
        t->batch[i] = train.items[t->order[step_of_epoch * size + i]];
    }
    return batch;
}

static urpe_status run_epoch(trainer *t, urpe_error *err) {
    size_t every = (size_t)t->model->config.validate_every;
    shuffle(t);
    double total = 0;
    size_t done = 0;
    for (size_t step = 0; step < t->steps_per_epoch && t->progress.fraction < 1; step++) {
        ur_examples batch = batch_at(t, step);
        double loss = 0;
        UR_TRY(take_step(t, batch, &loss, err));
        total += loss * (double)batch.count;
        done += batch.count;
        t->progress.metric = NULL;
        t->progress.loss = total / (double)done;
        t->progress.fraction = fraction_done(t, (double)t->step);
        UR_TRY(report(t, URPE_STAGE_STEP, err));
        if (every ? t->step % every == 0 : step + 1 == t->steps_per_epoch) {
            UR_TRY(judge_epoch(t, err));
        }
    }
    return URPE_OK;
}

/* Nothing can beat an epoch without a mistake, but it takes many labels to be sure of one. */
static bool is_solved(const trainer *t) {
    const size_t convincing = 20000;
    return t->model->may_stop_early && t->model->schema.kind != UR_GRAPHS &&
           t->result->valid.values[UR_ACCURACY] == 1 &&
           ur_count_labels(&t->model->targets, t->split->parts[UR_VALID]) >= convincing;
}

static urpe_status run(trainer *t, urpe_error *err) {
    size_t length = ur_model_length(t->model);
    UR_TRY(ur_runner_create(t->be, t->model, &t->runner, err));
    UR_TRY(ur_optimizer_create(t->be, t->model, &t->optimizer, err));
    size_t n_train = t->split->parts[UR_TRAIN].count;
    if (t->model->schema.kind == UR_RUNNING_TEXT) {
        UR_TRY(ur_lanes_start(&t->lanes, t->runner, t->split->streams[UR_TRAIN], UR_FOR_TRAINING,
                              err));
    }
    t->order = ur_calloc(n_train, sizeof *t->order);
    t->batch = ur_calloc(n_train, sizeof(const ur_example *));
    t->best = ur_backend_zeros(t->be, length);
    bool averaged = t->model->config.averaging > 0 && !t->model->config.no_steps;
    t->average = averaged ? ur_backend_zeros(t->be, length) : NULL;
    if (!t->order || !t->batch || !t->best || (averaged && !t->average)) {
        return ur_fail_memory(err);
    }
    t->start = ur_now();
    while (!t->model->config.no_steps && t->progress.fraction < 1 && !is_solved(t)) {
        t->result->epochs = ++t->progress.epoch;
        UR_TRY(run_epoch(t, err));
    }
    if (t->judged_step != t->step || t->step == 0) {
        UR_TRY(judge_epoch(t, err));
    }
    UR_TRY(score_weights(t, t->best, UR_TEST, &t->result->test, err));
    t->be->run->download(t->be, t->model->weights, t->best, length * sizeof(float));
    for (size_t i = 0; i < length; i++) {
        if (!isfinite(t->model->weights[i])) {
            return ur_fail(err, URPE_ERR_NUMERIC,
                           "the weights turned NaN: try a lower learning_rate");
        }
    }
    return ur_backend_finish(t->be, err);
}

size_t ur_steps_per_epoch(const ur_config *config, const ur_split *split) {
    ur_stream text = split->streams[UR_TRAIN];
    return text.count ? ur_training_steps(config, text)
                      : ur_ceil_div(split->parts[UR_TRAIN].count, (size_t)config->batch_size);
}

urpe_status ur_fit(ur_backend *be, ur_model *model, const ur_split *split,
                   const ur_listener *listener, ur_fit_result *result, urpe_error *err) {
    *result = (ur_fit_result){.chosen_by = model->config.metric};
    trainer t = {
        .be = be,
        .model = model,
        .listener = listener,
        .split = split,
        .steps_per_epoch = ur_steps_per_epoch(&model->config, split),
        .best_badness = INFINITY,
        .rate_left = 1,
        .mark_to_beat = INFINITY,
        .progress = {.epochs = model->config.epochs},
        .result = result,
    };
    urpe_status status = run(&t, err);
    ur_lanes_free(&t.lanes);
    be->run->allocator->release(t.average);
    be->run->allocator->release(t.best);
    free(t.order);
    free(t.batch);
    ur_optimizer_free(t.optimizer);
    ur_runner_free(t.runner);
    return status;
}

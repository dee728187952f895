#ifndef UR_TRAIN_LOOP_H
#define UR_TRAIN_LOOP_H

#include "base/listener.h"
#include "data/split.h"
#include "train/metrics.h"

typedef struct ur_fit_result {
    int epochs, best_epoch;
    ur_metric chosen_by;
    size_t n_steps, n_examples, n_tokens; /* over all epochs */
    double step_seconds;                  /* training steps alone */
    ur_scores valid, test;
} ur_fit_result;

size_t ur_steps_per_epoch(const ur_config *config, const ur_split *split);

/* Trains the model and leaves it with the weights of its best epoch. */
urpe_status ur_fit(ur_backend *be, ur_model *model, const ur_split *split,
                   const ur_listener *listener, ur_fit_result *result, urpe_error *err);

#endif

#ifndef UR_TRAIN_PREPARE_H
#define UR_TRAIN_PREPARE_H

#include "base/listener.h"
#include "data/split.h"
#include "models/model.h"

/* Settles what the settings leave open (task, metric, epochs, target scaling) and makes the
 * untrained model, or a copy of the optional `source`, for which the data must have been read. */
urpe_status ur_prepare(const ur_dataset *data, const ur_split *split, const ur_config *config,
                       const ur_model *source, const ur_listener *listener, ur_model **out,
                       urpe_error *err);

#endif

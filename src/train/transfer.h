/* Starting from a trained model. */
#ifndef UR_TRAIN_TRANSFER_H
#define UR_TRAIN_TRANSFER_H

#include "models/model.h"

/* A copy of `source` with other settings. They must give it the same parameters, except that it may
 * gain C, which starts where it changes nothing. */
urpe_status ur_model_continue(const ur_model *source, const ur_config *config, ur_model **out,
                              urpe_error *err);

#endif

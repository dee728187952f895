/* What Transformer-XL keeps of one lane of text for its next segment. Training keeps each layer's
 * inputs, since the weights change. Other passes keep the keys and values. */
#ifndef UR_MODELS_MEMORY_H
#define UR_MODELS_MEMORY_H

#include "models/model.h"

typedef struct ur_memory {
    float *rows; /* [layers, capacity, cols], on the device */
    size_t cols, capacity;
    size_t begin, length;   /* the rows in use */
    size_t limit;           /* of the length */
    size_t reach;           /* unless 0, a query sees only the keys at a shorter distance */
    const float *positions; /* optional: ur_project_positions() */
} ur_memory;

/* The memories of a pass's examples. All of them have one, or none has. */
typedef struct ur_recall {
    const ur_pass *pass;
    int64_t *offsets; /* on the host: the running sum of the memories' lengths */
    ur_segments keys; /* each example's memory and tokens */
    /* A lone example's new rows go behind its memory if that has room for twice its limit and the
     * segment, so that generating a token copies nothing. */
    bool in_place;
} ur_recall;

/* False if the tape has failed. */
bool ur_recall_begin(ur_recall *recall, const ur_pass *pass);

/* Each example's remembered rows and then its rows of x, both through `projection` if that is
 * given. The memories take up x. */
ur_tensor *ur_recall_layer(const ur_recall *recall, size_t layer, ur_tensor *x,
                           ur_tensor *projection);

/* After the last layer. */
void ur_recall_end(const ur_recall *recall);

/* transformer_xl.c */

size_t ur_key_value_width(const ur_model *model);

/* Each layer's position keys for these weights, or NULL. Release them with the device's allocator.
 */
float *ur_project_positions(const ur_model *model, ur_backend *be, const float *weights);

#endif

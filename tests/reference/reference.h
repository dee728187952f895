/* The ops as plain loops in double precision, written from their formulas. */
#ifndef TESTS_REFERENCE_REFERENCE_H
#define TESTS_REFERENCE_REFERENCE_H

#include "backend/backend.h"

/* The mask's factor; the keys are on the host. */
double ref_dropout(const ur_dropout *dropout, size_t row, size_t column);

/* In place: dropout(activation(y)) + residual, which is optional. */
void ref_finish(double *y, size_t rows, size_t cols, ur_activation activation,
                const ur_dropout *dropout, const double *residual);

void ref_linear(double *y, const double *x, const double *weight, const double *bias, size_t rows,
                size_t in, size_t out);
void ref_layer_norm(double *y, const double *x, const double *gain, const double *bias, size_t rows,
                    size_t cols);
double ref_row_loss(ur_loss_kind kind, const double *x, const float *labels, size_t cols);

/* In place; scores of -infinity get 0, and so does a row of nothing else. */
void ref_softmax(double *scores, size_t count);

/* The shape's pointers to offsets and dropout keys are host pointers; its floats are not read. */
void ref_pair_attention(double *y, const double *qkv, const double *bias, const double *gate,
                        const ur_pair_attention_args *shape);

typedef enum ref_operand {
    REF_Q,
    REF_K,
    REF_V,
    REF_BIAS,
    REF_GATE,
    REF_QUERY_TABLE,
    REF_KEY_TABLE,
    REF_CONTENT_SHIFT,
    REF_POSITION_SHIFT,
    REF_OPERANDS
} ref_operand;

/* Likewise, with the layouts that the shape gives. An absent operand is NULL. */
void ref_attention(double *y, double *const operands[REF_OPERANDS], const ur_attention_args *shape);

/* The orthogonalising steps of Muon, in place. */
void ref_newton_schulz(double *x, size_t rows, size_t cols);

#endif

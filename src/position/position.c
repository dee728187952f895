/* The list of schemes, and the gate C that all of them share. */
#include "position/position.h"

#include <math.h>

#include "base/sizes.h"

const char *const ur_scheme_names[] = {"none", "learned", "sinusoidal", "toeplitz", "t5",
                                       "shaw", "xl",      "deberta",    NULL};

const ur_scheme *ur_scheme_of(const ur_position *position) {
    static const ur_scheme none = {0};
    static const ur_scheme *const schemes[UR_SCHEMES] = {
        &none,         &ur_learned_scheme, &ur_sinusoidal_scheme, &ur_toeplitz_scheme,
        &ur_t5_scheme, &ur_shaw_scheme,    &ur_xl_scheme,         &ur_deberta_scheme};
    return schemes[position->scheme];
}

size_t ur_toeplitz_rows(const ur_position *position, size_t radius) {
    return position->causal ? radius + 1 : 2 * radius + 1;
}

ur_by_offset ur_toeplitz_table(const ur_position *position, ur_tensor *values, size_t radius) {
    return (ur_by_offset){values, -(int64_t)radius, position->causal ? 0 : (int64_t)radius, NULL};
}

size_t ur_toeplitz_row(const ur_position *position, int64_t offset) {
    ur_by_offset table = ur_toeplitz_table(position, NULL, position->length - 1);
    return (size_t)(UR_CLAMP(offset, table.lowest, table.highest) - table.lowest);
}

void ur_position_declare(ur_position *position, ur_params *params) {
    if (!position->head_dim) {
        position->head_dim = position->width / position->n_heads;
    }
    if (position->gated) {
        position->gate =
            ur_params_add(params, UR_GROUP_GATE, ur_toeplitz_rows(position, position->length - 1),
                          position->n_heads, (ur_start){.constant = 1}, "gate");
    }
    if (ur_scheme_of(position)->declare) {
        ur_scheme_of(position)->declare(position, params);
    }
}

ur_tensor *ur_position_encode(ur_position_pass *pass, ur_tensor *embedded) {
    const ur_scheme *scheme = ur_scheme_of(pass->position);
    return scheme->encode ? scheme->encode(pass, embedded) : embedded;
}

ur_attention_terms ur_position_terms(ur_position_pass *pass, size_t layer) {
    const ur_position *p = pass->position;
    ur_attention_terms terms = {
        .n_heads = p->n_heads,
        .causal = p->causal,
        .scale = 1 / sqrtf((float)p->head_dim),
        .gate = ur_toeplitz_table(p, ur_tape_param(pass->tape, p->gate), p->length - 1),
    };
    if (ur_scheme_of(p)->add_terms) {
        ur_scheme_of(p)->add_terms(pass, layer, &terms);
    }
    return terms;
}

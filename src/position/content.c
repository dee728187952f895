/* Schemes whose B is a product of a query, or a key, with a vector for the offset. */
#include <math.h>

#include "base/sizes.h"
#include "position/position.h"

enum { SHAW_RADIUS = 16 };

static ur_tensor *layer_param(const ur_position_pass *pass, size_t number) {
    return ur_tape_param(pass->tape, pass->position->per_layer + number);
}

/* Gives each layer a bias-free projection for each name. */
static void declare_projections(ur_position *p, ur_params *params, const char *const *names) {
    p->per_layer = params->count + 1;
    for (size_t l = 0; l < p->n_layers; l++) {
        for (const char *const *name = names; *name; name++) {
            ur_params_add(params, UR_GROUP_MATRIX, p->n_heads * p->head_dim, p->width,
                          (ur_start){.std = p->std}, "layers.%zu.%s.weight", l, *name);
        }
    }
}

/* Shaw et al. 2018: a table per layer, shared by the heads. */
static void declare_shaw(ur_position *p, ur_params *params) {
    p->per_layer = params->count + 1;
    for (size_t l = 0; l < p->n_layers; l++) {
        ur_params_add(params, UR_GROUP_TABLE, ur_toeplitz_rows(p, SHAW_RADIUS), p->head_dim,
                      (ur_start){.std = p->std}, "layers.%zu.relative_keys", l);
    }
}

static void shaw_terms(ur_position_pass *pass, size_t layer, ur_attention_terms *terms) {
    terms->query_table = ur_toeplitz_table(pass->position, layer_param(pass, layer), SHAW_RADIUS);
}

const ur_scheme ur_shaw_scheme = {.declare = declare_shaw, .add_terms = shaw_terms};

/* Dai et al. 2019: sinusoids of -r, projected per layer, and two shifts shared by the layers. */
static void declare_xl(ur_position *p, ur_params *params) {
    ur_start start = {.std = p->std};
    size_t inner = p->n_heads * p->head_dim;
    p->shared[0] = ur_params_add(params, UR_GROUP_PLAIN, 0, inner, start, "content_shift");
    p->shared[1] = ur_params_add(params, UR_GROUP_PLAIN, 0, inner, start, "position_shift");
    declare_projections(p, params, (const char *const[]){"relative_keys", NULL});
}

static ur_tensor *prepare_xl(ur_position_pass *pass, ur_tensor *embedded) {
    const ur_position *p = pass->position;
    size_t radius = pass->longest - 1;
    if (!pass->xl_keys) {
        pass->constant = ur_sinusoids(pass->tape, (int64_t)radius, -1, ur_toeplitz_rows(p, radius),
                                      p->width, false);
    }
    return embedded;
}

static void xl_terms(ur_position_pass *pass, size_t layer, ur_attention_terms *terms) {
    const ur_position *p = pass->position;
    size_t rows = ur_toeplitz_rows(p, pass->longest - 1);
    size_t cols = p->n_heads * p->head_dim;
    ur_tensor *keys =
        pass->xl_keys
            ? ur_tape_leaf(pass->tape, pass->xl_keys + layer * rows * cols, NULL, rows, cols)
            : ur_linear(pass->tape, pass->constant, layer_param(pass, layer), NULL, (ur_finish){0});
    terms->query_table = ur_toeplitz_table(p, keys, pass->longest - 1);
    terms->content_shift = ur_tape_param(pass->tape, p->shared[0]);
    terms->position_shift = ur_tape_param(pass->tape, p->shared[1]);
}

const ur_scheme ur_xl_scheme = {.declare = declare_xl, .encode = prepare_xl, .add_terms = xl_terms};

/* He et al. 2021: one table of 2K rows, K = length, projected per layer. A query meets its row
 * K - r and a key its row K + r, both clamped. */
static void declare_deberta(ur_position *p, ur_params *params) {
    p->shared[0] = ur_params_add(params, UR_GROUP_TABLE, 2 * p->length, p->width,
                                 (ur_start){.std = p->std}, "relative_positions");
    declare_projections(p, params,
                        (const char *const[]){"relative_keys", "relative_queries", NULL});
}

static size_t deberta_radius(const ur_position_pass *pass) {
    return UR_MIN(pass->longest - 1, pass->position->length);
}

/* Takes the rows that this batch can reach, and lists them backwards for the queries. */
static ur_tensor *prepare_deberta(ur_position_pass *pass, ur_tensor *embedded) {
    ur_tape *tape = pass->tape;
    size_t k = pass->position->length;
    size_t count = 2 * deberta_radius(pass) + 1;
    int32_t *rows = ur_tape_host(tape, 2 * count, sizeof *rows);
    for (size_t i = 0; rows && i < count; i++) {
        rows[i] = (int32_t)(count - 1 - i);
        rows[count + i] = (int32_t)UR_MIN(k - count / 2 + i, 2 * k - 1);
    }
    pass->rows = ur_tape_upload(tape, rows, 2 * count, sizeof *rows);
    pass->constant = ur_embed(tape, ur_tape_param(tape, pass->position->shared[0]),
                              pass->rows ? pass->rows + count : NULL, count, 1);
    return embedded;
}

static void deberta_terms(ur_position_pass *pass, size_t layer, ur_attention_terms *terms) {
    ur_tape *tape = pass->tape;
    int64_t radius = (int64_t)deberta_radius(pass);
    ur_tensor *table = pass->constant;
    ur_tensor *keys = ur_linear(tape, table, layer_param(pass, 2 * layer), NULL, (ur_finish){0});
    ur_tensor *queries =
        ur_linear(tape, table, layer_param(pass, 2 * layer + 1), NULL, (ur_finish){0});
    terms->query_table = (ur_by_offset){keys, -radius, radius, pass->rows};
    terms->key_table = (ur_by_offset){queries, -radius, radius, NULL};
    terms->scale /= sqrtf(3);
}

const ur_scheme ur_deberta_scheme = {
    .declare = declare_deberta, .encode = prepare_deberta, .add_terms = deberta_terms};

/* Schemes that add a vector to each token's embedding (Vaswani et al. 2017). */
#include <math.h>

#include "position/position.h"

ur_tensor *ur_sinusoids(ur_tape *tape, int64_t first, int64_t step, size_t count, size_t width,
                        bool interleaved) {
    float *table = ur_tape_host(tape, count, width * sizeof(float));
    size_t n_sines = (width + 1) / 2;
    for (size_t m = 0; table && m < n_sines; m++) {
        /* Rotating in double precision is far quicker than a sine per entry, and as exact. */
        double frequency = pow(10000, -2.0 * (double)m / (double)width);
        double turn_sine = sin(frequency * (double)step);
        double turn_cosine = cos(frequency * (double)step);
        double sine = sin(frequency * (double)first);
        double cosine = cos(frequency * (double)first);
        for (float *row = table; row < table + count * width; row += width) {
            row[interleaved ? 2 * m : m] = (float)sine;
            if (2 * m + 1 < width) {
                row[interleaved ? 2 * m + 1 : n_sines + m] = (float)cosine;
            }
            double next_sine = sine * turn_cosine + cosine * turn_sine;
            cosine = cosine * turn_cosine - sine * turn_sine;
            sine = next_sine;
        }
    }
    return ur_tape_leaf(tape, ur_tape_upload(tape, table, count * width, sizeof(float)), NULL,
                        count, width);
}

static ur_tensor *add_rows(const ur_position_pass *pass, ur_tensor *table, ur_tensor *x) {
    ur_tensor *rows = ur_embed(pass->tape, table, pass->places, pass->n_tokens, 1);
    return ur_map(pass->tape, rows, (ur_finish){.residual = x});
}

static void declare_learned(ur_position *p, ur_params *params) {
    p->shared[0] = ur_params_add(params, UR_GROUP_PLAIN, p->length, p->width,
                                 (ur_start){.std = p->std}, "positions");
}

static ur_tensor *encode_learned(ur_position_pass *pass, ur_tensor *embedded) {
    return add_rows(pass, ur_tape_param(pass->tape, pass->position->shared[0]), embedded);
}

static ur_tensor *encode_sinusoidal(ur_position_pass *pass, ur_tensor *embedded) {
    size_t width = pass->position->width;
    ur_tensor *scaled = ur_scale(pass->tape, embedded, sqrtf((float)width));
    return add_rows(pass, ur_sinusoids(pass->tape, 0, 1, pass->longest, width, true), scaled);
}

const ur_scheme ur_learned_scheme = {.declare = declare_learned, .encode = encode_learned};
const ur_scheme ur_sinusoidal_scheme = {.encode = encode_sinusoidal};

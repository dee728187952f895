/* Muon. Each share orthogonalises whole matrices. They are held tall, as x[length, side] with
 * side <= length, since then no product needs its right operand transposed. */
#include <math.h>

#include "backend/cpu/kernels/tile.h"

/* c = a' a for a[k, side]. Only the lower triangle is multiplied out, and then mirrored. */
static void gram_matrix(float *c, const float *a, size_t k, size_t side, float *scratch) {
    ur_gemm_args g = {.m = side, .n = side, .k = k, .a = a, .transpose_a = true, .b = a, .c = c};
    for (size_t j = 0; j < side; j += TILE_COLS) {
        size_t end = UR_MIN(j + TILE_COLS, side);
        UR_KERNEL(gemm_block)(&g, (cpu_range){j, side}, (cpu_range){j, end}, scratch);
        if (end < side) {
            UR_KERNEL(transpose)
            (c + j * side + end, side, c + end * side + j, side, side - end, end - j, 1.0F);
        }
    }
}

/* Updates the momentum, writes Nesterov's direction to x and returns its norm. */
static float direction(const ur_muon_args a, size_t offset, size_t count, float *x) {
    vf squares = vf_zero();
    for (size_t i = 0; i < count; i += LANES) {
        size_t w = lanes_at(i, count);
        vf g = vf_load_part(a.grad + offset + i, w) * a.grad_scale;
        vf momentum = vf_fma(vf_load_part(a.momentum + offset + i, w), vf_set(a.beta), g);
        vf ahead = vf_fma(momentum, vf_set(a.beta), g);
        vf_store_part(a.momentum + offset + i, momentum, w);
        vf_store_part(x + i, ahead, w);
        squares += ahead * ahead;
    }
    return sqrtf(vf_sum(squares));
}

/* y = a * y + b * x */
static void combine(float *y, float a, const float *x, float b, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        size_t w = lanes_at(i, count);
        vf_store_part(y + i, vf_load_part(y + i, w) * a + vf_load_part(x + i, w) * b, w);
    }
}

static void update_matrix(const ur_muon_args *a, ur_matrix_place place, float *scratch) {
    size_t count = place.rows * place.cols;
    size_t side = UR_MIN(place.rows, place.cols);
    size_t length = UR_MAX(place.rows, place.cols);
    bool wide = place.rows < place.cols;
    float *x = scratch + GEMM_SCRATCH;
    float *next = x + scratch_step(count);
    float *gram = next + scratch_step(count);
    float *polynomial = gram + scratch_step(side * side);

    float shrink = 1 / (direction(*a, place.offset, count, wide ? next : x) + UR_MUON_EPSILON);
    if (wide) {
        UR_KERNEL(transpose)(x, side, next, length, side, length, shrink);
    } else {
        combine(x, shrink, x, 0, count);
    }
    for (int step = 0; step < UR_MUON_STEPS; step++) {
        gram_matrix(gram, x, length, side, scratch);
        gram_matrix(polynomial, gram, side, side, scratch);
        combine(polynomial, UR_MUON_C, gram, UR_MUON_B, side * side);
        for (size_t i = 0; i < side; i++) {
            polynomial[i * side + i] += UR_MUON_A;
        }
        ur_gemm_args g = {.m = length, .n = side, .k = side, .a = x, .b = polynomial, .c = next};
        UR_KERNEL(gemm_block)(&g, (cpu_range){0, length}, (cpu_range){0, side}, scratch);
        next = x;
        x = g.c;
    }
    if (wide) {
        UR_KERNEL(transpose)(next, length, x, side, length, side, 1.0F);
    }
    combine(a->weights + place.offset, 1 - a->rate * a->decay, wide ? next : x,
            -a->rate * UR_MUON_SIZE * sqrtf((float)length), count);
}

static size_t matrix_work(ur_matrix_place place) {
    size_t side = UR_MIN(place.rows, place.cols);
    return side * (3 * place.rows * place.cols + side * side);
}

static size_t total_work(const ur_muon_args *a) {
    size_t total = 0;
    for (size_t i = 0; i < a->n_matrices; i++) {
        total += matrix_work(a->matrices[i]);
    }
    return total;
}

/* A matrix belongs to the share in whose part of the total work its middle lies. */
static void muon_share(const void *args, cpu_share share) {
    const ur_muon_args *a = args;
    cpu_range mine = share_range(share, total_work(a), 1);
    size_t done = 0;
    for (size_t i = 0; i < a->n_matrices; i++) {
        size_t work = matrix_work(a->matrices[i]);
        if (done + work / 2 >= mine.begin && done + work / 2 < mine.end) {
            update_matrix(a, a->matrices[i], share.scratch);
        }
        done += work;
    }
}

void UR_KERNEL(muon)(ur_backend *be, const ur_muon_args *args) {
    size_t largest = 0;
    for (size_t i = 0; i < args->n_matrices; i++) {
        largest = UR_MAX(largest, args->matrices[i].rows * args->matrices[i].cols);
    }
    size_t scratch_floats = GEMM_SCRATCH + 4 * scratch_step(largest);
    UR_KERNEL(parallel)(be, share_count(be, total_work(args)), scratch_floats, muon_share, args);
}

#include "backend/cpu/kernels/kernels.h"

UR_INLINE void transpose_square(float *to, size_t to_step, const float *from, size_t from_step,
                                size_t rows, size_t cols, float scale) {
    vf square[LANES];
    for (size_t r = 0; r < LANES; r++) {
        square[r] = r < rows ? vf_load_part(from + r * from_step, cols) * scale : vf_zero();
    }
    vf_transpose(square);
    for (size_t c = 0; c < LANES; c++) {
        if (c < cols) {
            vf_store_part(to + c * to_step, square[c], rows);
        }
    }
}

void UR_KERNEL(transpose)(float *to, size_t to_step, const float *from, size_t from_step,
                          size_t rows, size_t cols, float scale) {
    for (size_t r = 0; r < rows; r += LANES) {
        for (size_t c = 0; c < cols; c += LANES) {
            float *target = to + c * to_step + r;
            const float *source = from + r * from_step + c;
            if (r + LANES <= rows && c + LANES <= cols) {
                transpose_square(target, to_step, source, from_step, LANES, LANES, scale);
            } else {
                transpose_square(target, to_step, source, from_step, lanes_at(r, rows),
                                 lanes_at(c, cols), scale);
            }
        }
    }
}

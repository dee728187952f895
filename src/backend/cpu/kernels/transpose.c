#include "backend/cpu/kernels/kernels.h"

void UR_KERNEL(transpose)(float *to, size_t to_step, const float *from, size_t from_step,
                          size_t rows, size_t cols, float scale) {
    if (rows >= LANES && cols >= LANES) {
        /* The last squares overlap those before them, which is quicker than masking. */
        for (size_t i = 0; i < rows; i += LANES) {
            for (size_t j = 0, r = UR_MIN(i, rows - LANES); j < cols; j += LANES) {
                size_t c = UR_MIN(j, cols - LANES);
                transpose_square(to + c * to_step + r, to_step, from + r * from_step + c, from_step,
                                 LANES, LANES, scale);
            }
        }
        return;
    }
    for (size_t r = 0; r < rows; r += LANES) {
        for (size_t c = 0; c < cols; c += LANES) {
            transpose_square(to + c * to_step + r, to_step, from + r * from_step + c, from_step,
                             lanes_at(r, rows), lanes_at(c, cols), scale);
        }
    }
}

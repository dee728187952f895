#include "backend/cpu/kernels/kernels.h"

/* Out of line, so that its many addresses don't take the registers of the loop over whole squares.
 */
__attribute__((noinline)) static void transpose_edge(float *to, size_t to_step, const float *from,
                                                     size_t from_step, size_t rows, size_t cols,
                                                     float scale) {
    transpose_square(to, to_step, from, from_step, rows, cols, scale);
}

void UR_KERNEL(transpose)(float *to, size_t to_step, const float *from, size_t from_step,
                          size_t rows, size_t cols, float scale) {
    for (size_t r = 0; r < rows; r += LANES) {
        size_t c = 0;
        for (; r + LANES <= rows && c + LANES <= cols; c += LANES) {
            transpose_square(to + c * to_step + r, to_step, from + r * from_step + c, from_step,
                             LANES, LANES, scale);
        }
        for (; c < cols; c += LANES) {
            transpose_edge(to + c * to_step + r, to_step, from + r * from_step + c, from_step,
                           lanes_at(r, rows), lanes_at(c, cols), scale);
        }
    }
}

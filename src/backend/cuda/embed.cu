#include "backend/cuda/device.cuh"

namespace ur_cuda {
namespace {

__global__ void forward_kernel(ur_embed_args a) {
    size_t at = thread_number();
    if (at >= a.rows * a.cols) {
        return;
    }
    const int32_t *index = a.index + at / a.cols * a.n_fields;
    float sum = 0;
    for (size_t f = 0; f < a.n_fields; f++) {
        sum += index[f] < 0 ? 0 : a.table[size_t(index[f]) * a.cols + at % a.cols];
    }
    a.y[at] = sum;
}

constexpr int PER_LANE = 8, STRIP = PER_LANE * WARP;

/* A gather, since a scatter would need atomics: a warp owns a strip of one table row's columns and
 * searches one slice of the rows for that index. It adds to sums[slice, table_rows, cols]. */
__global__ void backward_kernel(ur_embed_args a, float *sums, size_t n_slices) {
    size_t n_strips = ceil_div(a.cols, STRIP);
    size_t task = thread_number() / WARP;
    size_t first_col = task % n_strips * STRIP + lane_number();
    size_t table_row = task / n_strips % a.table_rows;
    size_t slice = task / n_strips / a.table_rows;
    if (slice >= n_slices) {
        return;
    }
    size_t slice_rows = ceil_div(a.rows, n_slices);
    size_t end = UR_MIN((slice + 1) * slice_rows, a.rows);
    float sum[PER_LANE] = {};
    for (size_t first = slice * slice_rows; first < end; first += WARP) {
        size_t row = first + lane_number();
        for (size_t f = 0; f < a.n_fields; f++) {
            bool hit = row < end && size_t(a.index[row * a.n_fields + f]) == table_row;
            for (unsigned hits = __ballot_sync(ALL_LANES, hit); hits; hits &= hits - 1) {
                const float *d_y = a.d_y + (first + __ffs(int(hits)) - 1) * a.cols;
#pragma unroll
                for (int i = 0; i < PER_LANE; i++) {
                    sum[i] += first_col + i * WARP < a.cols ? d_y[first_col + i * WARP] : 0.0F;
                }
            }
        }
    }
#pragma unroll
    for (int i = 0; i < PER_LANE; i++) {
        if (first_col + i * WARP < a.cols) {
            sums[(slice * a.table_rows + table_row) * a.cols + first_col + i * WARP] += sum[i];
        }
    }
}

} // namespace

void embed_forward(ur_backend *be, const ur_embed_args *args) {
    launch(be, forward_kernel, grid_for(args->rows * args->cols), *args);
}

/* A small table has too few rows to fill the GPU, so the search is cut into slices. */
void embed_backward(ur_backend *be, const ur_embed_args *args) {
    constexpr size_t enough_warps = 1 << 15;
    size_t size = args->table_rows * args->cols;
    size_t n_warps = args->table_rows * ceil_div(args->cols, STRIP);
    size_t n_slices = UR_MIN(args->rows / WARP, enough_warps / UR_MAX(n_warps, 1));
    if (n_slices <= 1) {
        launch(be, backward_kernel, grid_for(n_warps * WARP), *args, args->d_table, 1U);
        return;
    }
    auto *sums = static_cast<float *>(ur_backend_scratch(be, n_slices * size, sizeof(float)));
    if (sums) {
        zero(be, sums, n_slices * size * sizeof(float));
        launch(be, backward_kernel, grid_for(n_slices * n_warps * WARP), *args, sums, n_slices);
        column_sums(be, args->d_table, sums, n_slices, size);
    }
}

} // namespace ur_cuda

/* The gradients of the offset tables and the shifts. */
#include "backend/cuda/attention/job.cuh"

namespace ur_cuda {
namespace {

/* A warp gathers one element of the table's gradient from the offsets that read it. The first slab
 * holds the sum of all; the table's `width` values start at `column` there. */
__global__ void table_kernel(Job job, ur_offset_table table, int column, int width) {
    size_t task = thread_number() / WARP;
    int channel = int(task % width);
    size_t row = task / width % table.n_rows;
    int first_head = int(task / width / table.n_rows);
    int n_heads = int(job.a.n_heads);
    if (first_head >= (table.head_step ? n_heads : 1)) {
        return;
    }
    int64_t begin = -int64_t(job.a.n_keys);
    int64_t end = int64_t(job.a.n_queries);
    if (!table.rows) {
        int64_t own = table.lowest + int64_t(row);
        begin = own > table.lowest ? UR_MAX(begin, own) : begin;
        end = own < table.highest ? UR_MIN(end, own + 1) : end;
    }
    float sum = 0;
    for (int head = first_head; head < (table.head_step ? first_head + 1 : n_heads); head++) {
        const float *sums = slab_of(job, 0, head) + column + channel;
        for (int64_t r = begin + lane_number(); r < end; r += WARP) {
            sum += ur_offset_row(&table, r) == row ? sums[r * job.slab_width] : 0;
        }
    }
    sum = across_lanes<Sum>(sum);
    if (lane_number() == 0) {
        table.grad[row * table.row_step + first_head * table.head_step + channel] += sum;
    }
}

void add_table(ur_backend *be, const Job &job, const ur_offset_table &table, int column,
               size_t width) {
    if (table.values && table.grad) {
        size_t count = (table.head_step ? job.a.n_heads : 1) * table.n_rows * width;
        launch(be, table_kernel, grid_for(count * WARP), job, table, column, int(width));
    }
}

/* d_q less its part from the query table, as [n_examples * n_queries, n_heads * head_dim]. */
struct ContentPart {
    Job job;
    UR_DEVICE float operator()(size_t row, size_t col) const {
        const ur_attention_args &a = job.a;
        Example e = example_at(a, row / a.n_queries);
        int i = int(row % a.n_queries);
        if (i >= e.n_queries) {
            return 0;
        }
        float whole = query_side(a.d_q, e, int(col / a.head_dim))[i][col % a.head_dim];
        size_t at = (e.queries_before + i) * a.n_heads * a.head_dim + col;
        return job.d_q_by_position ? whole - job.d_q_by_position[at] : whole;
    }
};

} // namespace

void add_parameter_gradients(ur_backend *be, const Job &job) {
    const ur_attention_args &a = job.a;
    if (failed(be)) {
        return;
    }
    if (job.n_slabs > 1) {
        size_t size = a.n_heads * job.n_offsets * job.slab_width;
        column_sums(be, job.slabs, job.slabs + size, job.n_slabs - 1, size);
    }
    if (job.n_slabs > 0) {
        add_table(be, job, a.bias, 0, 1);
        add_table(be, job, a.gate, 1, 1);
        add_table(be, job, a.query_table, 2, a.head_dim);
        add_table(be, job, a.key_table, key_table_column(a), a.head_dim);
    }
    size_t width = a.n_heads * a.head_dim;
    if (a.content_shift.grad) {
        sum_columns(be, ContentPart{job}, AddTo{a.content_shift.grad}, a.n_examples * a.n_queries,
                    width);
    }
    if (a.position_shift.grad && job.d_q_by_position) {
        column_sums(be, a.position_shift.grad, job.d_q_by_position, a.total_queries, width);
    }
}

} // namespace ur_cuda

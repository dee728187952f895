/* Sets up a call and chooses its kernels. */
#include "backend/cuda/attention/job.cuh"

namespace ur_cuda {
namespace {

constexpr int QUERY_LANES = 8;

UR_DEVICE float entry(const ur_offset_table &table, size_t head, int offset, float absent) {
    return table.values ? table.values[ur_offset_row(&table, offset) * table.row_step +
                                       head * table.head_step]
                        : absent;
}

__global__ void terms_kernel(Job job) {
    const ur_attention_args &a = job.a;
    size_t head = thread_number() / job.n_offsets;
    int r = int(thread_number() % job.n_offsets) - job.origin;
    if (head < a.n_heads) {
        bool masked = r > 0 ? a.causal : a.reach && size_t(-r) >= a.reach;
        job.terms[thread_number()] = {masked ? -INFINITY : LOG2_E * entry(a.bias, head, r, 0),
                                      entry(a.gate, head, r, 1)};
    }
}

__global__ void queries_kernel(Job job) {
    const ur_attention_args &a = job.a;
    Place p = place_of(a, blockIdx.x, int(ceil_div(a.n_queries, MARGIN)));
    const Example &e = p.example;
    if (p.tile * MARGIN >= e.n_queries) {
        return;
    }
    int i = p.tile * MARGIN + int(threadIdx.x / QUERY_LANES);
    Query query = {INFINITY, 0, seed_of(a, e, i)};
    if (i < e.n_queries) {
        const float *y = query_side(a.y, e, p.head)[i];
        const float *d_y = query_side(a.d_y, e, p.head)[i];
#pragma unroll 8
        for (int c = int(threadIdx.x % QUERY_LANES); c < int(a.head_dim); c += QUERY_LANES) {
            query.along += y[c] * d_y[c];
        }
        query.log_sum = LOG2_E * a.log_sum[(e.queries_before + i) * a.n_heads + p.head];
    }
    query.along = across_lanes<Sum, QUERY_LANES>(query.along);
    if (threadIdx.x % QUERY_LANES == 0) {
        queries_of(job, e, p.head)[i] = query;
    }
}

size_t slab_floats(const Job &job) {
    return ur_size_product(job.n_slabs * job.a.n_heads, size_t(job.n_offsets) * job.slab_width);
}

void attend(ur_backend *be, const ur_attention_args &a, bool backward) {
    constexpr size_t longest = 1 << 28; /* keeps positions and offsets within an int */
    if (a.n_examples == 0 || a.n_heads == 0 || failed(be)) {
        return;
    }
    if (a.n_queries > longest || a.n_keys > longest || a.head_dim > longest) {
        ur_error_set(&be->error, URPE_ERR_DEVICE,
                     "CUDA attention can't take %zu queries and %zu keys of width %zu", a.n_queries,
                     a.n_keys, a.head_dim);
        return;
    }
    Job job = {};
    job.a = a;
    job.origin = int(a.n_keys) + MARGIN;
    job.n_offsets = job.origin + int(a.n_queries) + MARGIN;
    job.query_room = room_for(a.n_examples, a.total_queries);
    job.slab_width = key_table_column(a) + (a.key_table.values ? int(a.head_dim) : 0);
    (fits_packed(be, a) ? run_packed : run_general)(be, job, backward);
    if (backward) {
        add_parameter_gradients(be, job);
    }
}

} // namespace

void lay_out_job(Job &job, Scratch &scratch, bool backward) {
    const ur_attention_args &a = job.a;
    job.terms = scratch.take<Terms>(a.n_heads * job.n_offsets);
    if (!backward || !(a.bias.grad || a.gate.grad || a.query_table.grad || a.key_table.grad)) {
        job.n_slabs = 0;
    }
    if (backward) {
        job.queries = scratch.take<Query>(a.n_heads * job.query_room);
        job.slabs = scratch.take<float>(slab_floats(job));
    }
    if (backward && a.query_table.values) {
        job.d_q_by_position = scratch.take<float>(a.total_queries * a.n_heads * a.head_dim);
    }
}

void prepare_job(ur_backend *be, const Job &job, bool backward) {
    const ur_attention_args &a = job.a;
    launch(be, terms_kernel, grid_for(a.n_heads * job.n_offsets), job);
    if (backward) {
        size_t n_blocks = a.n_examples * a.n_heads * ceil_div(a.n_queries, MARGIN);
        launch(be, queries_kernel, {n_blocks, MARGIN * QUERY_LANES}, job);
        zero(be, job.slabs, slab_floats(job) * sizeof(float));
    }
}

void attention_forward(ur_backend *be, const ur_attention_args *args) {
    attend(be, *args, false);
}

void attention_backward(ur_backend *be, const ur_attention_args *args) {
    attend(be, *args, true);
}

} // namespace ur_cuda

#include "backend/cpu/kernels/kernels.h"

static void run_share(cpu_task task, const void *args, cpu_share share) {
    unsigned mode = vf_flush_denormals();
    task(args, share);
    vf_restore_mode(mode);
}

float *UR_KERNEL(parallel)(ur_backend *be, size_t n_shares, size_t scratch_floats, cpu_task task,
                           const void *args) {
    size_t step = scratch_step(scratch_floats);
    float *scratch = ur_backend_scratch(be, ur_size_product(n_shares, step), sizeof(float));
    if (!scratch) {
        return NULL;
    }
    if (n_shares == 1) {
        run_share(task, args, (cpu_share){0, 1, scratch});
        return scratch;
    }
    /* A loop over shares, not threads: the result is the same if OpenMP grants fewer threads.
     * The team keeps its size, since libgomp ends and starts threads when that changes. */
#pragma omp parallel for num_threads(be->n_threads) schedule(static, 1)
    for (size_t i = 0; i < n_shares; i++) {
        run_share(task, args, (cpu_share){i, n_shares, scratch + i * step});
    }
    return scratch;
}

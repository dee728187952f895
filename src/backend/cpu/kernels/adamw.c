#include "backend/cpu/kernels/kernels.h"

static void adamw_share(const void *args, cpu_share share) {
    const ur_adamw_args a = *(const ur_adamw_args *)args;
    cpu_range range = share_range(share, a.count, UR_ALIGNMENT);
    for (size_t i = range.begin; i < range.end; i += LANES) {
        size_t w = lanes_at(i, range.end);
        vf g = vf_load_part(a.grad + i, w) * a.grad_scale;
        vf mean = vf_load_part(a.mean + i, w) * a.beta1 + g * (1 - a.beta1);
        vf square = vf_load_part(a.square + i, w) * a.beta2 + g * g * (1 - a.beta2);
        vf step =
            mean * (a.rate / a.correction1) / (vf_sqrt(square * (1 / a.correction2)) + a.epsilon);
        vf weights = vf_load_part(a.weights + i, w) * (1 - a.rate * a.decay) - step;
        vf_store_part(a.mean + i, mean, w);
        vf_store_part(a.square + i, square, w);
        vf_store_part(a.weights + i, weights, w);
    }
}

void UR_KERNEL(adamw)(ur_backend *be, const ur_adamw_args *args) {
    UR_KERNEL(parallel)(be, share_count(be, pass_work(2 * args->count)), 0, adamw_share, args);
}

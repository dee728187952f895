#include "backend/cuda/device.cuh"

namespace ur_cuda {

static __global__ void adamw_kernel(ur_adamw_args a) {
    size_t at = thread_number();
    if (at >= a.count) {
        return;
    }
    float g = a.grad[at] * a.grad_scale;
    float mean = a.mean[at] * a.beta1 + g * (1 - a.beta1);
    float square = a.square[at] * a.beta2 + g * g * (1 - a.beta2);
    float step = mean * (a.rate / a.correction1) / (sqrtf(square / a.correction2) + a.epsilon);
    a.weights[at] = a.weights[at] * (1 - a.rate * a.decay) - step;
    a.mean[at] = mean;
    a.square[at] = square;
}

void adamw(ur_backend *be, const ur_adamw_args *args) {
    launch(be, adamw_kernel, grid_for(args->count), *args);
}

} // namespace ur_cuda

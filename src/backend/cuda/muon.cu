/* Muon. Matrices are held wide, as x[side, length] with side <= length, and those that then have
 * one shape go through each product together. */
#include "backend/cuda/blas.cuh"
#include "backend/cuda/reduce.cuh"

namespace ur_cuda {
namespace {

constexpr size_t MOST_MATRICES = 64;

struct Batch {
    size_t count, side, length;
    size_t n_pieces; /* blocks per matrix */
    size_t offsets[MOST_MATRICES];
    bool tall[MOST_MATRICES];
};

/* Calls visit(index among the weights, index in x) for this thread's elements of its matrix. */
template <class Visit> UR_DEVICE void for_elements(const Batch &b, Visit visit) {
    size_t m = blockIdx.x / b.n_pieces;
    size_t size = b.side * b.length;
    for (size_t i = blockIdx.x % b.n_pieces * THREADS + threadIdx.x; i < size;
         i += b.n_pieces * THREADS) {
        visit(b.offsets[m] + i, m * size + (b.tall[m] ? i % b.side * b.length + i / b.side : i));
    }
}

/* Updates the momentum, and gives each block's part of the squared norm of Nesterov's direction. */
__global__ void momentum_kernel(ur_muon_args a, Batch b, float *squares) {
    float sum = 0;
    for_elements(b, [&](size_t at, size_t) {
        float g = a.grad[at] * a.grad_scale;
        a.momentum[at] = a.beta * a.momentum[at] + g;
        float ahead = g + a.beta * a.momentum[at];
        sum += ahead * ahead;
    });
    sum = across_block<Sum>(sum);
    if (threadIdx.x == 0) {
        squares[blockIdx.x] = sum;
    }
}

__global__ void direction_kernel(ur_muon_args a, Batch b, const float *squares, float *x) {
    squares += blockIdx.x / b.n_pieces * b.n_pieces;
    float norm = sqrtf(across_block<Sum>(threadIdx.x < b.n_pieces ? squares[threadIdx.x] : 0));
    for_elements(b, [&](size_t at, size_t to) {
        x[to] = (a.grad[at] * a.grad_scale + a.beta * a.momentum[at]) / (norm + UR_MUON_EPSILON);
    });
}

/* square = A I + B gram + C square */
__global__ void polynomial_kernel(float *square, const float *gram, size_t count, size_t side) {
    size_t at = thread_number();
    if (at < count) {
        float identity = at / side % side == at % side ? UR_MUON_A : 0;
        square[at] = identity + UR_MUON_B * gram[at] + UR_MUON_C * square[at];
    }
}

__global__ void update_kernel(ur_muon_args a, Batch b, const float *x) {
    float size = a.rate * UR_MUON_SIZE * sqrtf(float(b.length));
    for_elements(b, [&](size_t at, size_t from) {
        a.weights[at] = (1 - a.rate * a.decay) * a.weights[at] - size * x[from];
    });
}

/* c[side, n] = a[side, k] b for each matrix of the batch. */
void multiply_each(ur_backend *be, const Batch &batch, float *c, size_t n, const float *a, size_t k,
                   const float *b, bool transpose_b) {
    multiply(be, {batch.side, n, k, a, b, false, transpose_b, nullptr, {}, c}, false, batch.count);
}

void update_batch(ur_backend *be, const ur_muon_args &a, const Batch &b) {
    size_t gram_size = b.count * b.side * b.side;
    float *x = nullptr, *next = nullptr, *gram = nullptr, *polynomial = nullptr;
    if (!with_scratch(be, [&](Scratch &scratch) {
            x = scratch.take<float>(b.count * b.side * b.length);
            next = scratch.take<float>(b.count * b.side * b.length);
            gram = scratch.take<float>(gram_size);
            polynomial = scratch.take<float>(gram_size);
        })) {
        return;
    }
    Grid grid = {b.count * b.n_pieces};
    launch(be, momentum_kernel, grid, a, b, state_of(be).partials);
    launch(be, direction_kernel, grid, a, b, state_of(be).partials, x);
    for (int step = 0; step < UR_MUON_STEPS; step++) {
        multiply_each(be, b, gram, b.side, x, b.length, x, true);
        multiply_each(be, b, polynomial, b.side, gram, b.side, gram, false);
        launch(be, polynomial_kernel, grid_for(gram_size), polynomial, gram, gram_size, b.side);
        multiply_each(be, b, next, b.length, polynomial, b.side, x, false);
        float *spare = x;
        x = next;
        next = spare;
    }
    launch(be, update_kernel, grid, a, b, x);
}

bool same_shape(ur_matrix_place a, ur_matrix_place b) {
    return (a.rows == b.rows && a.cols == b.cols) || (a.rows == b.cols && a.cols == b.rows);
}

void update_shape(ur_backend *be, const ur_muon_args &a, ur_matrix_place shape) {
    Batch b = {};
    b.side = UR_MIN(shape.rows, shape.cols);
    b.length = UR_MAX(shape.rows, shape.cols);
    b.n_pieces = UR_MIN(ceil_div(b.side * b.length, 4 * THREADS), size_t{THREADS});
    for (size_t m = 0; m < a.n_matrices; m++) {
        if (same_shape(a.matrices[m], shape)) {
            b.offsets[b.count] = a.matrices[m].offset;
            b.tall[b.count++] = a.matrices[m].rows > a.matrices[m].cols;
        }
        if (b.count == MOST_MATRICES || (b.count > 0 && m + 1 == a.n_matrices)) {
            update_batch(be, a, b);
            b.count = 0;
        }
    }
}

} // namespace

void muon(ur_backend *be, const ur_muon_args *args) {
    for (size_t m = 0; m < args->n_matrices; m++) {
        size_t first = 0;
        while (!same_shape(args->matrices[first], args->matrices[m])) {
            first++;
        }
        if (first == m) {
            update_shape(be, *args, args->matrices[m]);
        }
    }
}

} // namespace ur_cuda

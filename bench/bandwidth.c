/* Prints how fast the threads can read a buffer of some mebibytes over and over: the ceiling for
 * generating text with a model of that size. Usage: bandwidth THREADS MIB */
#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/simd/simd.h"
#include "base/arena.h"
#include "base/listener.h"

enum { MOST_STREAMS = 8, TRIALS = 20 };

/* One core fetches several streams faster than one. */
UR_INLINE float read_all(const float *x, size_t count, const size_t n_streams) {
    size_t stride = count / n_streams / LANES * LANES;
    vf sums[MOST_STREAMS] = {0};
    for (size_t i = 0; i < stride; i += LANES) {
        for (size_t s = 0; s < n_streams; s++) {
            sums[s] += vf_load(x + s * stride + i);
        }
    }
    for (size_t s = 1; s < n_streams; s++) {
        sums[0] += sums[s];
    }
    return vf_sum(sums[0]);
}

int main(int argc, char **argv) {
    int n_threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    size_t count = (argc > 2 ? strtoul(argv[2], NULL, 10) : 1024) << 18;
    float *x = ur_host_allocator.allocate(count * sizeof *x);
    if (!x) {
        return 1;
    }
    for (size_t i = 0; i < count; i++) {
        x[i] = (float)(i % 2);
    }
    double best = 0;
    float total = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double began = ur_now();
#pragma omp parallel for num_threads(n_threads) reduction(+ : total)
        for (int t = 0; t < n_threads; t++) {
            size_t share = count / (size_t)n_threads / LANES * LANES;
            const float *own = x + (size_t)t * share;
            total += trial % 2 ? read_all(own, share, MOST_STREAMS) : read_all(own, share, 4);
        }
        double rate = 1e-9 * (double)(count * sizeof *x) / (ur_now() - began);
        best = rate > best ? rate : best;
    }
    printf("{\"gb_per_s\": %.1f}\n", best);
    ur_host_allocator.release(x);
    return !(total > 0);
}

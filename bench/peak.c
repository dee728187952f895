/* Prints the rate of fused multiply-adds on registers alone: the ceiling for every kernel. */
#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/simd/simd.h"
#include "base/listener.h"

enum { CHAINS = 12, ROUNDS = 50000000 };

static float spin(float seed) {
    vf sums[CHAINS];
    for (int c = 0; c < CHAINS; c++) {
        sums[c] = vf_set(seed + (float)c);
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int c = 0; c < CHAINS; c++) {
            sums[c] = vf_fma(sums[c], vf_set(0.999F), vf_set(seed));
        }
    }
    float total = 0;
    for (int c = 0; c < CHAINS; c++) {
        total += vf_sum(sums[c]);
    }
    return total;
}

int main(int argc, char **argv) {
    int n_threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    double best = 0;
    float total = 0;
    for (int trial = 0; trial < 5; trial++) {
        double began = ur_now();
#pragma omp parallel num_threads(n_threads) reduction(+ : total)
        total += spin((float)(argc + trial));
        double gflops = 2e-9 * n_threads * ROUNDS * CHAINS * LANES / (ur_now() - began);
        best = gflops > best ? gflops : best;
    }
    printf("{\"kernels\": \"%s\", \"gflops\": %.1f}\n", UR_ISA_NAME, best);
    return !(total > 0);
}

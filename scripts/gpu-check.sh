#!/usr/bin/env bash
# Builds the bare engine for this machine's GPU, tests it there and times it beside PyTorch.
# Needs nvcc, CMake and PyTorch. Arguments go to bench/gpu/compare.py; --no-timing skips it.
set -euo pipefail
cd "$(dirname "$0")/.."
build="build-gpu"

cmake -B "$build" -DURPE_BARE=ON -DURPE_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-native}"
cmake --build "$build" --parallel "$(nproc)"

env -u URPE_TF32 ctest --test-dir "$build" -R cuda --parallel 4 --output-on-failure | tee "$build/tests.log"
# ctest counts a skipped test as passed.
if grep -q Skipped "$build/tests.log"; then
    echo "gpu-check: some tests could not open the GPU" >&2
    exit 1
fi

if [[ "${1:-}" != --no-timing ]]; then
    python3 bench/gpu/compare.py "$build/tests/cuda/gpu_bench" "$@"
fi
echo "gpu-check passed"

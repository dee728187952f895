/* The runtime's calls. Device memory is host memory that starts as NaN and has a guard behind it.
 */
#include <algorithm>
#include <cstdlib>
#include <map>

#include "cuda_runtime.h"

using stand_in::require;

namespace {

constexpr size_t ALIGNMENT = 256, MEMORY_LIMIT = size_t{4} << 30;
constexpr char GUARD = char(0xFF);

std::map<const char *, size_t> allocations;

size_t guarded_size(size_t bytes) {
    return (bytes / ALIGNMENT + 2) * ALIGNMENT;
}

bool on_device(const void *memory, size_t bytes) {
    const char *start = static_cast<const char *>(memory);
    auto holder = allocations.upper_bound(start);
    return holder-- != allocations.begin() && start + bytes <= holder->first + holder->second;
}

} // namespace

const char *cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    *value = attribute == cudaDevAttrComputeCapabilityMajor   ? 8
             : attribute == cudaDevAttrComputeCapabilityMinor ? 6
                                                              : int(stand_in::SHARED_LIMIT);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    *memory = bytes <= MEMORY_LIMIT ? aligned_alloc(ALIGNMENT, guarded_size(bytes)) : nullptr;
    if (!*memory) {
        return cudaErrorMemoryAllocation;
    }
    allocations[static_cast<char *>(memset(*memory, GUARD, guarded_size(bytes)))] = bytes;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    auto found = allocations.find(static_cast<char *>(memory));
    require(found != allocations.end(), "cudaFree gets what cudaMalloc gave");
    auto [start, bytes] = *found;
    require(
        std::all_of(start + bytes, start + guarded_size(bytes), [](char c) { return c == GUARD; }),
        "nothing is written past an allocation");
    allocations.erase(found);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    if (on_device(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
        on_device(from, bytes) != (kind != cudaMemcpyHostToDevice)) {
        return cudaErrorInvalidValue;
    }
    memcpy(to, from, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes) {
    if (!on_device(to, bytes)) {
        return cudaErrorInvalidValue;
    }
    memset(to, value, bytes);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(void *) {
    return cudaSuccess;
}

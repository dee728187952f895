/* Runs a grid with a fibre for each thread. A warp runs as far ahead as barriers allow, and every
 * other launch takes the blocks and warps in reverse, so a missing barrier or a second writer
 * changes the result. */
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <ucontext.h>
#include <vector>

#include "cuda_runtime.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace stand_in {
namespace {

constexpr unsigned MOST_THREADS = 1024;
constexpr size_t STACK_BYTES = 64 << 10;

enum class Status { AT_BARRIER, AT_MEETING, DONE };

struct Copy {
    void *to;
    const void *from;
    size_t bytes;
};

struct Fibre {
    jmp_buf place;
    Status status;
    void *stack, *slot;
    void (*resolve)(void *const *slots);
    std::vector<Copy> copies;
};

Fibre fibres[MOST_THREADS];
jmp_buf scheduler;
const std::function<void()> *current_kernel;
alignas(128) char shared[SHARED_LIMIT];
size_t shared_size;

/* ucontext only starts a fibre: swapcontext() would make a system call at every switch. */
void pause(Status status) {
    fibres[threadIdx.x].status = status;
    if (!_setjmp(fibres[threadIdx.x].place)) {
        _longjmp(scheduler, 1);
    }
}

void serve() {
    for (;;) {
        (*current_kernel)();
        require(fibres[threadIdx.x].copies.empty(), "a thread waits for the copies it started");
        pause(Status::DONE);
    }
}

void start(Fibre &fibre) {
    static ucontext_t context;
    fibre.stack = malloc(STACK_BYTES);
    require(fibre.stack && getcontext(&context) == 0, "a fibre can be made");
    context.uc_stack.ss_sp = fibres[threadIdx.x].stack;
    context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, serve, 0);
    setcontext(&context);
}

void resume_current() {
    if (_setjmp(scheduler)) {
        return;
    }
    if (!fibres[threadIdx.x].stack) {
        start(fibres[threadIdx.x]);
    }
    _longjmp(fibres[threadIdx.x].place, 1);
}

/* Runs the warp to its next barrier; false if it has ended instead. */
bool advance(unsigned warp) {
    Fibre *lanes = fibres + warp * N_LANES;
    for (;;) {
        void *slots[N_LANES];
        for (unsigned lane = 0; lane < N_LANES; lane++) {
            threadIdx.x = warp * N_LANES + lane;
            resume_current();
            require(lanes[lane].status == lanes->status, "a warp's lanes wait together");
            require(lanes->status != Status::AT_MEETING || lanes[lane].resolve == lanes->resolve,
                    "a warp's lanes make the same collective call");
            slots[lane] = lanes[lane].slot;
        }
        if (lanes->status != Status::AT_MEETING) {
            return lanes->status == Status::AT_BARRIER;
        }
        lanes->resolve(slots);
    }
}

void run_block(bool reversed) {
    memset(shared, 0xFF, shared_size);
    unsigned n_warps = blockDim.x / N_LANES;
    unsigned waiting = 0;
    do {
        waiting = 0;
        for (unsigned w = 0; w < n_warps; w++) {
            waiting += advance(reversed ? n_warps - 1 - w : w);
        }
        require(waiting == 0 || waiting == n_warps, "all of a block's warps reach a barrier");
    } while (waiting > 0);
}

} // namespace

void require(bool condition, const char *rule) {
    if (!condition) {
        fprintf(stderr, "FAILED in block %u, thread %u: %s\n", blockIdx.x, threadIdx.x, rule);
        abort();
    }
}

void run_grid(size_t shared_bytes, const std::function<void()> &kernel) {
    /* The Thue-Morse sequence, which no loop of launches keeps in step with. */
    static unsigned n_launches;
    bool reversed = __builtin_parity(n_launches++);
    require(gridDim.x > 0 && gridDim.y * gridDim.z * blockDim.y * blockDim.z == 1,
            "a grid has one dimension");
    require(blockDim.x > 0 && blockDim.x <= MOST_THREADS && blockDim.x % N_LANES == 0,
            "a block has 1 to 32 whole warps");
    require(shared_bytes <= SHARED_LIMIT, "shared memory is within the limit");
    DeviceAccess access;
    shared_size = shared_bytes;
    current_kernel = &kernel;
    for (unsigned b = 0; b < gridDim.x; b++) {
        blockIdx.x = reversed ? gridDim.x - 1 - b : b;
        run_block(reversed);
    }
}

void *shared_memory(size_t bytes) {
    require(bytes <= shared_size, "the launch asked for the shared memory in use");
    return shared;
}

void meet(void *slot, void (*resolve)(void *const *slots)) {
    fibres[threadIdx.x].slot = slot;
    fibres[threadIdx.x].resolve = resolve;
    pause(Status::AT_MEETING);
}

void defer_copy(void *to, const void *from, size_t bytes) {
    require((uintptr_t(to) | uintptr_t(from)) % bytes == 0, "a copy is aligned to its size");
    memset(to, 0xFF, bytes);
    fibres[threadIdx.x].copies.push_back({to, from, bytes});
}

void complete_copies() {
    for (const Copy &copy : fibres[threadIdx.x].copies) {
        memcpy(copy.to, copy.from, copy.bytes);
    }
    fibres[threadIdx.x].copies.clear();
}

} // namespace stand_in

void __syncthreads() {
    stand_in::pause(stand_in::Status::AT_BARRIER);
}

float __shfl_xor_sync(unsigned lanes, float value, int distance) {
    struct Slot {
        float given, received;
        int distance;
    } slot = {value, 0, distance};
    stand_in::require(~lanes == 0, "a shuffle takes the whole warp");
    stand_in::meet(&slot, [](void *const *slots) {
        for (int lane = 0; lane < stand_in::N_LANES; lane++) {
            auto *own = static_cast<Slot *>(slots[lane]);
            own->received = static_cast<Slot *>(slots[lane ^ own->distance])->given;
        }
    });
    return slot.received;
}

unsigned __ballot_sync(unsigned lanes, bool vote) {
    unsigned slot = vote;
    stand_in::require(~lanes == 0, "a ballot takes the whole warp");
    stand_in::meet(&slot, [](void *const *slots) {
        unsigned votes = 0;
        for (int lane = 0; lane < stand_in::N_LANES; lane++) {
            votes |= *static_cast<unsigned *>(slots[lane]) << lane;
        }
        for (int lane = 0; lane < stand_in::N_LANES; lane++) {
            *static_cast<unsigned *>(slots[lane]) = votes;
        }
    });
    return slot;
}

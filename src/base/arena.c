#include "base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/sizes.h"

static const size_t first_block_size = (size_t)1 << 20;

/* Huge pages spare large matrices most misses of the address cache. */
static void *host_allocate(size_t bytes) {
#ifdef MADV_HUGEPAGE
    const size_t huge_page = (size_t)2 << 20;
    if (bytes >= 4 * huge_page) {
        void *memory = aligned_alloc(huge_page, ur_round_up(bytes, huge_page));
        if (memory) {
            (void)madvise(memory, bytes, MADV_HUGEPAGE);
        }
        return memory;
    }
#endif
    return aligned_alloc(UR_ALIGNMENT, ur_round_up(UR_MAX(bytes, 1), UR_ALIGNMENT));
}

const ur_allocator ur_host_allocator = {host_allocate, free};

void *ur_arena_alloc(ur_arena *arena, size_t count, size_t size) {
    size_t bytes = ur_round_up(UR_MAX(ur_size_product(count, size), 1), UR_ALIGNMENT);
    for (ur_arena_mark at = arena->top; at.block < UR_ARENA_BLOCKS; at.block++, at.used = 0) {
        if (!arena->blocks[at.block].memory) {
            size_t grown = at.block ? 2 * arena->blocks[at.block - 1].size : first_block_size;
            size_t block_size = UR_MAX(bytes, grown);
            arena->blocks[at.block].memory = arena->allocator->allocate(block_size);
            if (!arena->blocks[at.block].memory) {
                return NULL;
            }
            arena->blocks[at.block].size = block_size;
        }
        if (bytes <= arena->blocks[at.block].size - at.used) {
            arena->top = (ur_arena_mark){at.block, at.used + bytes};
            return arena->blocks[at.block].memory + at.used;
        }
    }
    return NULL;
}

void ur_arena_reset(ur_arena *arena) {
    arena->top = (ur_arena_mark){0};
}

void ur_arena_free(ur_arena *arena) {
    for (int i = 0; i < UR_ARENA_BLOCKS && arena->blocks[i].memory; i++) {
        arena->allocator->release(arena->blocks[i].memory);
    }
    *arena = (ur_arena){.allocator = arena->allocator};
}

/* Bump allocation. Blocks are kept across resets, so a steady step never calls the allocator. */
#ifndef UR_BASE_ARENA_H
#define UR_BASE_ARENA_H

#include <stddef.h>

/* Where blocks come from. The arena never reads or writes them, so they may be on a device. */
typedef struct ur_allocator {
    void *(*allocate)(size_t bytes); /* aligned to UR_ALIGNMENT; NULL on failure */
    void (*release)(void *memory);   /* accepts NULL */
} ur_allocator;

extern const ur_allocator ur_host_allocator;

enum { UR_ARENA_BLOCKS = 48 }; /* blocks double in size, so this is never the limit */

typedef struct ur_arena_mark {
    int block;
    size_t used;
} ur_arena_mark;

/* Initialise with {.allocator = ...}. Save and restore `top` to free the latest allocations. */
typedef struct ur_arena {
    const ur_allocator *allocator;
    struct {
        char *memory;
        size_t size;
    } blocks[UR_ARENA_BLOCKS];
    ur_arena_mark top;
} ur_arena;

/* Uninitialised and aligned; NULL when memory runs out. */
void *ur_arena_alloc(ur_arena *arena, size_t count, size_t size);
void ur_arena_reset(ur_arena *arena);
void ur_arena_free(ur_arena *arena);

#endif

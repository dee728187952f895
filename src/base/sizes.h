/* Arithmetic on sizes, and arrays that grow. */
#ifndef UR_BASE_SIZES_H
#define UR_BASE_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define UR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define UR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define UR_CLAMP(x, low, high) UR_MIN(UR_MAX(x, low), high)

/* A cache line, and the widest vector. */
#define UR_ALIGNMENT 64

static inline size_t ur_ceil_div(size_t n, size_t step) {
    return (n + step - 1) / step;
}

static inline size_t ur_round_up(size_t n, size_t step) {
    return ur_ceil_div(n, step) * step;
}

/* a * b, or a size that no allocator grants if that overflows. */
static inline size_t ur_size_product(size_t a, size_t b) {
    const size_t too_large = SIZE_MAX / 4;
    size_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? too_large : UR_MIN(product, too_large);
}

/* Zeroed memory, never NULL for a count of 0. Release it with free(). */
void *ur_calloc(size_t count, size_t size);

/* Makes room for `needed` items in the malloc'ed array whose pointer is at array_address.
 * When memory runs out it returns false and changes nothing. */
bool ur_reserve(void *array_address, size_t *capacity, size_t needed, size_t item_size);

#endif

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

void *ur_calloc(size_t count, size_t size) {
    return calloc(UR_MAX(count, 1), size);
}

bool ur_reserve(void *array_address, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= *capacity) {
        return true;
    }
    size_t wanted = UR_MAX(needed, 2 * *capacity);
    void *array = NULL;
    memcpy(&array, array_address, sizeof array);
    array = realloc(array, ur_size_product(wanted, item_size));
    if (!array) {
        return false;
    }
    memcpy(array_address, &array, sizeof array);
    *capacity = wanted;
    return true;
}

#ifndef UR_BASE_ERROR_H
#define UR_BASE_ERROR_H

#include "urpe/status.h"

#define UR_PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))

void ur_error_set(urpe_error *err, urpe_status status, const char *format, ...) UR_PRINTF(3, 4);

/* Fills err, if there is one, and yields the status. A macro, so that analysers see the value. */
#define ur_fail(err, status, ...) (ur_error_set(err, status, __VA_ARGS__), status)
#define ur_fail_memory(err) ur_fail(err, URPE_ERR_MEMORY, "out of memory")

/* Returns early on failure. For functions that have nothing to clean up. */
#define UR_TRY(call)                                                                               \
    do {                                                                                           \
        urpe_status tried = (call);                                                                \
        if (tried != URPE_OK) {                                                                    \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#endif

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void ur_error_set(urpe_error *err, urpe_status status, const char *format, ...) {
    if (!err) {
        return;
    }
    err->status = status;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

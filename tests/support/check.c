#include "support/check.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sizes.h"

urpe_error check_error;
static char current_case[256];
static void **allocations;
static size_t n_allocations, capacity;

void check_failed(const char *file, int line, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s:%d: FAILED [%s] ", file, line, current_case);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    _Exit(1);
}

void check_case(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(current_case, sizeof current_case, format, args);
    va_end(args);
}

void check_near(const char *file, int line, const char *what, double got, double want,
                double tolerance) {
    if (!(fabs(got - want) <= tolerance)) {
        check_failed(file, line, "%s is %.9g, not %.9g within %.3g", what, got, want, tolerance);
    }
}

void check_array(const char *file, int line, const char *what, const float *got, const double *want,
                 size_t count, double tolerance) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(want[i]));
    }
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(got[i] - want[i]) <= tolerance * (largest + 0.1))) {
            check_failed(file, line, "%s[%zu of %zu] is %.9g, not %.9g", what, i, count, got[i],
                         want[i]);
        }
    }
}

void *test_alloc(size_t count, size_t size) {
    void *memory = ur_calloc(count, size);
    CHECK(memory && ur_reserve(&allocations, &capacity, n_allocations + 1, sizeof memory));
    return allocations[n_allocations++] = memory;
}

void test_release(void) {
    while (n_allocations > 0) {
        free(allocations[--n_allocations]);
    }
}

float *random_floats(ur_random *random, size_t count, double std) {
    float *values = test_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)(std * ur_random_normal(random));
    }
    return values;
}

double *widened(const float *values, size_t count) {
    double *wide = test_alloc(count, sizeof *wide);
    for (size_t i = 0; i < count; i++) {
        wide[i] = values[i];
    }
    return wide;
}

size_t random_size(ur_random *random, size_t low, size_t high) {
    return low + ur_random_below(random, high - low + 1);
}

int one_in(ur_random *random, size_t n) {
    return ur_random_below(random, n) == 0;
}

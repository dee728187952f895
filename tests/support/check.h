/* Assertions for the C tests. They use libc alone, since the engine's tests also run on GPU hosts
 * where nothing can be installed. A failed check ends the test program. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <stddef.h>

#include "base/error.h"
#include "base/random.h"

enum { EXIT_SKIPPED = 77 };

__attribute__((noreturn)) void check_failed(const char *file, int line, const char *format, ...)
    UR_PRINTF(3, 4);

/* Names the current case in the message of a failure. */
void check_case(const char *format, ...) UR_PRINTF(1, 2);

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, "%s", #condition))

/* The call's error argument is &check_error. */
extern urpe_error check_error;
#define CHECK_OK(call)                                                                             \
    ((call) == URPE_OK ? (void)0 : check_failed(__FILE__, __LINE__, "%s", check_error.message))

/* These fail on NaN. An array's tolerance is relative to its largest wanted value, plus a tenth. */
#define CHECK_NEAR(got, want, tolerance) check_near(__FILE__, __LINE__, #got, got, want, tolerance)
#define CHECK_ARRAY(got, want, count, tolerance)                                                   \
    check_array(__FILE__, __LINE__, #got, got, want, count, tolerance)

void check_near(const char *file, int line, const char *what, double got, double want,
                double tolerance);
void check_array(const char *file, int line, const char *what, const float *got, const double *want,
                 size_t count, double tolerance);

/* Zeroed memory that lasts until test_release(). */
void *test_alloc(size_t count, size_t size);
void test_release(void);

/* Normal values. */
float *random_floats(ur_random *random, size_t count, double std);
double *widened(const float *values, size_t count);

/* From low to high, both included. */
size_t random_size(ur_random *random, size_t low, size_t high);

/* True once in n times. */
int one_in(ur_random *random, size_t n);

#endif

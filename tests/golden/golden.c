#include "golden/golden.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

static ur_safetensors file;

const char *named(const char *format, ...) {
    enum { SIZE = 4096 };
    char *name = test_alloc(SIZE, 1);
    va_list args;
    va_start(args, format);
    vsnprintf(name, SIZE, format, args);
    va_end(args);
    return name;
}

void golden_open(const char *name) {
    const char *shared = getenv("URPE_SHARED");
    const char *path = named("%s/golden/%s.safetensors", shared ? shared : DEFAULT_SHARED, name);
    if (access(path, R_OK) != 0) {
        printf("skipped: %s is absent; set URPE_SHARED\n", path);
        fflush(stdout);
        _Exit(EXIT_SKIPPED);
    }
    CHECK_OK(ur_safetensors_open(&file, path, &check_error));
}

void golden_close(void) {
    ur_safetensors_close(&file);
}

size_t golden_size(const char *tensor, size_t axis) {
    const json_t *shape = json_object_get(json_object_get(file.header, tensor), "shape");
    CHECK(axis < json_array_size(shape));
    return (size_t)json_integer_value(json_array_get(shape, axis));
}

static void *read_tensor(const char *tensor, const char *type) {
    size_t count = ur_safetensors_count(&file, tensor);
    void *values = test_alloc(count, 4);
    CHECK_OK(ur_safetensors_read(&file, tensor, type, values, count, &check_error));
    return values;
}

float *golden_floats(const char *tensor, size_t *count) {
    if (count) {
        *count = ur_safetensors_count(&file, tensor);
    }
    return read_tensor(tensor, "F32");
}

int32_t *golden_integers(const char *tensor) {
    return read_tensor(tensor, "I32");
}

void golden_compare(const char *tensor, const float *got) {
    size_t count = 0;
    const float *want = golden_floats(tensor, &count);
    check_case("%s", tensor);
    CHECK_ARRAY(got, widened(want, count), count, 1e-4);
}

void golden_compare_slice(const char *tensor, size_t slice, const float *got) {
    size_t count = 0;
    const float *want = golden_floats(tensor, &count);
    count /= golden_size(tensor, 0);
    check_case("%s[%zu]", tensor, slice);
    CHECK_ARRAY(got, widened(want + slice * count, count), count, 1e-4);
}

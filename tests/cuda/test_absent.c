/* Runs with every GPU hidden: asking for one is an error, and the CPU still works. */
#include <string.h>

#include "backend/backend.h"
#include "support/check.h"

int main(void) {
    ur_backend *be = NULL;
    CHECK(ur_backend_has_cuda());
    CHECK(ur_backend_create("cuda", 1, &be, &check_error) == URPE_ERR_DEVICE);
    CHECK(!be && strstr(check_error.message, "no CUDA device"));
    CHECK_OK(ur_backend_create("cpu", 1, &be, &check_error));
    ur_backend_free(be);
    return 0;
}

#include <stdio.h>

#include "support/device.h"

int main(int argc, char **argv) {
    for (int n_threads = 1; n_threads <= 3; n_threads += 2) {
        ur_backend *be = NULL;
        if (ur_backend_create(argc > 1 ? argv[1] : "cpu", n_threads, &be, &check_error) !=
            URPE_OK) {
            printf("skipped: %s\n", check_error.message);
            return EXIT_SKIPPED;
        }
        device_test(be);
        device_release(be);
        bool threaded = be->run->host_memory;
        ur_backend_free(be);
        if (!threaded) {
            break;
        }
    }
    return 0;
}

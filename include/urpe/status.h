/** Statuses and error reports, shared by every function of the library. */
#ifndef URPE_STATUS_H
#define URPE_STATUS_H

#if defined(__GNUC__)
#define URPE_API __attribute__((visibility("default")))
#else
#define URPE_API
#endif

typedef enum urpe_status {
    URPE_OK = 0,
    URPE_ERR_ARGUMENT = 1,    /**< a wrong argument or setting */
    URPE_ERR_IO = 2,          /**< a file could not be read or written */
    URPE_ERR_FORMAT = 3,      /**< a file's contents can't be used */
    URPE_ERR_MEMORY = 4,      /**< out of memory */
    URPE_ERR_NUMERIC = 5,     /**< training diverged */
    URPE_ERR_DEVICE = 6,      /**< the device is missing or failed */
    URPE_ERR_UNSUPPORTED = 7, /**< this build lacks the feature */
    URPE_ERR_INTERRUPTED = 8  /**< the progress callback asked to stop */
} urpe_status;

#define URPE_MESSAGE_SIZE 1024

/** Filled by a function that fails. Every `err` argument may be NULL. */
typedef struct urpe_error {
    urpe_status status;
    char message[URPE_MESSAGE_SIZE];
} urpe_error;

#endif

#ifndef UR_IO_SETTINGS_FILE_H
#define UR_IO_SETTINGS_FILE_H

#include "urpe/status.h"

typedef urpe_status (*ur_setter)(void *user, const char *key, const char *value, urpe_error *err);

/* Calls `set` for each "key = value" line, or each member of a JSON object, and adds the place to
 * its errors. Lines may have comments after '#', and values may be quoted. */
urpe_status ur_read_settings(const char *path, ur_setter set, void *user, urpe_error *err);

#endif

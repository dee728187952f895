#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/settings_file.h"

/* A value's text for each key that was set. */
struct urpe_settings {
    char *preset;
    size_t n_keys;
    char *values[];
};

urpe_status urpe_settings_create(urpe_settings **out, urpe_error *err) {
    UR_REQUIRE(out);
    size_t n_keys = 0;
    while (ur_keys[n_keys].name) {
        n_keys++;
    }
    *out = calloc(1, sizeof **out + n_keys * sizeof(char *));
    if (!*out) {
        return ur_fail_memory(err);
    }
    (*out)->n_keys = n_keys;
    return URPE_OK;
}

void urpe_settings_free(urpe_settings *settings) {
    if (!settings) {
        return;
    }
    for (size_t k = 0; k < settings->n_keys; k++) {
        free(settings->values[k]);
    }
    free(settings->preset);
    free(settings);
}

urpe_status urpe_settings_set(urpe_settings *settings, const char *key, const char *value,
                              urpe_error *err) {
    UR_REQUIRE(settings && key && value);
    ur_config trial;
    char **slot = &settings->preset;
    if (ur_same_word(key, "preset")) {
        UR_TRY(ur_config_preset(&trial, value, err));
    } else {
        const ur_key *found = NULL;
        UR_TRY(ur_key_find(key, &found, err));
        UR_TRY(ur_config_set(&trial, key, value, err));
        slot = &settings->values[found - ur_keys];
    }
    char *copy = strdup(value);
    if (!copy) {
        return ur_fail_memory(err);
    }
    free(*slot);
    *slot = copy;
    return URPE_OK;
}

static urpe_status set_from_file(void *settings, const char *key, const char *value,
                                 urpe_error *err) {
    return urpe_settings_set(settings, key, value, err);
}

urpe_status urpe_settings_read(urpe_settings *settings, const char *path, urpe_error *err) {
    UR_REQUIRE(settings && path);
    return ur_read_settings(path, set_from_file, settings, err);
}

urpe_status ur_settings_resolve(const urpe_settings *settings, const char *default_preset,
                                ur_config *out, urpe_error *err) {
    UR_TRY(ur_config_preset(out, settings && settings->preset ? settings->preset : default_preset,
                            err));
    for (size_t k = 0; settings && k < settings->n_keys; k++) {
        if (settings->values[k]) {
            UR_TRY(ur_config_set(out, ur_keys[k].name, settings->values[k], err));
        }
    }
    return URPE_OK;
}

urpe_status ur_make_reader(const urpe_context *ctx, const urpe_settings *settings, ur_reader *out,
                           urpe_error *err) {
    ur_config config;
    UR_TRY(ur_settings_resolve(settings, "graph", &config, err));
    *out = (ur_reader){
        .options = config.files, .listener = &ctx->listener, .n_threads = ctx->backend->n_threads};
    return URPE_OK;
}

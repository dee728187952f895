/* Standard output: the library's JSON, as it is or for people. */
#include <jansson.h>
#include <stdio.h>

#include "cli.h"

static void print_text(const char *text) {
    for (; *text; text++) {
        putchar((unsigned char)*text < ' ' ? ' ' : *text);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is that of the library's own JSON */
static void print_inline(json_t *value) {
    const char *key = NULL;
    json_t *member = NULL;
    size_t index = 0;
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        json_object_foreach(value, key, member) {
            fputs(index++ ? ", " : "", stdout);
            print_text(key);
            putchar(' ');
            print_inline(member);
        }
        break;
    case JSON_ARRAY:
        json_array_foreach(value, index, member) {
            fputs(index ? (json_is_object(member) ? "; " : ", ") : "", stdout);
            print_inline(member);
        }
        break;
    case JSON_STRING:
        print_text(json_string_value(value));
        break;
    case JSON_REAL:
        printf("%.5g", json_real_value(value));
        break;
    case JSON_NULL:
        fputs("undefined", stdout);
        break;
    default:
        json_dumpf(value, stdout, JSON_ENCODE_ANY);
    }
}

static void print_line(const char *indent, const char *key, json_t *value) {
    fputs(indent, stdout);
    print_text(key);
    fputs(": ", stdout);
    print_inline(value);
    putchar('\n');
}

static void print_object(json_t *object) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (json_object_size(value) <= 4) {
            print_line("", key, value);
            continue;
        }
        printf("%s:\n", key);
        const char *inner_key = NULL;
        json_t *inner = NULL;
        json_object_foreach(value, inner_key, inner) {
            print_line("  ", inner_key, inner);
        }
    }
}

/* The object if it is to be shown to people; NULL once it has been printed as JSON. */
static json_t *take(const invocation *call, char *json) {
    clear_progress();
    json_t *object = call->flags[JSON] || !json ? NULL : json_loads(json, 0, NULL);
    if (json && !object) {
        puts(json);
    }
    urpe_string_free(json);
    return object;
}

void print_result(const invocation *call, char *json) {
    json_t *object = take(call, json);
    print_object(object);
    json_decref(object);
}

static long long count_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

void print_training(const invocation *call, char *json, const urpe_model *model) {
    json_t *report = take(call, json);
    if (!report) {
        return;
    }
    const json_t *examples = json_object_get(report, "examples");
    size_t words = (size_t)count_of(report, "vocabulary");
    if (words) {
        printf("vocabulary: %zu", words);
    }
    for (size_t t = 0; !words && t < urpe_model_target_count(model); t++) {
        fputs(t ? ", " : "targets: ", stdout);
        print_text(urpe_model_target_name(model, t));
    }
    printf("\n%s: %lld train, %lld valid, %lld test", words ? "tokens" : "rows",
           count_of(examples, "train"), count_of(examples, "valid"), count_of(examples, "test"));
    printf(words ? "\n" : ", %lld skipped\n", count_of(report, "skipped"));
    printf("trained %lld parameters for %lld epochs in %.1f s; kept epoch %lld\n",
           count_of(report, "parameters"), count_of(report, "epochs"),
           json_number_value(json_object_get(report, "seconds")), count_of(report, "best_epoch"));
    const char *const parts[] = {"valid", "test"};
    for (int i = 0; i < 2; i++) {
        if (count_of(examples, parts[i]) > 0) {
            print_line("", parts[i], json_object_get(report, parts[i]));
        }
    }
    printf("saved %s\n", call->output);
    json_decref(report);
}

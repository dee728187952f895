#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/sizes.h"
#include "base/text.h"
#include "support/check.h"

static void test_numbers(void) {
    double x = 0;
    CHECK(ur_parse_number(" -1.5e2\t", '.', &x) && x == -150);
    CHECK(ur_parse_number("+,25", ',', &x) && x == 0.25);
    CHECK(ur_parse_number("\xE2\x88\x92"
                          "3\xC2\xA0",
                          '.', &x) &&
          x == -3);
    static const char *const wrong[] = {"",    " ",     "1,5", "1 2", "0x10", "inf",
                                        "nan", "1e999", "1e",  "--1", "5%"};
    for (size_t i = 0; i < UR_COUNT(wrong); i++) {
        check_case("'%s'", wrong[i]);
        CHECK(!ur_parse_number(wrong[i], '.', &x));
    }
}

static void test_text(void) {
    CHECK(ur_same_word(" SMILES ", "smiles") && !ur_same_word("smile", "smiles"));
    CHECK(ur_edit_distance("kitten", "Sitting") == 3 && ur_edit_distance("", "ab") == 2);
    char buffer[8] = "ab";
    ur_append(buffer, sizeof buffer, "%d", 123456);
    ur_append(buffer, sizeof buffer, "more");
    CHECK(strcmp(buffer, "ab12...") == 0);
}

static size_t n_allocations;

static void *counting_allocate(size_t bytes) {
    n_allocations++;
    return bytes < (size_t)1 << 30 ? ur_host_allocator.allocate(bytes) : NULL;
}

static void test_arena_stops_allocating(void) {
    const ur_allocator counting = {counting_allocate, free};
    ur_arena arena = {.allocator = &counting};
    for (int step = 0; step < 3; step++) {
        size_t before = n_allocations;
        ur_arena_reset(&arena);
        char *previous = NULL;
        for (size_t size = 1; size < 9000000; size *= 5) {
            char *memory = ur_arena_alloc(&arena, size, 1);
            CHECK(memory && (uintptr_t)memory % UR_ALIGNMENT == 0);
            memset(memory, (int)(size % 101), size);
            CHECK(!previous || previous[size / 5 - 1] == (char)(size / 5 % 101));
            previous = memory;
        }
        CHECK((n_allocations > before) == (step == 0));
    }
    CHECK(!ur_arena_alloc(&arena, SIZE_MAX / 2, 4));
    ur_arena_free(&arena);
}

int main(void) {
    test_numbers();
    test_text();
    test_arena_stops_allocating();
    return 0;
}

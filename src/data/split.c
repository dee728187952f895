#include "data/split.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "base/sizes.h"

typedef struct drawn {
    uint64_t key;
    size_t row;
    ur_part part;
} drawn;

static int compare_drawn(const void *a, const void *b) {
    const drawn *x = a;
    const drawn *y = b;
    if (x->key != y->key) {
        return x->key < y->key ? -1 : 1;
    }
    return (x->row > y->row) - (x->row < y->row);
}

/* Deals whole groups of copies to the parts that have room. Returns the number of repeats. */
static size_t deal(drawn *order, size_t n, size_t room[UR_PARTS]) {
    size_t n_repeats = 0;
    for (size_t begin = 0, end = 0; begin < n; begin = end) {
        while (end < n && order[end].key == order[begin].key) {
            end++;
        }
        size_t copies = end - begin;
        ur_part part = copies <= room[UR_TEST] ? UR_TEST : UR_TRAIN;
        part = copies <= room[UR_VALID] ? UR_VALID : part;
        room[part] -= copies;
        n_repeats += copies - 1;
        for (size_t i = begin; i < end; i++) {
            order[i].part = part;
        }
    }
    return n_repeats;
}

urpe_status ur_split_create(const ur_dataset *data, uint64_t seed, ur_split *out, urpe_error *err) {
    ur_examples train = ur_dataset_part(data, UR_TRAIN);
    size_t total = train.count + data->parts[UR_VALID].count + data->parts[UR_TEST].count;
    *out = (ur_split){.items = ur_calloc(total, sizeof(const ur_example *))};
    drawn *order = ur_calloc(train.count, sizeof *order);
    if (!order || !out->items) {
        free(order);
        ur_split_free(out);
        return ur_fail_memory(err);
    }
    for (size_t i = 0; i < train.count; i++) {
        order[i] = (drawn){ur_random_key(seed, train.items[i]->identity), i, UR_TRAIN};
    }
    qsort(order, train.count, sizeof *order, compare_drawn);
    size_t room[UR_PARTS] = {
        [UR_TRAIN] = train.count,
        [UR_VALID] = data->parts[UR_VALID].count ? 0 : train.count / 10,
        [UR_TEST] = data->has_split ? 0 : train.count / 10,
    };
    out->n_repeats = deal(order, train.count, room);
    size_t used = 0;
    for (ur_part part = 0; part < UR_PARTS; part++) {
        size_t first = used;
        out->streams[part] = data->streams[part];
        for (size_t i = 0; part != UR_TRAIN && i < data->parts[part].count; i++) {
            out->items[used++] = data->parts[part].items[i];
        }
        for (size_t i = 0; i < train.count; i++) {
            if (order[i].part == part) {
                out->items[used++] = train.items[order[i].row];
            }
        }
        out->parts[part] = (ur_examples){out->items + first, used - first};
    }
    free(order);
    return URPE_OK;
}

void ur_split_free(ur_split *split) {
    free(split->items);
    *split = (ur_split){0};
}

size_t ur_part_size(const ur_split *split, ur_part part) {
    return split->parts[part].count + split->streams[part].count;
}

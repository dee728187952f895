/* Whichever allocation fails, a pass ends with URPE_ERR_MEMORY and no crash. */
#include "support/graphs.h"
#include "support/sequences.h"

static void *refuse(size_t bytes) {
    (void)bytes;
    return NULL;
}

/* With an arena that has `room` bytes left and can't grow. */
static bool pass_succeeds(ur_backend *be, const model_case *c, bool host, size_t room) {
    ur_tape tape;
    ur_tape_init(&tape, be);
    ur_tape_begin(&tape, true);
    ur_arena *arena = host ? &tape.host : &tape.device;
    CHECK(ur_arena_alloc(arena, 1, 1) && room < arena->blocks[0].size);
    arena->top.used = arena->blocks[0].size - room;
    const ur_allocator full = {refuse, arena->allocator->release};
    arena->allocator = &full;
    size_t length = ur_model_length(c->model);
    const float *weights = to_device(be, c->model->weights, length, sizeof(float));
    float *grad = to_device(be, c->model->weights, length, sizeof(float));
    const float *labels = to_device(be, test_alloc(64, sizeof(float)), 64, sizeof(float));
    ur_tensor *y = ur_model_forward(c->model, &tape, weights, grad, c->split.parts[UR_TRAIN], 0);
    ur_loss(&tape, y, labels, NULL, UR_LOSS_SOFTMAX, 1);
    ur_tape_backward(&tape);
    urpe_status status = ur_tape_finish(&tape, NULL);
    CHECK(status == URPE_OK || status == URPE_ERR_MEMORY);
    ur_tape_free(&tape);
    device_release(be);
    return status == URPE_OK;
}

#define TINY "layers=1 width=4 heads=2 dropout=0.1 "

void device_test(ur_backend *be) {
    model_case cases[] = {
        make_case(random_graphs(1, 3, 3, 1), "graph", TINY),
        make_case(position_sequences(1, 3, 3, 2, 1), "encoder", TINY "position=xl"),
        make_case(position_sequences(1, 3, 3, 2, 1), "encoder", TINY "position=deberta"),
        make_case(position_sequences(1, 3, 3, 2, 1), "encoder",
                  TINY "position=sinusoidal norm=none"),
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        for (int host = 0; host <= 1; host++) {
            size_t room = 0;
            for (; !pass_succeeds(be, &cases[i], host, room); room += 64) {
                check_case("model %zu, host %d, %zu bytes", i, host, room);
            }
            CHECK(room > 0);
        }
        free_case(&cases[i]);
    }
}

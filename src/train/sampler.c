#include "train/sampler.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

urpe_status ur_sampler_start(ur_sampler *sampler, const ur_runner *runner, urpe_error *err) {
    *sampler = (ur_sampler){.runner = runner};
    ur_tape_init(&sampler->tape, runner->backend);
    sampler->choices = ur_calloc((size_t)runner->model->schema.tokens.sizes[0], sizeof(ur_choice));
    return sampler->choices
               ? ur_lanes_start(&sampler->lane, runner, (ur_stream){0}, UR_FOR_GENERATING, err)
               : ur_fail_memory(err);
}

void ur_sampler_free(ur_sampler *sampler) {
    ur_lanes_free(&sampler->lane);
    ur_tape_free(&sampler->tape);
    free(sampler->choices);
}

urpe_status ur_sampler_read(ur_sampler *sampler, ur_stream tokens, urpe_error *err) {
    const ur_runner *runner = sampler->runner;
    ur_example *example = sampler->lane.examples;
    ur_tape *tape = &sampler->tape;
    for (size_t done = 0; done < tokens.count; done += example->n_tokens) {
        example->n_tokens = UR_MIN(sampler->lane.segment, tokens.count - done);
        example->categories = (int32_t *)tokens.tokens + done;
        ur_tape_begin(tape, false);
        sampler->next =
            ur_tape_fetch(tape, ur_model_forward(runner->model, tape, runner->weights, NULL,
                                                 (ur_examples){sampler->lane.items, 1}, 0));
        UR_TRY(ur_tape_finish(tape, err));
    }
    return URPE_OK;
}

static void sift_down(ur_choice *heap, size_t count, size_t at) {
    ur_choice moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].weight > heap[child].weight;
        if (heap[child].weight <= moving.weight) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* Moves the heaviest choices behind the others until they are `most` or weigh `enough`, and returns
 * how many are left before them. A heap, since sorting a vocabulary takes longer than the model. */
static size_t set_aside(ur_choice *choices, size_t count, size_t most, double enough,
                        double *mass) {
    for (size_t i = count / 2; i-- > 0;) {
        sift_down(choices, count, i);
    }
    *mass = 0;
    size_t left = count;
    do {
        ur_choice top = choices[0];
        choices[0] = choices[--left];
        sift_down(choices, left, 0);
        choices[left] = top;
        *mass += top.weight;
    } while (left > 0 && count - left < most && *mass < enough);
    return left;
}

int32_t ur_draw_token(const float *log_probabilities, size_t count, ur_sampling rule,
                      ur_random *random, ur_choice *choices) {
    size_t best = 0;
    float top = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (__builtin_expect(!(log_probabilities[i] <= top), 0)) {
            top = log_probabilities[best = i];
            if (isnan(top)) {
                return -1;
            }
        }
    }
    if (rule.temperature < 1e-6) {
        return (int32_t)best;
    }
    float inverse = (float)(1 / rule.temperature);
    double mass = 0;
    for (size_t i = 0; i < count; i++) {
        choices[i] = (ur_choice){expf((log_probabilities[i] - top) * inverse), (int32_t)i};
        mass += choices[i].weight;
    }
    size_t first = 0;
    if (rule.top_k > 0 && rule.top_k < count) {
        first = set_aside(choices, count, rule.top_k, INFINITY, &mass);
    }
    if (rule.top_p > 0 && rule.top_p < 1) {
        first += set_aside(choices + first, count - first, count, rule.top_p * mass, &mass);
    }
    double left = mass * ur_random_uniform(random);
    for (size_t i = first; i < count; i++) {
        if ((left -= choices[i].weight) < 0) {
            return choices[i].token;
        }
    }
    return (int32_t)best;
}

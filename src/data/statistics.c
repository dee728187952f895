#include "data/statistics.h"

#include <math.h>

size_t ur_input_statistics_size(const ur_schema *schema) {
    return ur_field_start(&schema->tokens, schema->tokens.count) + 2 * schema->n_reals;
}

static void measure_real(ur_input_statistics *statistics, size_t n_reals, size_t f,
                         ur_examples examples) {
    /* A rare feature is not blown up, and one that never varied is ignored: its weights are
     * untrained. */
    const double least_spread = 0.05;
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (size_t e = 0; e < examples.count; e++) {
        const ur_example *example = examples.items[e];
        for (size_t t = 0; t < example->n_tokens; t++) {
            double x = example->reals[t * n_reals + f];
            count++;
            sum += x;
            squares += x * x;
        }
    }
    double mean = count > 0 ? sum / count : 0;
    double spread = count > 0 ? sqrt(fmax(squares / count - mean * mean, 0)) : 0;
    statistics->mean[f] = (float)mean;
    statistics->scale[f] = spread > 1e-6 ? (float)(1 / fmax(spread, least_spread)) : 0.0F;
}

void ur_input_statistics_measure(ur_input_statistics *statistics, const ur_schema *schema,
                                 ur_examples examples) {
    for (size_t f = 0; f < schema->tokens.count; f++) {
        float *counts = statistics->counts + ur_field_start(&schema->tokens, f);
        for (size_t e = 0; e < examples.count; e++) {
            const ur_example *example = examples.items[e];
            for (size_t t = 0; t < example->n_tokens; t++) {
                counts[example->categories[t * schema->tokens.count + f]]++;
            }
        }
    }
    for (size_t f = 0; f < schema->n_reals; f++) {
        measure_real(statistics, schema->n_reals, f, examples);
    }
}

#include <math.h>

#include "reference/reference.h"
#include "support/check.h"

double ref_dropout(const ur_dropout *dropout, size_t row, size_t column) {
    if (dropout->rate == 0) {
        return 1;
    }
    return ur_dropout_factor(ur_dropout_seed(dropout, row), (uint32_t)column, dropout->rate);
}

void ref_finish(double *y, size_t rows, size_t cols, ur_activation activation,
                const ur_dropout *dropout, const double *residual) {
    for (size_t i = 0; i < rows * cols; i++) {
        double z = y[i];
        if (activation != UR_IDENTITY) {
            z = activation == UR_RELU ? fmax(z, 0) : z * (1 + erf(z / sqrt(2))) / 2;
        }
        y[i] = z * ref_dropout(dropout, i / cols, i % cols) + (residual ? residual[i] : 0);
    }
}

void ref_linear(double *y, const double *x, const double *weight, const double *bias, size_t rows,
                size_t in, size_t out) {
    for (size_t r = 0; r < rows; r++) {
        for (size_t o = 0; o < out; o++) {
            double sum = bias ? bias[o] : 0;
            for (size_t i = 0; i < in; i++) {
                sum += x[r * in + i] * weight[o * in + i];
            }
            y[r * out + o] = sum;
        }
    }
}

void ref_layer_norm(double *y, const double *x, const double *gain, const double *bias, size_t rows,
                    size_t cols) {
    for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
        double mean = 0;
        double variance = 0;
        for (size_t c = 0; c < cols; c++) {
            mean += x[c] / (double)cols;
        }
        for (size_t c = 0; c < cols; c++) {
            variance += (x[c] - mean) * (x[c] - mean) / (double)cols;
        }
        for (size_t c = 0; c < cols; c++) {
            y[c] = gain[c] * (x[c] - mean) / sqrt(variance + 1e-5) + bias[c];
        }
    }
}

double ref_row_loss(ur_loss_kind kind, const double *x, const float *labels, size_t cols) {
    double sum = 0;
    for (size_t c = 0; c < cols; c++) {
        if (kind == UR_LOSS_SOFTMAX) {
            sum += exp(x[c]);
        } else if (isnan(labels[c])) {
            continue;
        } else if (kind == UR_LOSS_LOGISTIC) {
            sum += log1p(exp(labels[c] == 1 ? -x[c] : x[c]));
        } else {
            sum += pow(fabs(x[c] - labels[c]), kind == UR_LOSS_SQUARED ? 2 : 1);
        }
    }
    if (kind == UR_LOSS_SOFTMAX) {
        return isnan(labels[0]) ? 0 : log(sum) - x[(size_t)labels[0]];
    }
    return sum;
}

/* c[m, n] = a[m, k] b[k, n] */
static double *multiply(const double *a, const double *b, size_t m, size_t k, size_t n) {
    double *c = test_alloc(m * n, sizeof *c);
    for (size_t i = 0; i < m; i++) {
        for (size_t p = 0; p < k; p++) {
            for (size_t j = 0; j < n; j++) {
                c[i * n + j] += a[i * k + p] * b[p * n + j];
            }
        }
    }
    return c;
}

void ref_newton_schulz(double *x, size_t rows, size_t cols) {
    double squares = 0;
    for (size_t i = 0; i < rows * cols; i++) {
        squares += x[i] * x[i];
    }
    for (size_t i = 0; i < rows * cols; i++) {
        x[i] /= sqrt(squares) + 1e-7;
    }
    double *gram = test_alloc(rows * rows, sizeof *gram);
    for (int step = 0; step < 5; step++) {
        ref_linear(gram, x, x, NULL, rows, cols, rows);
        const double *once = multiply(gram, x, rows, rows, cols);
        const double *twice = multiply(gram, once, rows, rows, cols);
        for (size_t i = 0; i < rows * cols; i++) {
            x[i] = 3.4445 * x[i] - 4.775 * once[i] + 2.0315 * twice[i];
        }
    }
}

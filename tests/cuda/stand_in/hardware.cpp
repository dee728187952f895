/* Float16 and the warp-wide matrix instructions, with the layouts that the PTX manual gives. */
#include "backend/cuda/hardware.cuh"

namespace ur_cuda {

/* Rounds to nearest, ties to even. */
static uint32_t to_half(float x) {
    uint32_t sign = std::signbit(x) ? 0x8000 : 0;
    float size = fabsf(x);
    if (!(size < 65520)) {
        return sign | (std::isnan(x) ? 0x7E00 : 0x7C00);
    }
    int exponent = UR_MAX(ilogbf(size), -14);
    return sign | uint32_t(((exponent + 14) << 10) + lrintf(ldexpf(size, 10 - exponent)));
}

static float from_half(uint32_t bits) {
    uint32_t exponent = bits >> 10 & 31;
    uint32_t fraction = bits & 1023;
    float size =
        exponent == 0
            ? float(fraction) * 0x1p-24F
            : __uint_as_float((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
    return bits & 0x8000 ? -size : size;
}

uint32_t to_halves(float first, float second) {
    return to_half(first) | to_half(second) << 16;
}

float2 from_halves(uint32_t word) {
    return {from_half(word & 0xFFFF), from_half(word >> 16)};
}

template <bool TRANSPOSED> void load_matrices(uint32_t (&out)[4], const uint4 *row) {
    struct Slot {
        uint32_t *out;
        const uint4 *row;
    } slot = {out, row};
    stand_in::meet(&slot, [](void *const *slots) {
        uint16_t x[4][8][8];
        for (int lane = 0; lane < WARP; lane++) {
            memcpy(x[lane / 8][lane % 8], static_cast<Slot *>(slots[lane])->row, sizeof(uint4));
        }
        for (int lane = 0; lane < WARP; lane++) {
            int g = lane / 4;
            int col = lane % 4 * 2;
            for (int m = 0; m < 4; m++) {
                auto at = [&](int c) -> uint32_t { return TRANSPOSED ? x[m][c][g] : x[m][g][c]; };
                static_cast<Slot *>(slots[lane])->out[m] = at(col) | at(col + 1) << 16;
            }
        }
    });
}

template void load_matrices<false>(uint32_t (&out)[4], const uint4 *row);
template void load_matrices<true>(uint32_t (&out)[4], const uint4 *row);

/* Tensor cores round their sums towards zero. */
static float truncated(double x) {
    float nearest = float(x);
    return fabsf(nearest) > fabs(x) ? __uint_as_float(__float_as_uint(nearest) - 1) : nearest;
}

void multiply_add(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
    struct Slot {
        float *c;
        const uint32_t *a;
        uint32_t b[2];
    } slot = {c, a, {b0, b1}};
    stand_in::meet(&slot, [](void *const *slots) {
        float2 left[16][8];
        float2 right[8][8];
        for (int lane = 0; lane < WARP; lane++) {
            const Slot &own = *static_cast<Slot *>(slots[lane]);
            for (int m = 0; m < 4; m++) {
                left[lane / 4 + m % 2 * 8][lane % 4 + m / 2 * 4] = from_halves(own.a[m]);
            }
            for (int m = 0; m < 2; m++) {
                right[lane / 4][lane % 4 + m * 4] = from_halves(own.b[m]);
            }
        }
        for (int lane = 0; lane < WARP; lane++) {
            for (int i = 0; i < 4; i++) {
                const float2 *x = left[lane / 4 + i / 2 * 8];
                const float2 *y = right[lane % 4 * 2 + i % 2];
                float &own = static_cast<Slot *>(slots[lane])->c[i];
                double sum = own;
                for (int k = 0; k < 8; k++) {
                    sum += double{x[k].x * y[k].x} + double{x[k].y * y[k].y};
                }
                own = truncated(sum);
            }
        }
    });
}

} // namespace ur_cuda

#include "wick_numbers.h"

uint8_t wick_type_bytes(int32_t type) {
    static const uint8_t bytes[] = {4, 1, 1, 2, 4, 8, 1};
    return (uint32_t)type < sizeof bytes ? bytes[type] : 0;
}

int32_t wick_get(const wick_source *source, const void *data, uint32_t index) {
    int32_t code;
    switch (source->type) {
    case WICK_INT8: code = (int32_t)((const int8_t *)data)[index]; break;
    case WICK_INT16: code = ((const int16_t *)data)[index]; break;
    case WICK_INT32: code = ((const int32_t *)data)[index]; break;
    case WICK_INT64:
        code = (int32_t)wick_clamp(((const int64_t *)data)[index], INT32_MIN, INT32_MAX);
        break;
    default: code = ((const uint8_t *)data)[index];
    }
    return (int32_t)((uint32_t)code - (uint32_t)source->zero_point);
}

void wick_put(const wick_sink *sink, void *data, uint32_t index, int64_t result) {
    result = sink->plain ? (int32_t)result : wick_sum(result, sink->zero_point);
    int32_t code = (int32_t)wick_clamp(result, sink->min, sink->max);
    switch (sink->type) {
    case WICK_INT16: ((int16_t *)data)[index] = (int16_t)code; break;
    case WICK_INT32: ((int32_t *)data)[index] = code; break;
    case WICK_INT64: ((int64_t *)data)[index] = code; break;
    default: ((uint8_t *)data)[index] = (uint8_t)code;
    }
}

int64_t wick_shift_round(int64_t x, int32_t shift) {
    shift &= 63;
    return shift ? wick_sum(x >> (shift - 1), 1) >> 1 : x;
}

int64_t wick_rescaled(int64_t x, const wick_rescale *rescale) {
    const int64_t limit = (int64_t)1 << 47;
    x = rescale->wide
            ? (int64_t)((uint64_t)wick_clamp(x, -limit, limit) * (uint32_t)rescale->multiplier)
            : (int64_t)(int32_t)x * rescale->multiplier;
    x = wick_shift_round(x, rescale->shift);
    return rescale->second_shift ? wick_shift_round(wick_sum(x, x >> 63), rescale->second_shift)
                                 : x;
}

int32_t wick_leading_zeros(uint32_t x) {
    int32_t zeros = 32;
    for (int32_t step = 16; step; step /= 2) {
        if (!(x >> step)) continue;
        x >>= step;
        zeros -= step;
    }
    return zeros - (int32_t)x;
}

int32_t wick_interpolate(const int16_t curve[WICK_CURVE_POINTS], int64_t code) {
    return wick_curve_at(curve, (int32_t)wick_clamp(code, INT16_MIN, INT16_MAX));
}

int32_t wick_reciprocal(uint32_t x) {
    int32_t half = (int32_t)((x | 1U << 31) >> 1);
    int32_t estimate = 1515870810 + wick_high_product(half, -1010580540);
    for (int step = 0; step < 3; step++)
        estimate += 4 * wick_high_product(estimate, (1 << 29) - wick_high_product(half, estimate));
    return estimate < 1 << 30 ? 2 * estimate : INT32_MAX;
}

int64_t wick_dot(const wick_source *source, const void *x, const int8_t *weights, int32_t count) {
    int32_t zero_point = (int16_t)source->zero_point;
    if (source->type == WICK_INT16) {
        int64_t wide_sum = 0;
        for (int32_t i = 0; i < count; i++)
            wide_sum += (int32_t)((((const int16_t *)x)[i] - zero_point) * weights[i]);
        return wide_sum;
    }
    uint32_t sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += (uint32_t)((((const int8_t *)x)[i] - zero_point) * weights[i]);
    return (int32_t)sum;
}

int32_t wick_divided_average(int64_t sum, int32_t count, const wick_source *input,
                             const wick_sink *output) {
    int32_t raw = (int32_t)wick_sum(sum, (int64_t)input->zero_point * count);
    uint32_t size =
        ((raw < 0 ? 0U - (uint32_t)raw : (uint32_t)raw) + (uint32_t)count / 2) / (uint32_t)count;
    return (int32_t)((raw < 0 ? 0U - size : size) - (uint32_t)output->zero_point);
}

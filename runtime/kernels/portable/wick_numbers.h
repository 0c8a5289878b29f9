/* Element types and fixed-point steps for the portable kernels. None of them can overflow or shift
 * too far, whatever a corrupt file puts in their arguments. */
#ifndef WICK_NUMBERS_H
#define WICK_NUMBERS_H

#include "../wick_common.h"

typedef struct {
    int32_t type, zero_point;
} wick_source;

/* A result gains the zero point and is then clamped; a plain number wraps to 32 bits first. */
typedef struct {
    int32_t type, zero_point, min, max;
    int32_t plain;
} wick_sink;

typedef struct {
    int32_t multiplier;
    uint8_t shift;        /* with ties upward */
    uint8_t second_shift; /* with ties away from zero */
    uint8_t wide;         /* or else the input wraps to 32 bits */
    uint8_t unused;
} wick_rescale;

uint8_t wick_type_bytes(int32_t type); /* 0 for an unknown type */

/* An integer element, less the zero point. */
int32_t wick_get(const wick_source *source, const void *data, uint32_t index);
void wick_put(const wick_sink *sink, void *data, uint32_t index, int64_t result);

static inline int64_t wick_clamp(int64_t x, int64_t min, int64_t max) {
    return x < min ? min : x > max ? max : x;
}

static inline int64_t wick_sum(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wick_shift_left(int64_t x, int32_t shift) {
    return (int64_t)((uint64_t)x << (shift & 63));
}

/* a * b / 2^31, with ties upward. */
static WICK_INLINE int32_t wick_high_product(int32_t a, int32_t b) {
    return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

int64_t wick_shift_round(int64_t x, int32_t shift);
int64_t wick_rescaled(int64_t x, const wick_rescale *rescale);
int32_t wick_leading_zeros(uint32_t x);
int32_t wick_interpolate(const int16_t curve[WICK_CURVE_POINTS],
                         int64_t code); /* clamps the code */

/* 2^31 / f for x = f * 2^31 with its top bit set, in TensorFlow Lite's steps. */
int32_t wick_reciprocal(uint32_t x);

/* The sum of (x[i] - zero_point) * weights[i], for int8 or int16 x. */
int64_t wick_dot(const wick_source *source, const void *x, const int8_t *weights, int32_t count);

/* The sum of raw codes over their count, with ties away from zero, less the sink's zero point. */
int32_t wick_divided_average(int64_t sum, int32_t count, const wick_source *input,
                             const wick_sink *output);

#endif

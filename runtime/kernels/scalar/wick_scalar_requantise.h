/* Brings 32-bit sums to codes with 32-bit multiplies, which are all that Armv6-M has. */
#ifndef WICK_SCALAR_REQUANTISE_H
#define WICK_SCALAR_REQUANTISE_H

#include "wick_scalar_layer.h"

/* For a sum held within low and high: code + floor(sum * (whole + fraction / 2^12) / 2^24).
 * The compiler uses it only after proving it equal to the layer's own rounding. */
enum { WICK_LINE_SHIFT = 36, WICK_LINE_FRACTION_BITS = 12 };
typedef struct {
    int32_t low, high;
    uint32_t whole;
    uint16_t fraction;
    int8_t code,
        low_code; /* the latter is the result at `low`, where a ReLU leaves half the sums */
} wick_line_record;

/* ((sum * 2^(2 + extra) * multiplier >> 32) + offset - (sum < 0 ? tie : 0)) >> shift, which can be
 * any rounding. The DSP kernels take only records whose last two bytes are 0. */
typedef struct {
    int32_t multiplier, offset;
    uint8_t shift, tie;
    int8_t extra, unused;
} wick_exact_record;

typedef struct {
    const int32_t *sums;
    int32_t count; /* at least 1 */
    const void *records;
    int32_t record_step; /* in bytes; 0 if one serves all */
    int8_t *out;
    int32_t out_step; /* in bytes */
    int32_t min, max;
} wick_sums;

typedef void wick_requantiser(const wick_sums *sums);
wick_requantiser wick_scalar_requantise_line, wick_scalar_requantise_exact;
wick_requantiser wick_scalar_requantise_int16; /* with exact records */

/* a * b >> 32, for b >= 0. */
static WICK_INLINE int32_t wick_multiply_high(int32_t a, int32_t b) {
#if WICK_HAS_THUMB && __ARM_ARCH_ISA_THUMB == 1
    uint32_t a_low = (uint16_t)a, b_low = (uint16_t)b, b_high = (uint32_t)b >> 16;
    int32_t a_high = a >> 16;
    int32_t middle = a_high * (int32_t)b_low + (int32_t)(a_low * b_low >> 16);
    uint32_t other = a_low * b_high + (uint16_t)middle;
    return a_high * (int32_t)b_high + (middle >> 16) + (int32_t)(other >> 16);
#else
    return (int32_t)((int64_t)a * b >> 32);
#endif
}

static WICK_INLINE int32_t wick_exact_apply(const wick_exact_record *record, int32_t sum) {
    int32_t scaled = (int32_t)((uint32_t)sum << ((2 + record->extra) & 31));
    uint32_t high = (uint32_t)wick_multiply_high(scaled, record->multiplier);
    high += (uint32_t)record->offset - (record->tie & (uint32_t)(sum >> 31));
    return (int32_t)high >> (record->shift & 31);
}

/* A code of one or two bytes. */
static WICK_INLINE int32_t wick_load(const void *at, int32_t bytes) {
    return bytes == 1 ? *(const int8_t *)at : *(const int16_t *)at;
}

static WICK_INLINE void wick_store(void *at, int32_t bytes, int32_t code) {
    if (bytes == 1)
        *(int8_t *)at = (int8_t)code;
    else
        *(int16_t *)at = (int16_t)code;
}

#endif

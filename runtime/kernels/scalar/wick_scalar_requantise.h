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

static WICK_INLINE int32_t wick_exact_apply(const wick_exact_record *record, int32_t sum) {
    int32_t scaled = (int32_t)((uint32_t)sum << ((2 + record->extra) & 31));
    uint32_t high = (uint32_t)wick_multiply_high(scaled, record->multiplier);
    high += (uint32_t)record->offset - (record->tie & (uint32_t)(sum >> 31));
    return (int32_t)high >> (record->shift & 31);
}

#endif

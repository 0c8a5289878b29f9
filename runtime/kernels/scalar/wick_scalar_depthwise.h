/* Depthwise convolution of any size, stride, dilation and multiplier, on any core.
 *
 * A channel's constants are its requantisation record, its bias, and its weights as bytes, padded
 * to a word. The scratch holds one channel's plane, in words, and then its sums. */
#ifndef WICK_SCALAR_DEPTHWISE_H
#define WICK_SCALAR_DEPTHWISE_H

#include "wick_scalar_requantise.h"
#include "wick_scalar_strips.h"

WICK_DECLARE_KERNEL(scalar_depthwise_line);
WICK_DECLARE_KERNEL(scalar_depthwise_exact);
WICK_DECLARE_KERNEL(scalar_depthwise_int16); /* in and out, with exact records */

/* Copies one channel of the strip's input to `plane`, which is where the first element belongs. */
void wick_scalar_spread(const wick_strip *strip, const int8_t *in, int32_t *plane);
void wick_scalar_spread_int16(const wick_strip *strip, const int8_t *in, int32_t *plane);

/* Writes WICK_STRIP_WIDTH sums for each row, with one row's end against the next one's start:
 * the rows are strip->across.outputs apart. `filter` points at the bias. */
void wick_scalar_filter(const wick_strip *strip, const int32_t *filter, int32_t *sums);

#endif

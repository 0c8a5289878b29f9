/* Convolution with the DSP extension: two pixels and four channels at a time.
 *
 * The windows of a batch of pixels are widened to 16 bits in the scratch, with the words of two
 * pixels alternating. Each row of a part of a window is padded to an even length, and each whole
 * word of bytes (a, b, c, d) becomes the pairs (a, c) and (b, d). A step multiplies one pair.
 *
 * The constants of four channels are four starting sums, two words of weights for each step, and
 * four requantisation records. A halfword holds the weights of two channels as even + 256 * odd.
 * Multiplying by it whole, and by its low byte, gives both sums with one unpacking in place of two.
 * The `split` variant has plain bytes, for sums that need over 24 bits and for weights of -128.
 * The last four channels overlap the four before if the count is not a multiple of 4. */
#ifndef WICK_DSP_CONV_H
#define WICK_DSP_CONV_H

#include "../scalar/wick_scalar_requantise.h"

/* (sum * multiplier >> 32) + offset has this many bits below the code, or 8 more for odd channels.
 */
enum { WICK_DSP_CONV_FRACTION_BITS = 4 };
typedef struct {
    int32_t multiplier, offset;
} wick_dsp_line_record;

WICK_DECLARE_KERNEL(dsp_conv_line);
WICK_DECLARE_KERNEL(dsp_conv_exact);
WICK_DECLARE_KERNEL(dsp_conv_split);

/* For int8 or int16 in and out, and any factor, with split weights. 16-bit inputs keep their order.
 */
WICK_DECLARE_KERNEL(dsp_conv_general);

/* A window is widened as `parts` columns, one after another. It is one unless its rows have gaps;
 * then each column of taps is a part. */
typedef struct {
    int32_t parts, row_elements; /* the latter of one part */
    int32_t steps;               /* at least 2 */
} wick_dsp_layout;
wick_dsp_layout wick_dsp_conv_layout(const wick_layer *layer);

/* Widens the windows of pixels that lie `pixel_step` apart. */
typedef struct {
    int32_t pixel_step, row_step;
    int32_t rows, row_bytes;
    int32_t pair_bytes; /* of two pixels in the scratch */
} wick_dsp_windows;
typedef void wick_dsp_widener(const wick_dsp_windows *windows, const int8_t *in, uint32_t *to,
                              int32_t count);
wick_dsp_widener wick_dsp_widen, wick_dsp_interleave; /* for int8 and for int16 */

typedef struct {
    const void *constants;
    const uint32_t *patches;
    int32_t steps, channels; /* at least 2 and 4 */
    int32_t out_step;
    int16_t min, max; /* only the general multiplier reads these three */
    int32_t out_bytes;
} wick_dsp_product;
typedef void wick_dsp_multiplier(const wick_dsp_product *product, int8_t *out, int32_t pixels);
wick_dsp_multiplier wick_dsp_multiply_line, wick_dsp_multiply_exact, wick_dsp_multiply_split;
wick_dsp_multiplier wick_dsp_multiply_general;

#endif

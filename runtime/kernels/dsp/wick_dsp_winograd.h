/* A 3x3 convolution of stride 1 with half the multiplies: Winograd's F(4, 3) along each row.
 *
 * Four outputs of three taps are six products, of the inputs' and the taps' polynomials at 0, 1,
 * -1, 2, -2 and infinity. In integers this is exact: the one division, by 3, leaves no remainder,
 * so multiplying by the inverse of 3 modulo 2^32 does it.
 *
 * The weights stay bytes in flash. For each batch of blocks, of 4x4 outputs, the kernel transforms
 * the inputs into the scratch, and then the weights of two channels at a time.
 *
 * The constants of two channels are, for each four input channels, each row of taps and each
 * channel, a word for each tap; then each channel's bias times 4 and its exact record.
 * The last two channels overlap the two before if the count is odd. */
#ifndef WICK_DSP_WINOGRAD_H
#define WICK_DSP_WINOGRAD_H

#include "../scalar/wick_scalar_requantise.h"

/* The side of a block, and the bytes for each four input channels: of a block's inputs as
 * [pair of channels][point][row], and of the weights as [pair of channels][point][row][channel]. */
enum { WICK_WINOGRAD_SIDE = 4, WICK_WINOGRAD_WORD_BYTES = 288 };

WICK_DECLARE_KERNEL(dsp_winograd);

void wick_dsp_winograd_inputs(const int8_t *const pixels[6], uint32_t *row, int32_t words);
/* Returns the end of the weights. */
const void *wick_dsp_winograd_weights(const void *weights, void *filters, int32_t words);

/* Two channels of a block. */
typedef struct {
    const void *filters, *records;
    int32_t *sums;
    int32_t words, pixel_step, row_step;
    int32_t columns;
} wick_dsp_winograd_group;
void wick_dsp_winograd_block(const wick_dsp_winograd_group *group, const uint32_t *inputs,
                             int8_t *out, int32_t rows);

#endif

/* Convolution and linear layers on any core: one pixel and eight channels at a time.
 *
 * The constants are the requantisation records, then for each eight channels eight starting sums
 * and, for each element of the window, two words of four weights. A word is never unpacked: the
 * kernel multiplies by it shifted right by 0, 8, 16 and 24 bits, and the differences between those
 * four sums are the channels' own. The three low weights of a word are stored plus 128. */
#ifndef WICK_SCALAR_CONV_H
#define WICK_SCALAR_CONV_H

#include "wick_scalar_requantise.h"

enum { WICK_SCALAR_TILE = 8 };

WICK_DECLARE_KERNEL(scalar_conv_line);
WICK_DECLARE_KERNEL(scalar_conv_exact);
WICK_DECLARE_KERNEL(scalar_conv_general); /* int8 or int16, in and out, with exact records */

typedef struct {
    const void *patch;
    const uint32_t *weights; /* moves on to the next tile's */
    int32_t depth;
    uint32_t excess; /* 128 times the sum of what the weights are multiplied by */
    int32_t sums[WICK_SCALAR_TILE];
} wick_scalar_tile;

void wick_scalar_multiply(wick_scalar_tile *tile);
void wick_scalar_multiply_int16(wick_scalar_tile *tile);

/* Multiplies by each element plus 128. After a ReLU about half are then 0, and cost little. */
void wick_scalar_multiply_skipping(wick_scalar_tile *tile);

#endif

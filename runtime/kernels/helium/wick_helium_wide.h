/* Sums of int16 products that need more than 32 bits. They are long, so scalar code rescales them.
 */
#ifndef WICK_HELIUM_WIDE_H
#define WICK_HELIUM_WIDE_H

#include "../portable/wick_blocks.h"
#include "wick_helium_conv.h"
#include "wick_helium_linear.h"

/* As wick_helium_conv_i16 with an ANY form, but the biases are 0, and the finisher's place holds
 * each channel's wick_helium_wide_channel. */
typedef struct {
    uint32_t bias_low;
    int32_t bias_high;
    int16_t multiplier, shift;
} wick_helium_wide_channel;
WICK_DECLARE_KERNEL(helium_conv_wide);

typedef struct {
    wick_matmul shape;
    int16_t multiplier, shift, zero_point;
    uint8_t out_bytes;
    uint8_t unused;
} wick_helium_matmul_wide_params;
WICK_DECLARE_KERNEL(helium_matmul_wide);

/* The constants are, for each four channels, their weights as [depth / 8][4][8], and then their
 * wick_helium_wide_channel. The chunk is unused. */
WICK_DECLARE_KERNEL(helium_linear_wide);

#if WICK_HAS_THUMB

void wick_helium_four_dots(int64_t *sums, const void *x, const void *weights, uint32_t vectors);

/* One column of a product's results. The steps are in bytes. */
typedef struct {
    void *output;
    const int16_t *rows, *column;
    int32_t count, depth, multiplier, shift, zero_point, out_step, row_step;
} wick_helium_column;
void wick_helium_column_dots_i8(const wick_helium_column *column);
void wick_helium_column_dots_i16(const wick_helium_column *column);

/* A finisher that leaves the sums, and notes in the tile where its weights ended. */
extern const char wick_helium_pause[];

#endif
#endif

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

/* Two columns of a product's results, which may be the same one. The steps are in bytes. The
 * routines use up `rows`, `count` and `output`. */
typedef struct {
    const int16_t *rows;
    int32_t count, row_step;
    const int16_t *columns[2];
    int32_t depth, multiplier, shift, zero_point;
    void *output;
    int32_t out_step, second_offset; /* the latter from the first column's result */
} wick_helium_columns;
void wick_helium_column_dots_i8(wick_helium_columns *columns);
void wick_helium_column_dots_i16(wick_helium_columns *columns);

/* A finisher that leaves the sums, and notes in the tile where its weights ended. */
extern const char wick_helium_pause[];

#endif
#endif

/* Products of two int8 matrices. Eight columns at a time are packed in scratch as a convolution's
 * weights, and a tile of rows streams past them. */
#ifndef WICK_HELIUM_MATMUL_H
#define WICK_HELIUM_MATMUL_H

#include "wick_helium_conv.h"
#include "wick_helium_reduce.h"

typedef struct {
    wick_matmul shape;
    wick_helium_rescale rescale;
    int8_t zero_point[2];
    uint8_t tile_rows;
    uint8_t unused;
} wick_helium_matmul_params;

/* The constants are one group's for the finisher. */
WICK_DECLARE_KERNEL(helium_matmul);

#if WICK_HAS_THUMB

/* Sets sums[row][column] to columns[column] + factor * rows[row], for eight columns. */
void wick_helium_begin_products(void *sums, const int32_t *columns, const int32_t *rows,
                                int32_t factor, int32_t count);

#endif
#endif

/* A product of int8 matrices, as a scalar convolution whose weights are packed when it runs.
 * The scratch holds one tile: eight columns of the right matrix. */
#ifndef WICK_SCALAR_MATMUL_H
#define WICK_SCALAR_MATMUL_H

#include "../portable/wick_blocks.h"
#include "wick_scalar_conv.h"

typedef struct {
    wick_matmul shape;
    wick_exact_record result;
    int8_t zero_points[2];
    uint8_t out_bytes;
    uint8_t unused;
} wick_scalar_matmul_params;

WICK_DECLARE_KERNEL(scalar_matmul);

#endif

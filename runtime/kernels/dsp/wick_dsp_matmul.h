/* A product of int8 matrices, as a 1x1 convolution whose weights are packed when it runs.
 *
 * The scratch holds the right matrix as the constants of dsp_conv_split, then a few rows of the
 * left. The right's zero point is one more step: the row's negated sum, times that zero point. */
#ifndef WICK_DSP_MATMUL_H
#define WICK_DSP_MATMUL_H

#include "../portable/wick_blocks.h"
#include "wick_dsp_conv.h"

/* The depth at which a row's sum still fits the two halves of a step. */
enum { WICK_DSP_MATMUL_DEPTH = 511, WICK_DSP_MATMUL_ROWS = 4 };

typedef struct {
    wick_matmul shape;
    wick_exact_record result;
    int8_t zero_points[2];
    uint8_t unused[2];
} wick_dsp_matmul_params;

WICK_DECLARE_KERNEL(dsp_matmul);

#endif

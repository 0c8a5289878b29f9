/* Float convolution, pooling, resizing, reductions and matrix products. */
#ifndef WICK_FLOAT_SUMS_H
#define WICK_FLOAT_SUMS_H

#include "wick_float_pointwise.h"
#include "wick_portable_resize.h"
#include "wick_portable_sums.h"

/* The constants of a convolution are the bias, then [out][height][width][depth] weights. */
typedef struct {
    wick_window window;
    int32_t depth; /* the input channels that a filter reads, all or 1; for a pool, 1 averages */
    float min, max;
} wick_float_window_params;

/* `kind` is a WICK_REDUCE_ constant, and `lines` is 1. */
typedef struct {
    wick_reduction shape;
    int32_t kind;
    float min, max;
} wick_float_reduce_params;

/* wick_float_matmul takes a wick_matmul, and wick_float_resize wick_portable_resize_params. */
WICK_DECLARE_KERNEL(float_conv);
WICK_DECLARE_KERNEL(float_pool);
WICK_DECLARE_KERNEL(float_reduce);
WICK_DECLARE_KERNEL(float_matmul);
WICK_DECLARE_KERNEL(float_resize);

#endif

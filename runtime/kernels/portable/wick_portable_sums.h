/* Integer reductions and matrix products, in plain C. */
#ifndef WICK_PORTABLE_SUMS_H
#define WICK_PORTABLE_SUMS_H

#include "wick_blocks.h"
#include "wick_numbers.h"

enum {
    WICK_REDUCE_SUM,     /* then rescaled */
    WICK_REDUCE_DIVIDED, /* see wick_divided_average() */
    WICK_REDUCE_PLAIN_MEAN,
    WICK_REDUCE_MAX,
    WICK_REDUCE_MIN,
    WICK_REDUCE_ARGMAX
};

typedef struct {
    wick_reduction shape;
    wick_source input;
    wick_sink output;
    int32_t kind;
    wick_rescale rescale;
} wick_portable_reduce_params;

typedef struct {
    wick_matmul shape;
    wick_source input[2];
    wick_sink output;
    wick_rescale rescale;
} wick_portable_matmul_params;

WICK_DECLARE_KERNEL(portable_reduce);
WICK_DECLARE_KERNEL(portable_matmul);

#endif

/* Integer pointwise operators of any type and strides, in plain C. */
#ifndef WICK_PORTABLE_POINTWISE_H
#define WICK_PORTABLE_POINTWISE_H

#include "wick_loops.h"
#include "wick_numbers.h"

/* a, b and c are the operands less their zero points, and R0 to R2 the rescales. */
enum {
    WICK_WEIGHTED_SUM, /* (a * weights[0] + b * weights[1]) / 2^shift */
    WICK_RESCALED_SUM, /* R2(R0(a << shift) + weights[1] * R1(b << shift)) */
    WICK_PRODUCT,      /* R0(a * b) */
    WICK_QUOTIENT,     /* R0((a << shift) / b) */
    WICK_LITE_QUOTIENT,
    WICK_PRELU, /* R0(a), or R1(a * b) if a is negative */
    WICK_MINIMUM,
    WICK_MAXIMUM,
    WICK_COMPARISON, /* weights[0] has a bit for each of a < b, a == b and a > b */
    WICK_CHOICE,     /* b if a, else c */
    WICK_RESCALE,    /* R0(a) */
    WICK_NONZERO,
    WICK_LOOKUP,       /* the constants are 256 results */
    WICK_INTERPOLATION /* the constants are a curve */
};

typedef struct {
    wick_loops loops;
    wick_source input[WICK_MAX_INPUTS];
    wick_sink output;
    int32_t input_count, operation;
    int32_t weights[2], shift;
    wick_rescale rescales[3];
} wick_portable_pointwise_params;

bool wick_operands_describe(const wick_loops *loops, const wick_source *inputs, int32_t input_count,
                            const wick_sink *output, wick_footprint *footprint);

WICK_DECLARE_KERNEL(portable_pointwise);

#endif

/* Pointwise operators on float, and conversions to and from it. */
#ifndef WICK_FLOAT_POINTWISE_H
#define WICK_FLOAT_POINTWISE_H

#include "wick_portable_pointwise.h"

enum {
    WICK_FLOAT_IDENTITY,
    WICK_FLOAT_ADD,
    WICK_FLOAT_SUB,
    WICK_FLOAT_MUL,
    WICK_FLOAT_DIV,
    WICK_FLOAT_PRELU,
    WICK_FLOAT_MINIMUM,
    WICK_FLOAT_MAXIMUM,
    WICK_FLOAT_EQUAL,
    WICK_FLOAT_NOT_EQUAL,
    WICK_FLOAT_LESS,
    WICK_FLOAT_LESS_EQUAL,
    WICK_FLOAT_CHOICE
};

/* An integer operand is multiplied by `input_scale`. An integer result is divided by `output_scale`
 * with ties away from zero if `divides`, multiplied by it with ties to even if not, and with a
 * scale of 0 rounded toward zero. */
typedef struct {
    wick_loops loops;
    wick_source input[WICK_MAX_INPUTS];
    wick_sink output;
    int32_t input_count, operation, divides;
    float input_scale, output_scale, min, max, alpha;
} wick_float_pointwise_params;

/* For kernels that share these params and bring their own operation. */
typedef float wick_float_operation(const wick_float_pointwise_params *params,
                                   const float *operands);
void wick_float_span(const wick_call *call, const wick_span *span, wick_float_operation *operation);

/* NaN passes through. */
static inline float wick_float_clamp(float x, float min, float max) {
    return x < min ? min : x > max ? max : x;
}

WICK_DECLARE_KERNEL(float_pointwise);

#endif

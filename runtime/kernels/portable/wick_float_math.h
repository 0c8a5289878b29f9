/* Float operators that need the C library's mathematics: link with -lm. */
#ifndef WICK_FLOAT_MATH_H
#define WICK_FLOAT_MATH_H

#include "wick_blocks.h"
#include "wick_float_pointwise.h"

/* The `operation` of wick_float_function, which takes wick_float_pointwise_params. */
enum {
    WICK_FN_ABS,
    WICK_FN_CEIL,
    WICK_FN_COS,
    WICK_FN_ELU,
    WICK_FN_ERF,
    WICK_FN_EXP,
    WICK_FN_FLOOR,
    WICK_FN_GELU,
    WICK_FN_GELU_TANH,
    WICK_FN_HARDSIGMOID,
    WICK_FN_HARDSWISH,
    WICK_FN_LEAKY_RELU,
    WICK_FN_LOG,
    WICK_FN_MISH,
    WICK_FN_NEG,
    WICK_FN_POW,
    WICK_FN_RECIPROCAL,
    WICK_FN_ROUND,
    WICK_FN_RSQRT,
    WICK_FN_SIGMOID,
    WICK_FN_SIGN,
    WICK_FN_SILU,
    WICK_FN_SIN,
    WICK_FN_SOFTPLUS,
    WICK_FN_SQRT,
    WICK_FN_TANH
};

/* A norm's constants are its weights, then its bias. */
enum { WICK_FLOAT_SOFTMAX, WICK_FLOAT_LAYER_NORM, WICK_FLOAT_RMS_NORM };
typedef struct {
    wick_vectors shape;
    int32_t kind;
    float alpha; /* softmax's factor, or a norm's epsilon */
} wick_float_normalise_params;

/* The constants are the bias, then the weights. */
typedef struct {
    wick_recurrence shape;
    float cell_limit;
} wick_float_recurrent_params;

WICK_DECLARE_KERNEL(float_function);
WICK_DECLARE_KERNEL(float_normalise);
WICK_DECLARE_KERNEL(float_recurrent);

#endif

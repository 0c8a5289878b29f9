/* Integer softmax and norms, in plain C. docs/arithmetic.md has their steps. */
#ifndef WICK_PORTABLE_ROWS_H
#define WICK_PORTABLE_ROWS_H

#include "wick_blocks.h"
#include "wick_numbers.h"

/* The constants are 256 exps of 31 bits if `lite`. Otherwise they are the reciprocal's curve, then
 * the exp's curve for int16, or 256 exps for int8, all of 16 bits. */
typedef struct {
    wick_vectors shape;
    wick_source input;
    wick_sink output;
    wick_rescale input_rescale, result_rescale;
    int32_t shift, lite;
} wick_portable_softmax_params;

/* The constants are the gains, the offsets, and the curve of the inverse square root. */
typedef struct {
    wick_vectors shape;
    wick_source input;
    wick_sink output;
    wick_rescale mean, square;
    int32_t left_shift, square_shift, epsilon, shift;
} wick_portable_norm_params;

/* What a row's sums give for the pass that writes it. */
typedef struct {
    int32_t reciprocal, shift;
} wick_softmax_scale;
wick_softmax_scale wick_softmax_scale_of(const wick_call *call, int64_t sum_of_exps);

typedef struct {
    int32_t mean, gain;
} wick_norm_scale;
wick_norm_scale wick_norm_scale_of(const wick_call *call, int64_t sum, int64_t squares);

WICK_DECLARE_KERNEL(portable_softmax);
WICK_DECLARE_KERNEL(portable_norm);

#endif

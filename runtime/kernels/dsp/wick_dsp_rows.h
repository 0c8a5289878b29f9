/* Softmax and the norms: the portable kernels' params, constants and steps for each row, with the
 * loops over elements in assembly. They saturate to the output's type, and clamp no further. */
#ifndef WICK_DSP_ROWS_H
#define WICK_DSP_ROWS_H

#include "../portable/wick_portable_rows.h"
#include "../wick_common.h"

WICK_DECLARE_KERNEL(dsp_softmax); /* from int8, with 16-bit exps */
WICK_DECLARE_KERNEL(dsp_norm);

/* A result is ((x >> shift) + bias) >> 1, which rounds and adds the zero point. */
typedef struct {
    const void *in;
    void *out;
    uint32_t count;
    int32_t shift, bias;
    int32_t factor;     /* the reciprocal, or twice the norm's gain */
    const void *table;  /* the exp of a code of 0, or the gains and offsets */
    int32_t left_shift; /* this and the last are for a norm */
    uint32_t centre;
} wick_dsp_row;

/* The names end in the bytes of an input, and of an output. */
typedef void wick_dsp_row_writer(const wick_dsp_row *row);
wick_dsp_row_writer wick_dsp_softmax_11, wick_dsp_softmax_12;
wick_dsp_row_writer wick_dsp_norm_11, wick_dsp_norm_12, wick_dsp_norm_21, wick_dsp_norm_22;

int32_t wick_dsp_greatest(const int8_t *in, uint32_t count);
uint32_t wick_dsp_sum_exps(const wick_dsp_row *row);

/* Returns the sum of the squares of the codes less the zero point, and sets their sum. */
typedef int64_t wick_dsp_moments(const wick_dsp_row *row, int32_t zero_point, int32_t *sum);
wick_dsp_moments wick_dsp_moments_1, wick_dsp_moments_2;

#endif

/* The portable LSTM and GRU, with the DSP extension for the products of the state. */
#ifndef WICK_DSP_RECURRENT_H
#define WICK_DSP_RECURRENT_H

#include "../portable/wick_portable_recurrent.h"
#include "../wick_common.h"

WICK_DECLARE_KERNEL(dsp_recurrent);

/* The sums of products over `words` times four elements, at least one word. */
int32_t wick_dsp_dot_bytes(const int8_t *x, const int8_t *weights, int32_t words,
                           int32_t zero_point);
int64_t wick_dsp_dot_halves(const int16_t *x, const int8_t *weights, int32_t words);

#endif

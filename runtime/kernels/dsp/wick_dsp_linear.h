/* A linear layer on one vector at a time, eight channels at a time, straight from the input.
 *
 * The constants are the wick_exact_records, then for each eight channels eight starting sums and,
 * for each four inputs (a, b, c, d), four words of weights for (a, c) and four for (b, d).
 * The words are as in wick_dsp_conv.h. */
#ifndef WICK_DSP_LINEAR_H
#define WICK_DSP_LINEAR_H

#include "../scalar/wick_scalar_requantise.h"

WICK_DECLARE_KERNEL(dsp_linear);
WICK_DECLARE_KERNEL(dsp_linear_split);
WICK_DECLARE_KERNEL(dsp_linear_to_int16); /* with any records, one for each channel */

/* For the output of a ReLU: lists the inputs above -128 in the scratch, and reads only their
 * weights. Those go by input, with a halfword for each two channels. */
enum { WICK_DSP_SKIPPING_DEPTH = 256 };
WICK_DECLARE_KERNEL(dsp_linear_skipping);

/* An entry is the input plus 128, and above it the input's index. Zeros end the list. */
void wick_dsp_list_inputs(const int8_t *in, int32_t count, uint16_t *list);

typedef struct {
    const void *in; /* or its list */
    int8_t *out;
    const void *records, *weights;
    int32_t depth, channels, record_step;
} wick_dsp_vector;
typedef void wick_dsp_transformer(const wick_dsp_vector *vector);
wick_dsp_transformer wick_dsp_transform, wick_dsp_transform_split, wick_dsp_transform_skipping,
    wick_dsp_transform_to_int16;

#endif

/* Add, sub and mul on runs of adjacent int8 codes, four at a time. */
#ifndef WICK_DSP_POINTWISE_H
#define WICK_DSP_POINTWISE_H

#include "../scalar/wick_scalar_pointwise.h"

/* ((a * weights[0] >> DROP) + (b * weights[1] >> DROP) + offset) >> SHIFT */
enum { WICK_DSP_ADD_DROP = 8, WICK_DSP_ADD_SHIFT = 21 };
WICK_DECLARE_KERNEL(dsp_add);

/* As scalar_mul. */
WICK_DECLARE_KERNEL(dsp_mul);

void wick_dsp_add_span(const wick_span *span, const int32_t *weights_and_offset);
void wick_dsp_mul_span(const wick_span *span, const wick_exact_record *record,
                       const int8_t *zero_points);

#endif

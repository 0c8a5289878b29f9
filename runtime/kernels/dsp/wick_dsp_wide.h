/* Products of two int16 matrices with no zero points, in 64-bit sums. The params are the portable
 * kernel's, with a wide rescale. The scratch holds one column. */
#ifndef WICK_DSP_WIDE_H
#define WICK_DSP_WIDE_H

#include "../portable/wick_portable_sums.h"

enum {
    WICK_DSP_WIDE_DEPTH = 1 << 16
}; /* that keeps a sum within the 48 bits that a rescale takes */
WICK_DECLARE_KERNEL(dsp_matmul_wide);

/* The sum of `count` products. The vectors need only the alignment of an element. */
int64_t wick_dsp_dot_int16(const int16_t *a, const int16_t *b, uint32_t count);

#endif

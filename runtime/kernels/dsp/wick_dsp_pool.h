/* The kernels of wick_scalar_pool.h, eight channels at a time. */
#ifndef WICK_DSP_POOL_H
#define WICK_DSP_POOL_H

#include "../scalar/wick_scalar_pool.h"

WICK_DECLARE_KERNEL(dsp_average_pool);
WICK_DECLARE_KERNEL(dsp_max_pool);
WICK_DECLARE_KERNEL(dsp_sum);
WICK_DECLARE_KERNEL(dsp_max);

wick_adder wick_dsp_add_area;
wick_maximiser wick_dsp_maximise_area;

#endif

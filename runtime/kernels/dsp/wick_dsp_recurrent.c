#include "wick_dsp_recurrent.h"

#include "wick_dsp_conv.h"
#include "wick_dsp_linear.h"

#if WICK_HAS_DSP
WICK_DEFINE_RUN(dsp_recurrent, wick_gates_run, wick_dsp_linear_to_int16)
WICK_DEFINE_RUN(dsp_recurrent_general, wick_gates_run, wick_dsp_conv_general)
#endif

WICK_DEFINE_DESCRIBE(dsp_recurrent, wick_gates_describe, wick_dsp_linear_to_int16_describe)
WICK_DEFINE_DESCRIBE(dsp_recurrent_general, wick_gates_describe, wick_dsp_conv_general_describe)

// The compile side of the DSP kernels.
#pragma once

#include "backends/cortex_m/scalar/scalar.h"

#define DSP(name, file) KERNEL(name, "dsp/wick_dsp_" #file ".c")

// Further settings of a convolution, with exact records and plain bytes of weights.
enum { SPLIT_WEIGHTS = LINE_RECORDS + 1, GENERAL };
enum { SKIPPING = -1, TO_INT16 = -2 }; // of a linear layer
Proposer propose_dsp_conv, propose_dsp_linear, propose_dsp_add, propose_dsp_mul, propose_dsp_matmul,
    propose_dsp_matmul_wide, propose_dsp_softmax, propose_dsp_norm, propose_dsp_recurrent;

#define DEPTHWISE_SETTING(size, stride, line) ((size)*4 + ((stride)-1) * 2 + (line))
Proposer propose_dsp_depthwise;

// Its setting is the most blocks in a batch: more take more scratch, and transform the weights less
// often.
Proposer propose_dsp_winograd;

// For one pixel, where a kernel leaves its clamp to a further pass.
double clamp_cycles(const wick_layer *layer);

/* LSTM and GRU, with the DSP extension for the products of the state. */
#ifndef WICK_DSP_RECURRENT_H
#define WICK_DSP_RECURRENT_H

#include "../portable/wick_gates.h"

WICK_DECLARE_KERNEL(dsp_recurrent);         /* with dsp_linear_to_int16 */
WICK_DECLARE_KERNEL(dsp_recurrent_general); /* with dsp_conv_general */

#endif

/* LSTM and GRU, with scalar_conv_general for the products of the state. */
#ifndef WICK_SCALAR_RECURRENT_H
#define WICK_SCALAR_RECURRENT_H

#include "../portable/wick_gates.h"

WICK_DECLARE_KERNEL(scalar_recurrent);

#endif

/* LSTM and GRU, with portable_conv for the products of the state. */
#ifndef WICK_PORTABLE_RECURRENT_H
#define WICK_PORTABLE_RECURRENT_H

#include "wick_gates.h"

WICK_DECLARE_KERNEL(portable_recurrent);

#endif

/* LSTM and GRU. Each step is a linear layer on the state, and then the gates, four units at a time.
 * docs/arithmetic.md has their arithmetic. */
#ifndef WICK_HELIUM_RECURRENT_H
#define WICK_HELIUM_RECURRENT_H

#include "../portable/wick_blocks.h"
#include "wick_helium_linear.h"

/* The constants are the curves, then the linear layer's. */
typedef struct {
    /* Each is a left shift, a multiplier and a shift, as in an ANY form. */
    int32_t input[3], keep[3], add[3], cell[3], hidden[3];
    int32_t cell_limit, zero_point;
    wick_recurrence shape;
    wick_helium_linear_params shares; /* with int16 results */
    uint8_t h_bytes, lite;
    uint8_t unused[2];
} wick_helium_recurrent_params;

WICK_DECLARE_KERNEL(helium_recurrent);

#if WICK_HAS_THUMB

typedef struct {
    wick_cell cell;
    const int16_t *shares;
    const void *curves;
    uint32_t gate_bytes; /* from one gate to the next */
    const wick_helium_recurrent_params *params;
} wick_helium_gates;

/* By GRU or LSTM, then by `lite`, then by the state's type. */
extern void (*const wick_helium_cells[2][2][2])(const wick_helium_gates *gates);

#endif
#endif

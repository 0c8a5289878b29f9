/* Integer LSTM and GRU. Each step is a linear layer on the state, which any set's kernel may run,
 * and then the gates, in C. docs/arithmetic.md has their arithmetic. */
#ifndef WICK_GATES_H
#define WICK_GATES_H

#include "wick_blocks.h"
#include "wick_numbers.h"

/* `input` and `cell` rescale int16 codes that are first shifted left by this. Their own shifts are
 * that much longer, so that the high word of a product holds the result. */
enum { WICK_GATES_LEFT_SHIFT = 15 };

/* The linear layer's params follow these, and its constants follow the curves. */
typedef struct {
    wick_recurrence shape;
    wick_source h;
    wick_sink output;
    wick_rescale input, keep, add, cell, hidden;
    int32_t cell_limit, lite;
} wick_gates_params;

int wick_gates_run(const wick_call *call, wick_kernel *linear);
bool wick_gates_describe(const void *params, wick_footprint *footprint, wick_describe *linear);

#endif

/* Integer LSTM and GRU, as loops over the steps. docs/arithmetic.md has their arithmetic. */
#ifndef WICK_PORTABLE_RECURRENT_H
#define WICK_PORTABLE_RECURRENT_H

#include "wick_blocks.h"
#include "wick_portable_window.h"

/* The constants are a wick_portable_channel for each gate, the curves of sigmoid and tanh, and the
 * weights. With `lite`, the first curve's place holds TensorFlow Lite's 256 points instead. */
typedef struct {
    wick_recurrence shape;
    wick_source h;
    wick_sink output;
    wick_rescale input, keep, add, cell, hidden;
    int32_t cell_limit, lite;
} wick_portable_recurrent_params;

/* The kernel, with a faster equal of wick_dot(). */
typedef int64_t wick_dotter(const wick_source *source, const void *x, const int8_t *weights,
                            int32_t count);
int wick_recurrent_run(const wick_call *call, wick_dotter *dot);

WICK_DECLARE_KERNEL(portable_recurrent);

#endif

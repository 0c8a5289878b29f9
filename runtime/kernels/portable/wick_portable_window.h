/* Integer convolution and pooling of any shape, in plain C. */
#ifndef WICK_PORTABLE_WINDOW_H
#define WICK_PORTABLE_WINDOW_H

#include "wick_numbers.h"
#include "wick_window.h"

/* The constants are a record for each output channel, then [out][height][width][depth] weights. */
typedef struct {
    wick_window window;
    wick_source input;
    wick_sink output;
    int32_t depth; /* the input channels that a filter reads: all of them, or 1 */
} wick_portable_conv_params;

typedef struct {
    int64_t bias;
    wick_rescale rescale;
} wick_portable_channel;

/* The constants of a rescaled average are a wick_rescale for each count of taps, from 1. */
enum { WICK_POOL_MAX, WICK_POOL_RESCALED, WICK_POOL_DIVIDED };
typedef struct {
    wick_window window;
    wick_source input;
    wick_sink output;
    int32_t kind;
} wick_portable_pool_params;

WICK_DECLARE_KERNEL(portable_conv);
WICK_DECLARE_KERNEL(portable_pool);

#endif

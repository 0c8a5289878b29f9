/* Kernels that visit a window tap by tap, and leave out those in the padding: depthwise convolution
 * of any shape, and pooling. */
#ifndef WICK_HELIUM_TAPS_H
#define WICK_HELIUM_TAPS_H

#include "wick_helium_axes.h"
#include "wick_helium_finish.h"

typedef struct {
    wick_window window;
    wick_helium_rescale rescale; /* a pool does not use its form */
    int16_t input_zero_point;
    uint8_t element_bytes; /* of the input */
    uint8_t turned;
    uint8_t tile_width;
    uint8_t counts_vary; /* an average has constants for each count of taps from 0, not just one */
    uint8_t unused[2];
} wick_helium_taps_params;

enum { WICK_HELIUM_MOST_MULTIPLIER = 128, WICK_HELIUM_AVERAGE_SHIFT = 12 };

/* The constants are, for each eight channels: their biases, their weights as
 * [outer tap][inner tap][8], and the finisher's. */
WICK_DECLARE_KERNEL(helium_depthwise);

WICK_DECLARE_KERNEL(helium_max_pool);

/* The 16-bit sum, begun at `bias`, is shifted left by WICK_HELIUM_AVERAGE_SHIFT and then rescaled
 * as by WICK_HELIUM_NEAREST. */
typedef struct {
    int32_t bias, multipliers[2];
} wick_helium_average;
WICK_DECLARE_KERNEL(helium_average_pool);

#if WICK_HAS_THUMB

/* Pixels along the inner axis whose windows have the same taps within the input. */
typedef struct {
    wick_helium_sums sums;
    const void *source; /* the first of those taps */
    int32_t outer_taps, inner_taps, tap_step, tap_skip, step;
    const void *constants;
    int32_t first_tap, all_inner_taps, all_taps;
    int32_t input_zero_point;
    int32_t setting; /* the depth multiplier, or the step between an average's constants */
    int32_t channels;
} wick_helium_run;

typedef void wick_helium_run_routine(wick_helium_run *run);
wick_helium_run_routine wick_helium_depthwise_i8, wick_helium_depthwise_i16,
    wick_helium_multiplied_i8, wick_helium_multiplied_i16, wick_helium_max_pool_i8,
    wick_helium_max_pool_i16, wick_helium_average_pool_i8;

#endif
#endif

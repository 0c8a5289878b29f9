/* Depthwise convolution with small windows.
 *
 * Eight channels of a few rows are first turned into a plane each, [column][4 or 8 rows]. A window
 * is then one to four vectors, and each shift of the weights gives a further row of results. */
#ifndef WICK_HELIUM_PLANES_H
#define WICK_HELIUM_PLANES_H

#include "wick_helium_axes.h"
#include "wick_helium_finish.h"
#include "wick_helium_move.h"

typedef struct {
    wick_window window;
    wick_helium_rescale rescale;
    uint8_t tile_rows, tile_width; /* along the outer and the inner axis */
    int8_t input_zero_point;
    uint8_t turned;
} wick_helium_planes_params;

/* The constants are, for each eight channels: four times two biases and two windows of weights,
 * laid out as a plane is, and then the finisher's. */

/* Windows that span up to 3 by 4, with an inner stride of 1 or 2. */
WICK_DECLARE_KERNEL(helium_depthwise_small);

/* Up to 8 by 6. */
WICK_DECLARE_KERNEL(helium_depthwise_medium);

/* Up to 8 by 8. */
WICK_DECLARE_KERNEL(helium_depthwise_large);

/* Images of width 1, with a stride of 1 or 2. A plane is a run of samples, of which `tile_rows`
 * vectors, 1 or 3, hold a window at each of its phases in a word. */
WICK_DECLARE_KERNEL(helium_depthwise_sequence);

#if WICK_HAS_THUMB

typedef struct {
    wick_helium_sums sums;
    void *planes; /* those of the even channels, then of the odd ones */
    int32_t plane_bytes, zero_point;
    int32_t pad_before, columns, pad_after; /* padding is in words, or for a sequence in bytes */
    const void *weights;
    int32_t width, rows;
    /* A row of padding has a step of 0. The pointers are just past the first pixel's channels. */
    struct {
        const int8_t *row[4];
        int32_t step[4];
    } quads[2];
    uint32_t addresses[8]; /* the assembly's own */
} wick_helium_planes;

typedef void wick_helium_planes_routine(wick_helium_planes *planes);
wick_helium_planes_routine wick_helium_small_two_rows, wick_helium_small_stride_1,
    wick_helium_small_stride_2, wick_helium_medium_stride_1, wick_helium_medium_stride_2,
    wick_helium_large_stride_1, wick_helium_large_stride_2, wick_helium_sequence_1_1,
    wick_helium_sequence_1_3, wick_helium_sequence_2_1, wick_helium_sequence_2_3;

#endif
#endif

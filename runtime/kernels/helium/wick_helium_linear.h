/* A linear layer on one vector a row. The vector stays in registers and the weights stream past. */
#ifndef WICK_HELIUM_LINEAR_H
#define WICK_HELIUM_LINEAR_H

#include "wick_helium_finish.h"

typedef struct {
    uint32_t rows, in_row_stride, out_row_stride;
    uint32_t depth, channels;
    wick_helium_rescale rescale;
    uint16_t chunk;      /* the channels whose sums scratch holds; a multiple of 8 */
    uint8_t per_channel; /* otherwise all groups share the first one's finisher constants */
    uint8_t unused;
} wick_helium_linear_params;

/* The constants are the finisher's, then for each chunk its biases and its weights, with the
 * channels rounded up to 4. The weights are in passes of 8, 4, 2 and 1 vectors, longest first:
 * [channels / 4][vector][4]. In a pass of 8, the last four channels, and every other four before
 * them, have vectors 6 and 7 swapped. */
WICK_DECLARE_KERNEL(helium_linear);
WICK_DECLARE_KERNEL(helium_linear_i16);

#if WICK_HAS_THUMB

typedef struct {
    wick_helium_sums sums;
    const void *weights, *input;
    int32_t vectors, chunk;
    int32_t per_channel;
    const void *rescales;
    wick_helium_routine finish;
} wick_helium_vector;

typedef void wick_helium_vector_routine(wick_helium_vector *vector);
wick_helium_vector_routine wick_helium_multiply_vector_i8, wick_helium_multiply_vector_i16;

#endif
#endif

/* Bilinear resizing, in plain C. */
#ifndef WICK_PORTABLE_RESIZE_H
#define WICK_PORTABLE_RESIZE_H

#include "wick_numbers.h"
#include "wick_window.h"

/* An output index blends input `low` and the next, which has `weight` out of the axis's unit. */
typedef struct {
    uint32_t low, weight;
} wick_blend;

/* The constants are a wick_blend for each output row, then for each column. Output row r reads
 * `window` input rows from (r * step - lead) / divisor; a blend outside them is moved inside. */
typedef struct {
    wick_window images; /* a 1x1 window */
    uint32_t step, lead, divisor, window;
    uint32_t unit_y, unit_x;
    wick_source input;
    wick_sink output;
    wick_rescale rescale;
} wick_portable_resize_params;

/* The four pixels around one output pixel, and their weights. */
typedef struct {
    void *output;
    const void *corner[4];
    uint32_t weight[4];
} wick_corners;
void wick_resize_run(const wick_call *call,
                     void (*blend)(const wick_call *call, const wick_corners *corners));

WICK_DECLARE_KERNEL(portable_resize);

#endif

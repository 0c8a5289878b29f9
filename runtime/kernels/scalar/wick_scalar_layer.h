/* The params of the scalar and DSP convolutions, and the steps that they share. */
#ifndef WICK_SCALAR_LAYER_H
#define WICK_SCALAR_LAYER_H

#include "wick_scalar_memory.h"
#include "wick_window.h"

typedef struct {
    wick_window window;
    uint16_t batch;        /* how many pixels or rows the scratch holds */
    uint16_t multiplier;   /* of a depthwise layer */
    int16_t min, max;      /* of the output */
    int8_t padding;        /* the input's zero point */
    uint8_t shared_record; /* nonzero if one requantisation record serves every channel */
    uint8_t skips;         /* nonzero to take inputs plus 128, and skip those that are then 0 */
    uint8_t in_bytes, out_bytes; /* of an element */
    uint8_t unused[3];
} wick_layer;

/* Checks the geometry, and that the elements have these sizes. Sets the footprint's operands. */
bool wick_layer_describe(const wick_layer *layer, uint32_t in_bytes, uint32_t out_bytes,
                         wick_footprint *footprint);

/* The same for a kernel that takes any elements of up to `most_bytes`, which is 1 or 2. */
static inline bool wick_layer_describe_up_to(const wick_layer *layer, uint32_t most_bytes,
                                             wick_footprint *footprint) {
    return wick_layer_describe(layer, layer->in_bytes == 1 ? 1 : most_bytes,
                               layer->out_bytes == 1 ? 1 : most_bytes, footprint);
}

/* Of `count` positions that are `step` apart: how many lie before the input, and those inside it.
 */
typedef struct {
    int32_t skipped, count, at;
} wick_run;

static inline wick_run wick_run_inside(int32_t start, int32_t count, int32_t step, int32_t size) {
    wick_run run = {0, count, start};
    WICK_ROLLED
    for (; run.count && run.at < 0; run.count--, run.skipped++) run.at += step;
    WICK_ROLLED
    while (run.count && run.at + (run.count - 1) * step >= size) run.count--;
    return run;
}

/* The elements in one window, which stick at WICK_TOO_LARGE. */
uint32_t wick_layer_depth(const wick_window *window);

/* Copies the window of output pixel (y, x) to `patch`, with padding where it leaves the input.
 * `patch` is aligned, with room for its bytes rounded up to 16. */
void wick_layer_copy_patch(const wick_call *call, int32_t y, int32_t x, int8_t *patch);

/* These hold output within min and max, for kernels that only saturate to its type. */
void wick_layer_clamp(const wick_call *call);
void wick_clamp_bytes(int8_t *codes, int32_t count, int32_t min, int32_t max);

#endif

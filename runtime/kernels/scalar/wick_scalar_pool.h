/* Pooling and reductions. The DSP kernels are these with other inner loops. */
#ifndef WICK_SCALAR_POOL_H
#define WICK_SCALAR_POOL_H

#include "../portable/wick_blocks.h"
#include "wick_scalar_requantise.h"

typedef enum { WICK_SUM, WICK_MAX } wick_pooling;

/* A rectangle of pixels, which has at least one. */
typedef struct {
    const int8_t *in;
    int32_t channels;
    int32_t columns, column_step;
    int32_t rows, row_step;
} wick_area;

/* Adds each channel's codes to its total, or raises each of `maxima` to the greatest of them.
 * An area to add has at most WICK_MOST_ADDED pixels. Both have room for a multiple of 16. */
enum { WICK_MOST_ADDED = 256 };
typedef void wick_adder(const wick_area *area, int32_t *totals);
typedef void wick_maximiser(const wick_area *area, int8_t *maxima);

/* A sum starts from `start`, and the record finishes it. */
typedef struct {
    int32_t start;
    wick_exact_record record;
} wick_mean;

/* The params are a wick_layer. An average's constants are a wick_mean for each count of pixels from
 * 0 up, or with shared_record only that of the whole window. */
WICK_DECLARE_KERNEL(scalar_average_pool);
WICK_DECLARE_KERNEL(scalar_max_pool);
int wick_average_pool(const wick_call *call, wick_adder *add);
int wick_max_pool(const wick_call *call, wick_maximiser *maximise);

typedef struct {
    wick_reduction shape;
    int32_t line_pixels; /* count / lines, for cores that cannot divide */
    wick_mean mean;
    int16_t min, max;
} wick_reduce;

WICK_DECLARE_KERNEL(scalar_sum);
WICK_DECLARE_KERNEL(scalar_max);
int wick_reduce_sum(const wick_call *call, wick_adder *add);
int wick_reduce_max(const wick_call *call, wick_maximiser *maximise);

/* These keep a maximum as they do a sum: in a total, which a wick_mean starts and finishes. */
WICK_DECLARE_KERNEL(scalar_average_pool_int16);
WICK_DECLARE_KERNEL(scalar_max_pool_int16);
WICK_DECLARE_KERNEL(scalar_sum_int16);
WICK_DECLARE_KERNEL(scalar_max_int16);

/* `group` is how many channels the inner loop loads at once. */
bool wick_pool_describe(const wick_layer *layer, wick_footprint *footprint, wick_pooling pooling,
                        uint32_t group, uint32_t bytes);
bool wick_reduce_describe(const wick_reduce *params, wick_footprint *footprint,
                          wick_pooling pooling, uint32_t group, uint32_t bytes);

#endif

/* The geometry of pointwise operators and copies: nested loops with a stride for each operand. */
#ifndef WICK_LOOPS_H
#define WICK_LOOPS_H

#include "wick_kernel.h"

enum { WICK_LOOPS = 4, WICK_INNER = WICK_LOOPS - 1 };

/* Loop 0 counts the kernel's rows and the last is innermost. The others are merged as far as the
 * strides allow, and unused ones have size 1 and stride 0. Strides are in bytes; 0 broadcasts. */
typedef struct {
    uint32_t size[WICK_LOOPS];
    uint32_t output_stride[WICK_LOOPS];
    uint32_t input_stride[WICK_MAX_INPUTS][WICK_LOOPS];
} wick_loops;

/* Checks the loops, then sets the footprint's rows and operands. An input of 0 bytes is unused.
 * The element sizes are also their alignments, which the strides must keep. */
bool wick_loops_describe(const wick_loops *loops, uint32_t output_bytes,
                         const uint8_t input_bytes[WICK_MAX_INPUTS], wick_footprint *footprint);

/* One run of the innermost loop. */
typedef struct {
    void *output;
    const void *input[WICK_MAX_INPUTS];
    uint32_t count;
} wick_span;

/* Calls `run` on each span of the call. Rows that continue one another become one span. */
void wick_loops_run(const wick_loops *loops, const wick_call *call,
                    void (*run)(const wick_call *call, const wick_span *span));

#endif

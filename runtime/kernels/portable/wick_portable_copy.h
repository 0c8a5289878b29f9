/* Data movement of any shape, in plain C. */
#ifndef WICK_PORTABLE_COPY_H
#define WICK_PORTABLE_COPY_H

#include "../wick_common.h"
#include "wick_loops.h"

typedef struct {
    wick_loops loops;
    uint32_t element_bytes;
} wick_portable_copy_params;

/* From [outer][count] items, to [outer][gathered] of them. A row is one output item if there is
 * one outer index, so that an embedding streams, and otherwise all those of an outer index. */
typedef struct {
    uint32_t outer, count, gathered, item_bytes;
} wick_portable_gather_params;

WICK_DECLARE_KERNEL(portable_copy);
WICK_DECLARE_KERNEL(portable_gather);
WICK_DECLARE_KERNEL(portable_move);

#endif

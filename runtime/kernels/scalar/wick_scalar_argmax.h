/* The index, as int32, of the first of the greatest int8 or int16 codes. */
#ifndef WICK_SCALAR_ARGMAX_H
#define WICK_SCALAR_ARGMAX_H

#include "../portable/wick_blocks.h"
#include "../wick_common.h"

typedef struct {
    wick_reduction shape; /* of one line */
    uint32_t in_bytes;
} wick_scalar_argmax_params;

WICK_DECLARE_KERNEL(scalar_argmax);

#endif

/* Strided copies and transposes of elements of one or two bytes. */
#ifndef WICK_SCALAR_COPY_H
#define WICK_SCALAR_COPY_H

#include "../wick_common.h"
#include "wick_loops.h"

typedef struct {
    wick_loops loops;
    uint8_t element_bytes;
    uint8_t inner; /* the loop that runs innermost: the longest, whatever its strides */
    uint8_t unused[2];
} wick_transposition;

WICK_DECLARE_KERNEL(scalar_transpose);

typedef struct {
    uint32_t count, to_step, from_step;
} wick_stepping;
void wick_scalar_copy_stepping(uint8_t *to, const uint8_t *from, const wick_stepping *stepping);

#endif

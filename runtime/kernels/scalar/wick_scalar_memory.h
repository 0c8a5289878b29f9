/* Copying, filling and summing bytes, with no unaligned access and no C library. */
#ifndef WICK_SCALAR_MEMORY_H
#define WICK_SCALAR_MEMORY_H

#include "../wick_common.h"

/* `to` may overlap `from` at a lower address. */
void wick_scalar_copy_bytes(void *to, const void *from, uint32_t bytes);

/* Sets words to `word`. `to` is aligned, and `bytes`, at least 1, is rounded up to a multiple
 * of 16. */
void wick_scalar_fill(void *to, uint32_t word, uint32_t bytes);

int32_t wick_scalar_sum_bytes(const int8_t *bytes, int32_t count);

/* The plan's mover: copies row_count bytes. */
WICK_DECLARE_KERNEL(scalar_move);

#endif

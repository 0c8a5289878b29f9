/* The positions of the largest or smallest elements, in order, for any type. */
#ifndef WICK_PORTABLE_TOP_K_H
#define WICK_PORTABLE_TOP_K_H

#include "wick_blocks.h"
#include "wick_numbers.h"

/* From [outer][count][inner] to int32 [outer][kept][inner]. Each result is one search of `count`.
 */
typedef struct {
    wick_reduction shape;
    wick_source input;
    uint32_t kept, smallest;
} wick_portable_top_k_params;

WICK_DECLARE_KERNEL(portable_top_k);

#endif

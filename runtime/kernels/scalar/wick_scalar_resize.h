/* Bilinear resizing of int8 or int16, with 32-bit sums. The constants are the portable kernel's. */
#ifndef WICK_SCALAR_RESIZE_H
#define WICK_SCALAR_RESIZE_H

#include "../portable/wick_portable_resize.h"
#include "wick_scalar_requantise.h"

typedef struct {
    wick_portable_resize_params geometry;
    wick_exact_record result;
} wick_scalar_resize_params;

WICK_DECLARE_KERNEL(scalar_resize);

#endif

/* Conversion between floats and int8 or int16 codes, with unit strides in the innermost loop.
 * Helium's floating point is optional, so a build without it converts in C. */
#ifndef WICK_HELIUM_FLOAT_H
#define WICK_HELIUM_FLOAT_H

#include "../wick_common.h"
#include "wick_loops.h"

/* code = the nearest whole number to real * factor, ties to even, plus the zero point, or else
 * real = (code - zero point) * factor. */
typedef struct {
    wick_loops loops;
    float factor;
    int32_t zero_point;
    uint8_t in_bytes, out_bytes;
    uint8_t unused[2];
} wick_helium_convert_params;

WICK_DECLARE_KERNEL(helium_convert);

#endif

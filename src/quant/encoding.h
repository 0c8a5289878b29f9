// How integers stand for a range of real numbers.
#pragma once

#include "ir/graph.h"

typedef struct {
    Type type;
    Quant quant;
} Encoding;

static inline bool encoding_equal(Encoding a, Encoding b) {
    return a.type == b.type && quant_equal(&a.quant, &b.quant);
}

#define MASK_LEVEL (-5000) // models mask with -10000, or with less

typedef struct {
    float low, high;
} Range;

static inline Range range_hull(Range a, Range b) {
    return (Range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

// int8 takes any zero point and int16 none. The range grows to hold zero.
Encoding encoding_of_range(Range range, Type type);
Range range_of_encoding(Encoding encoding);
Encoding
signed_encoding(const Value *codes); // kernels take no uint8, and int8 holds the same numbers

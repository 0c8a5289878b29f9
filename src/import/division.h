#pragma once

#include "ir/build.h"

// floor(x / y), of two float32 or two int32 values. Integers stay so, or they would be quantised.
Value *build_floor_quotient(const Builder *b, Value *x, Value *y);

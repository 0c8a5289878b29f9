// Operators of several source formats that the IR spells with simpler ones.
#pragma once

#include "ir/build.h"

// floor(x / y), of two float32 or two int32 values. Integers stay so, or they would be quantised.
Value *build_floor_quotient(const Builder *b, Value *x, Value *y);

// Combines each element with all before it along the axis, by OP_ADD or OP_MUL.
Value *build_scan(const Builder *b, Op op, Value *x, int axis);
Value *build_product(const Builder *b, Value *x, int axis); // which keeps the axis, with size 1

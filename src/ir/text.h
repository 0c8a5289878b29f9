// The text form of a program, for dumps, tests and the graph that a .wick file keeps.
//
//   method "forward"
//   input "x" %x : i8[1,8,8,3] scale=0.02 zero=-128 source=f32
//   %w = constant 1,2,3 : i8[1,1,1,3] scales=0.1 along=0
//   %b = constant : i32[1]
//   %y = conv %x %w %b stride=2,2 min=0 : i8[1,4,4,1] scale=0.5 from "conv2d" "stem" "Conv2d"
//   output "y" %y
//
// `method` and a result's type may be left out. A constant's numbers repeat until it is full, and
// none means zeros. docs/ir.md has the whole form.
#pragma once

#include "base/writer.h"
#include "ir/program.h"

// With `blob`, constants go there and the text refers to them as @OFFSET. Without, a long constant
// is abridged, so the text is only for reading.
void program_print(Writer *out, const Program *program, Writer *blob);

Program *program_parse(Context *cx, const char *text, Bytes blob); // verified

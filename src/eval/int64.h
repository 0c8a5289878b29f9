// A source's int64 runs as int32. The device wraps, and the host refuses a number that would.
#pragma once

#include "ir/graph.h"

// For an operand or a result of the node.
bool stands_for_int64(const Node *node, const Value *value);

// int32's extremes fail too, since a constant or a cast that was larger has saturated to them.
void check_int64(Context *cx, const Node *node, const double *numbers, int count);

// Questions about a node or a value that importers, passes and back ends all ask.
#pragma once

#include "ir/graph.h"

Node *made_by(const Value *value, Op op); // its producer, if that is an `op`
bool is_layer(const Node *node);          // conv, conv_transpose or linear
bool has_clamp(const Node *node);
bool has_padding(const Node *node);

// The codes behind frozen weights, which are a constant that a convert makes float. Else null.
Value *frozen_codes(const Value *value);

// Where an axis of `from` lies after a reshape to `to`, or -1 if it is split or merged.
int reshaped_axis(const Shape *from, int axis, const Shape *to);

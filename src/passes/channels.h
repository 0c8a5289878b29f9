// How channels, the indices of the last axis, pass through a node.
#pragma once

#include "ir/graph.h"
#include "ir/query.h"

// A convolution or linear layer, whose weights are rows of `depth` numbers.
typedef struct {
    int count, depth;
    int group_inputs, group_filters;
} Filters;
Filters filters_of(const Node *layer);

// A filter's weights go round and round the `group_inputs` input channels that start here.
static inline int first_input(const Filters *filters, int filter) {
    return filter / filters->group_filters * filters->group_inputs;
}

bool reads_padding(const Node *layer);

// A quantised layer with int8 weights of its own, in which a code of 0 is the number 0.
bool has_int8_filters(const Node *node);

// Whether the node has no weights and mixes no channels. Where a reshape or a broadcast makes the
// counts differ, channel i of the longer operand goes with channel i % count of the shorter.
bool keeps_channels(const Node *node);

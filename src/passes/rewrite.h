// What the rewrites share: questions about values, and edits that keep names and origins right.
#pragma once

#include "ir/build.h"
#include "ir/query.h"

Node *sole_source(const Value *value); // its producer, if the value has no second use
bool is_view(const Node *node);        // a reshape or a plain permute; false for null

bool is_constant(const Value *value); // frozen weights included

// For a float constant whose elements are all equal.
bool uniform_number(const Value *value, float *number);

// For a binary float node with one constant, where the other input has the result's shape:
// that other input's index. Else -1.
int variable_input(const Node *node);

// Where an axis lies across a reshape or permute, towards its input and its result; else -1.
int axis_before(const Node *view, int axis);
int axis_after(const Node *view, int axis);

// The first value above `value` that no view makes, or that has a second use.
Value *above_views(Value *value);

// Removes the node and gives its uses, and its result's name, to `value`.
void replace_node(Graph *graph, Node *node, Value *value);

// The same for a node whose work `host` has taken on, where `value` is the host's result or a view
// of it. The names on the way stood for other numbers.
void absorb_node(Graph *graph, Node *host, Node *node, Value *value);

// The loops that a node runs, and the other orders in which it could run them.
#pragma once

#include "passes/layout/reorder.h"

// A node's frame has one axis for each of its loops. Every operand lines up with it, with size 1
// where it takes no part. Its operands are its inputs and then its result.
typedef struct {
    Node *node;
    Shape shape;
    bool whole[MAX_RANK]; // the axis cannot be cut into pieces
    bool apart[MAX_RANK]; // the axis stays behind all that come before it
} Frame;

// An order of a frame's axes, or of pieces of them. Unit axes keep a piece.
typedef Pieces Order;

// False for a node that needs its operands as they are.
bool frame_of(Node *node, bool exact, Frame *frame);
Shape frame_operand_shape(const Frame *frame, int operand);
Order frame_order(const Frame *frame); // as the node stands

// What an order does to one operand.
Reorder order_effect(const Frame *frame, const Order *order, int operand);

// The order nearest to `start` that has the wanted effect on an operand, if the node allows one.
bool order_with_effect(const Frame *frame, const Order *start, int operand, const Reorder *wanted,
                       Order *order);

// Makes the node run in that order, between copies named `copy_name` that keep the graph's meaning.
// A piece whose axis is -1 adds a unit axis.
void frame_apply(Graph *graph, const Frame *frame, const Order *order, const char *copy_name);

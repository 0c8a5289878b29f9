#include "ir/query.h"

Node *made_by(const Value *value, Op op) {
    return value->producer && value->producer->op == op ? value->producer : NULL;
}

bool is_layer(const Node *node) {
    return node->op == OP_CONV || node->op == OP_CONV_TRANSPOSE || node->op == OP_LINEAR;
}

bool has_clamp(const Node *node) {
    return node->attributes.min > -INFINITY || node->attributes.max < INFINITY;
}

bool has_padding(const Node *node) {
    const int *padding = node->attributes.padding;
    return padding[TOP] || padding[LEFT] || padding[BOTTOM] || padding[RIGHT];
}

Value *frozen_codes(const Value *value) {
    const Node *convert = made_by(value, OP_CONVERT);
    Value *codes = convert && value->type == F32 ? node_input(convert, 0) : NULL;
    return codes && codes->data && is_quantised(&codes->quant) ? codes : NULL;
}

int reshaped_axis(const Shape *from, int axis, const Shape *to) {
    int found = -1, outer = shape_product(from, 0, axis);
    // Of several unit axes in a row, the last axis stays last and any other takes the first.
    for (int i = 0; i < to->rank && (found < 0 || axis == from->rank - 1); i++)
        if (to->dims[i] == from->dims[axis] && shape_product(to, 0, i) == outer) found = i;
    return found;
}

#include "passes/channels.h"

Filters filters_of(const Node *layer) {
    const Shape *shape = &node_input(layer, 1)->shape;
    return (Filters){shape->dims[0], shape_product(shape, 1, shape->rank), shape_last(shape),
                     shape->dims[0] / layer->attributes.groups};
}

bool reads_padding(const Node *layer) {
    return layer->op == OP_CONV_TRANSPOSE || has_padding(layer);
}

bool has_int8_filters(const Node *node) {
    if (!is_layer(node)) return false;
    const Value *x = node_input(node, 0), *weights = node_input(node, 1), *y = node_result(node);
    return weights->type == I8 && !weights->quant.zero_point && value_use_count(weights) == 1 &&
           type_info[x->type].bytes <= 2 && x->quant.scale != 0 && y->quant.scale != 0;
}

bool keeps_channels(const Node *node) {
    const Value *x = node_input(node, 0), *y = node_result(node);
    int last = x->shape.rank - 1, in = shape_last(&x->shape), out = shape_last(&y->shape);
    for (int i = 0; i < node->inputs.count; i++)
        if (node_input(node, i)->quant.scales) return false;
    if (last < 0 || y->quant.scales) return false;
    switch (node->op) {
    case OP_MAX_POOL:
    case OP_AVERAGE_POOL:
    case OP_RESIZE_NEAREST:
    case OP_RESIZE_BILINEAR: return true;
    case OP_RESHAPE: return MAX(in, out) % MIN(in, out) == 0;
    case OP_PERMUTE: return node->attributes.perm[last] == last;
    case OP_SLICE: return in == out && node->attributes.step[last] == 1;
    default:
        return op_info[node->op].axes == AXES_POINTWISE ||
               (op_info[node->op].axes == AXES_REMAPPED && in == out);
    }
}

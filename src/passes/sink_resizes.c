// What works on each pixel alone moves ahead of an upsampling, where there are fewer pixels.
#include "passes/passes.h"
#include "passes/rewrite.h"

static bool mixes_channels_only(const Node *node) {
    if (node->op != OP_CONV) return false;
    const Shape *weights = &node_input(node, 1)->shape;
    const Attributes *a = &node->attributes;
    return shape_product(weights, 1, 3) == 1 && a->stride[0] == 1 && a->stride[1] == 1 &&
           !has_padding(node);
}

// A blend commutes only with what is linear, and costs more if the channels grow.
static bool can_pass(const Node *node, const Node *resize) {
    if (resize->op == OP_RESIZE_NEAREST)
        return mixes_channels_only(node) || node->op == OP_FUNCTION || node->op == OP_CLAMP;
    return resize->op == OP_RESIZE_BILINEAR && mixes_channels_only(node) && !has_clamp(node) &&
           value_elements(node_result(node)) <= value_elements(node_result(resize));
}

void sink_resizes(const Builder *b, Node *node) {
    const Node *resize = sole_source(node_input(node, 0));
    if (!resize || node_result(node)->type != F32 || !can_pass(node, resize)) return;
    Value *small = node_input(resize, 0);
    if (value_elements(small) >= value_elements(node_result(resize))) return;

    Value *moved = node->op == OP_CONV ? BUILD(b, OP_CONV, node->attributes, small,
                                               node_input(node, 1), node_input(node, 2))
                                       : BUILD(b, node->op, node->attributes, small);
    Attributes enlarged = resize->attributes;
    enlarged.shape = node_result(node)->shape;
    Builder own = {b->graph, b->before, resize->origin};
    replace_node(b->graph, node, BUILD(&own, resize->op, enlarged, moved));
}

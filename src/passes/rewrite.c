#include "passes/rewrite.h"

Node *sole_source(const Value *value) {
    return value_use_count(value) == 1 ? value->producer : NULL;
}

bool is_view(const Node *node) {
    return node && (node->op == OP_RESHAPE || (node->op == OP_PERMUTE && !node->attributes.name));
}

bool is_constant(const Value *value) {
    return value->data || frozen_codes(value);
}

bool uniform_number(const Value *value, float *number) {
    const float *data = value->data;
    if (!data || value->type != F32) return false;
    for (int i = 1, count = value_elements(value); i < count; i++)
        if (data[i] != data[0]) return false;
    *number = data[0];
    return true;
}

int variable_input(const Node *node) {
    if (node->inputs.count != 2 || node_result(node)->type != F32) return -1;
    for (int i = 0; i < 2; i++)
        if (!node_input(node, i)->data && node_input(node, 1 - i)->data &&
            shape_equal(&node_input(node, i)->shape, &node_result(node)->shape))
            return i;
    return -1;
}

int axis_before(const Node *view, int axis) {
    if (view->op == OP_PERMUTE) return view->attributes.perm[axis];
    return reshaped_axis(&node_result(view)->shape, axis, &node_input(view, 0)->shape);
}

int axis_after(const Node *view, int axis) {
    if (view->op == OP_RESHAPE)
        return reshaped_axis(&node_input(view, 0)->shape, axis, &node_result(view)->shape);
    int after = 0;
    while (view->attributes.perm[after] != axis) after++;
    return after;
}

Value *above_views(Value *value) {
    while (is_view(sole_source(value))) value = node_input(value->producer, 0);
    return value;
}

void replace_node(Graph *graph, Node *node, Value *value) {
    if (!value->name) value->name = node_result(node)->name;
    value_replace_uses(graph, node_result(node), value);
    node_remove(graph, node);
}

void absorb_node(Graph *graph, Node *host, Node *node, Value *value) {
    const char *name = node_result(node)->name;
    for (Value *step = value;; step = node_input(step->producer, 0)) {
        step->name = NULL;
        if (step->producer == host) break;
    }
    value->name = name;
    node_absorb_origin(graph, host, node);
    replace_node(graph, node, value);
}

#include "ir/build.h"

#include "ir/infer.h"

Builder builder_before(Graph *graph, Node *node) {
    return (Builder){graph, node, node->origin};
}

Node *build_node(const Builder *b, Op op, Attributes attributes, Value *const *inputs, int count) {
    if (b->int64 && op_has_attribute(op, "int64") && (op == OP_CONVERT || inputs[0]->type == I32))
        attributes.int64 = 1;
    // Inferred first, so that a failure leaves the graph as it was.
    Node trial = {.op = op, .attributes = attributes, .inputs = {(Value **)inputs, count}};
    Tensor results[MAX_RESULTS];
    int result_count = infer_results(b->graph->pool->cx, &trial, results);

    Node *node = node_insert(b->graph, b->before, op, attributes);
    node->origin = b->origin;
    for (int i = 0; i < count; i++) node_add_input(b->graph, node, inputs[i]);
    for (const Tensor *result = results; result < results + result_count; result++)
        node_add_output(b->graph, node,
                        value_new(b->graph, result->type, result->shape, result->quant));
    return node;
}

Value *build_reshape(const Builder *b, Value *x, Shape shape) {
    return shape_equal(&x->shape, &shape) ? x : BUILD(b, OP_RESHAPE, ATTRIBUTES(.shape = shape), x);
}

Value *build_permute(const Builder *b, Value *x, const int *perm) {
    Attributes attributes = ATTRIBUTES();
    bool moves = false;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        attributes.perm[axis] = perm[axis];
        moves |= perm[axis] != axis;
    }
    return moves ? BUILD(b, OP_PERMUTE, attributes, x) : x;
}

Value *build_move_axis(const Builder *b, Value *x, int from, int to) {
    int perm[MAX_RANK] = {0};
    for (int axis = 0, other = 0; axis < x->shape.rank; axis++) {
        other += other == from;
        perm[axis] = axis == to ? from : other++;
    }
    return build_permute(b, x, perm);
}

Value *build_slice(const Builder *b, Value *x, int axis, int begin, int count) {
    if (begin == 0 && count == x->shape.dims[axis]) return x;
    Attributes attributes = ATTRIBUTES(.shape = x->shape);
    attributes.begin[axis] = begin;
    attributes.shape.dims[axis] = count;
    return BUILD(b, OP_SLICE, attributes, x);
}

Value *build_convert(const Builder *b, Value *x, Type type, Quant quant, Rounding rounding) {
    if (x->type == type && quant_equal(&x->quant, &quant)) return x;
    Value *result = BUILD(b, OP_CONVERT, ATTRIBUTES(.rounding = rounding), x);
    result->type = type;
    result->quant = quant;
    return result;
}

Value *build_constant(Graph *graph, Type type, Shape shape, Quant quant, const void *data) {
    Value *value = value_new(graph, type, shape, quant);
    value->data = data ? data : pool_alloc(graph->pool, value_bytes(value), 1);
    return value;
}

Value *build_filled(Graph *graph, Type type, Shape shape, double number) {
    Value *value = value_new(graph, type, shape, (Quant){0});
    void *data = pool_alloc(graph->pool, value_bytes(value), 1);
    for (int i = 0, count = value_elements(value); i < count; i++)
        element_set(type, data, i, number);
    value->data = data;
    return value;
}

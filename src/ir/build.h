// Adds nodes to a graph, with their results inferred. A result starts with its input's type and
// scale; set them afterwards where the operator changes them.
#pragma once

#include "ir/graph.h"

typedef struct {
    Graph *graph;
    Node *before; // null appends
    Origin origin;
    bool int64; // gives that attribute to the casts and the int32 arithmetic that it builds
} Builder;

Builder builder_before(Graph *graph, Node *node); // new nodes take the node's origin

Node *build_node(const Builder *b, Op op, Attributes attributes, Value *const *inputs, int count);

// BUILD(b, OP_ADD, ATTRIBUTES(.min = 0), x, y) gives the first result.
#define BUILD(b, op, attributes, ...)                                                              \
    node_result(build_node(b, op, attributes, (Value *[]){__VA_ARGS__},                            \
                           (int)(sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *))))

// These return x itself when they would change nothing.
Value *build_reshape(const Builder *b, Value *x, Shape shape);
Value *build_permute(const Builder *b, Value *x, const int *perm);
Value *build_move_axis(const Builder *b, Value *x, int from, int to);
Value *build_slice(const Builder *b, Value *x, int axis, int begin, int count);
Value *build_convert(const Builder *b, Value *x, Type type, Quant quant, Rounding rounding);

// The data must live as long as the graph. Null gives zeros.
Value *build_constant(Graph *graph, Type type, Shape shape, Quant quant, const void *data);
Value *build_filled(Graph *graph, Type type, Shape shape, double number);

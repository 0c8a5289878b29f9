// Linear layers and matrix products. run_decompositions() flattens their operands to two or three
// axes; that is undone here, so that both forms give the same graph.
#include "import/pt2/expressions.h"

Value *make_linear(Call *call, Value *x, Value *weights, Value *bias) {
    require(call, weights->shape.rank == 2, "a matrix of weights");
    if (!bias) bias = build_filled(call->b->graph, F32, SHAPE(weights->shape.dims[0]), 0);
    return BUILD(call->b, OP_LINEAR, ATTRIBUTES(), x, weights, bias);
}

static bool is_constant(Call *call, const Value *value) {
    while (made_by(value, OP_PERMUTE) || made_by(value, OP_RESHAPE))
        value = node_input(value->producer, 0);
    return known_data(call->scope->importer, value) != NULL;
}

// Looks through reshapes that leave the last `kept` axes alone.
static Value *unflattened(Value *x, int kept) {
    while (made_by(x, OP_RESHAPE)) {
        Value *source = node_input(x->producer, 0);
        if (source->shape.rank < MAX(x->shape.rank, kept)) break;
        for (int i = 1; i <= kept; i++)
            if (source->shape.dims[source->shape.rank - i] != x->shape.dims[x->shape.rank - i])
                return x;
        x = source;
    }
    return x;
}

// Looks through a broadcast of the leading axes, which a matrix product does for itself.
static Value *unexpanded(Value *x) {
    if (!made_by(x, OP_BROADCAST)) return x;
    Value *source = node_input(x->producer, 0);
    int rank = x->shape.rank;
    bool same_matrix = source->shape.rank == rank &&
                       shape_last(&source->shape) == shape_last(&x->shape) &&
                       source->shape.dims[rank - 2] == x->shape.dims[rank - 2];
    return same_matrix ? source : x;
}

// Looks through a product with one number, and multiplies `factor` by it.
static Value *unscaled(Call *call, Value *x, double *factor) {
    const Node *product = made_by(x, OP_MUL);
    double number;
    if (!product || !shape_equal(&node_input(product, 0)->shape, &x->shape) ||
        !is_scalar_constant(call, node_input(product, 1), &number))
        return x;
    *factor *= number;
    return node_input(product, 0);
}

static bool is_one_matrix(const Value *x) {
    return shape_product(&x->shape, 0, x->shape.rank - 2) == 1;
}

// a [...,K] times a constant b [K,N], perhaps with leading unit axes.
static Value *times_weights(Call *call, Value *a, Value *b, Value *bias) {
    int rank = b->shape.rank;
    b = unflattened(
        reshape_weights(call, b, SHAPE(b->shape.dims[rank - 2], b->shape.dims[rank - 1])), 2);
    while (b->shape.rank > 2) b = build_reshape(call->b, b, shape_without_axis(b->shape, 0));
    Value *y = make_linear(call, a, permute_weights(call, b, (int[]){1, 0}), bias);
    return build_reshape(call->b, y, shape_with_rank(&y->shape, MAX(y->shape.rank, rank)));
}

Value *make_matmul(Call *call, Value *a, Value *b) {
    require(call, a->shape.rank >= 2 && b->shape.rank >= 2, "two matrices");
    if (is_one_matrix(b) && is_constant(call, b)) return times_weights(call, a, b, NULL);
    // A scale on the product costs nothing in integers, where one on an operand costs a pass.
    double factor = 1;
    a = unscaled(call, a, &factor);
    b = unscaled(call, b, &factor);
    return make_with_number(call, OP_MUL, BUILD(call->b, OP_MATMUL, ATTRIBUTES(), a, b), factor);
}

static Value *restored_product(Call *call, Value *a, Value *b) {
    require(call, a->shape.rank == b->shape.rank && a->shape.rank >= 2, "two matrices");
    if (a->shape.rank == 2)
        return make_matmul(call, is_constant(call, b) ? unflattened(a, 1) : a, b);
    Value *left = unflattened(a, 2), *right = unflattened(b, 2);
    Shape leading = left->shape;
    leading.dims[leading.rank - 2] = right->shape.dims[right->shape.rank - 2];
    leading.dims[leading.rank - 1] = shape_last(&right->shape);
    if (!shape_equal(&leading, &right->shape)) return make_matmul(call, a, b);
    if (unexpanded(right) != right) return make_matmul(call, left, unexpanded(right));
    return make_matmul(call, unexpanded(left), right);
}

static Value *import_linear(Call *call) {
    Value *x = arg_float(call, "self"), *weights = arg_float(call, "weight");
    if (weights->shape.rank == 1)
        weights = reshape_weights(call, weights, shape_with_rank(&weights->shape, 2));
    Value *bias = arg_json(call, "bias") ? arg_float(call, "bias") : NULL, *y;
    bool plain_bias = !bias || (shape_equal(&bias->shape, &SHAPE(weights->shape.dims[0])) &&
                                is_constant(call, bias));
    if (is_constant(call, weights)) {
        y = make_linear(call, x, weights, plain_bias ? bias : NULL);
        if (plain_bias) return as_result(call, y);
    } else {
        x = build_reshape(call->b, x, shape_with_rank(&x->shape, MAX(x->shape.rank, 2)));
        y = make_matmul(call, x, make_transposed(call, weights));
    }
    return as_result(call, bias ? make_binary(call, OP_ADD, y, bias) : y);
}

static Value *import_mm(Call *call) {
    Value *a = arg_float(call, "self");
    return as_result(call, restored_product(call, a, arg_float(call, "mat2")));
}

// The variant says whether the operands are batches.
static Value *import_addmm(Call *call) {
    Value *a = arg_float(call, call->variant ? "batch1" : "mat1");
    Value *b = arg_float(call, call->variant ? "batch2" : "mat2"),
          *addend = arg_float(call, "self");
    double alpha = arg_real(call, "alpha", 1), beta = arg_real(call, "beta", 1);
    if (alpha == 1 && beta == 1 && a->shape.rank == 2 && b->shape.rank == 2 &&
        shape_equal(&addend->shape, &SHAPE(shape_last(&b->shape))) && is_constant(call, b) &&
        is_constant(call, addend))
        return as_result(call, times_weights(call, unflattened(a, 1), b, addend));
    Value *product =
        make_with_number(call, OP_MUL, as_result(call, restored_product(call, a, b)), alpha);
    if (beta == 0) return product;
    return make_sum_or_mask(call, product, make_with_number(call, OP_MUL, addend, beta));
}

static Value *import_matmul(Call *call) {
    Value *a = arg_float(call, "self");
    Value *b = arg_float(call, arg_json(call, "vec")      ? "vec"
                               : arg_json(call, "tensor") ? "tensor"
                                                          : "other");
    if (a->shape.rank == 1) a = build_reshape(call->b, a, SHAPE(1, a->shape.dims[0]));
    if (b->shape.rank == 1) b = build_reshape(call->b, b, SHAPE(b->shape.dims[0], 1));
    return as_result(call, make_matmul(call, a, b));
}

static Value *import_outer(Call *call) {
    Value *column = arg_operand(call, "self", call->result.type);
    column = build_reshape(call->b, column, SHAPE(value_elements(column), 1));
    return make_binary(call, OP_MUL, column, arg_operand(call, "vec2", call->result.type));
}

const Operator matrix_operators[] = {
    {"linear", import_linear},        {"mm bmm", import_mm},
    {"addmm", import_addmm, false},   {"baddbmm", import_addmm, true},
    {"matmul mv dot", import_matmul}, {"outer", import_outer},
    {"einsum", import_einsum},        {0},
};

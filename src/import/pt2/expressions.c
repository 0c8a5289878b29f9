#include "import/pt2/expressions.h"

Value *make_scalar(Call *call, Type type, double number) {
    if (type == BOOL) number = number != 0;
    if (type != F32)
        number = fmin(fmax(number, (double)type_info[type].min), (double)type_info[type].max);
    return build_filled(call->b->graph, type, (Shape){0}, number);
}

Value *make_constant(Call *call, Type type, Shape shape, const void *data) {
    Graph *graph = call->b->graph;
    Value *value = value_new(graph, type, shape, (Quant){0});
    value->data = pool_copy(graph->pool, data, value_bytes(value));
    return value;
}

Value *make_cast(Call *call, Value *x, Type type) {
    if (is_quantised(&x->quant)) refuse(call, "it computes on quantised codes");
    if (x->type == type) return x;
    if (type == BOOL) return make_compare(call, IS_NOT_EQUAL, x, make_scalar(call, x->type, 0));
    if (x->type == F32) x = make_truncated(call, x);
    return build_convert(call->b, x, type, (Quant){0}, ROUND_NEAREST);
}

Value *make_broadcast(Call *call, Value *x, Shape shape) {
    if (!shape_is_valid(&shape)) refuse(call, "a tensor is empty or too large");
    if (value_elements(x) == shape_elements(&shape)) return build_reshape(call->b, x, shape);
    require(call, x->shape.rank <= shape.rank, "a shape that it broadcasts to");
    x = build_reshape(call->b, x, shape_with_rank(&x->shape, shape.rank));
    return BUILD(call->b, OP_BROADCAST, ATTRIBUTES(.shape = shape), x);
}

Value *make_binary(Call *call, Op op, Value *x, Value *y) {
    require(call, x->type == y->type, "operands of one type");
    return BUILD(call->b, op, ATTRIBUTES(), x, y);
}

Value *make_with_number(Call *call, Op op, Value *x, double y) {
    if (((op == OP_ADD || op == OP_SUB) && y == 0) || ((op == OP_MUL || op == OP_DIV) && y == 1))
        return x;
    return make_binary(call, op, x, make_scalar(call, x->type, y));
}

Value *make_function(Call *call, Function function, Value *x) {
    return BUILD(call->b, OP_FUNCTION, ATTRIBUTES(.function = function), x);
}

Value *make_power(Call *call, Value *x, double exponent) {
    return BUILD(call->b, OP_FUNCTION, ATTRIBUTES(.function = FN_POW, .alpha = (float)exponent), x);
}

Value *make_truncated(Call *call, Value *x) {
    const Node *rounded = made_by(x, OP_FUNCTION);
    Function function = rounded ? rounded->attributes.function : FN_ABS;
    if (function == FN_FLOOR || function == FN_CEIL || function == FN_ROUND) return x;
    Value *magnitude = make_function(call, FN_FLOOR, make_function(call, FN_ABS, x));
    return make_binary(call, OP_MUL, magnitude, make_function(call, FN_SIGN, x));
}

Value *make_negated(Call *call, Value *x) {
    if (x->type == F32) return make_function(call, FN_NEG, x);
    return make_binary(call, OP_SUB, make_scalar(call, x->type, 0), x);
}

Value *make_clamp(Call *call, Value *x, double min, double max) {
    return BUILD(call->b, OP_CLAMP, ATTRIBUTES(.min = (float)fmin(min, max), .max = (float)max), x);
}

Value *make_compare(Call *call, Predicate predicate, Value *x, Value *y) {
    require(call, x->type == y->type, "operands of one type");
    return BUILD(call->b, OP_COMPARE, ATTRIBUTES(.predicate = predicate), x, y);
}

Value *make_not(Call *call, Value *x) {
    return make_compare(call, IS_EQUAL, x, make_scalar(call, x->type, 0));
}

Value *make_where(Call *call, Value *condition, Value *if_true, Value *if_false) {
    require(call, if_true->type == if_false->type, "operands of one type");
    return BUILD(call->b, OP_WHERE, ATTRIBUTES(), condition, if_true, if_false);
}

Value *make_reduce(Call *call, Op op, Value *x, int axis) {
    if (!x->shape.rank) return x;
    Attributes attributes = ATTRIBUTES();
    attributes.reduced[axis] = 1;
    return BUILD(call->b, op, attributes, x);
}

Value *make_concat(Call *call, Values parts, int axis) {
    if (parts.count == 1) return parts.items[0];
    for (int i = 1; i < parts.count; i++)
        require(call, parts.items[i]->type == parts.items[0]->type, "operands of one type");
    return node_result(
        build_node(call->b, OP_CONCAT, ATTRIBUTES(.axis = axis), parts.items, parts.count));
}

Value *make_transposed(Call *call, Value *x) {
    int rank = x->shape.rank;
    require(call, rank >= 2, "a matrix");
    return build_move_axis(call->b, x, rank - 1, rank - 2);
}

Value *make_gather(Call *call, Value *x, int axis, Value *indices) {
    return BUILD(call->b, OP_GATHER, ATTRIBUTES(.axis = axis), x, indices);
}

Value *make_mixed_axis(Call *call, Value *x, int axis, int size, const float *matrix) {
    int last = x->shape.rank - 1;
    Value *weights = make_constant(call, F32, SHAPE(size, x->shape.dims[axis]), matrix);
    Value *mixed = make_linear(call, build_move_axis(call->b, x, axis, last), weights, NULL);
    return build_move_axis(call->b, mixed, last, axis);
}

static Value *dequantised_constant(Call *call, const Value *codes) {
    Value *constant = make_constant(call, codes->type, codes->shape, constant_data(call, codes));
    constant->quant = codes->quant;
    return build_convert(call->b, constant, F32, (Quant){0}, ROUND_NEAREST);
}

Value *permute_weights(Call *call, Value *weights, const int *perm) {
    int joint[MAX_RANK];
    const Node *earlier = made_by(weights, OP_PERMUTE);
    for (int axis = 0; axis < weights->shape.rank; axis++)
        joint[axis] = earlier ? earlier->attributes.perm[perm[axis]] : perm[axis];
    if (earlier) weights = node_input(earlier, 0);
    Value *codes = frozen_codes(weights);
    if (!codes) return build_permute(call->b, weights, joint);
    Value *moved = build_permute(call->b, codes, joint);
    return moved == codes ? weights : dequantised_constant(call, moved);
}

Value *reshape_weights(Call *call, Value *weights, Shape shape) {
    Value *codes = frozen_codes(weights);
    if (!codes || shape_equal(&codes->shape, &shape) ||
        (codes->quant.scales && (codes->quant.axis != 0 || codes->shape.dims[0] != shape.dims[0])))
        return build_reshape(call->b, weights, shape);
    return dequantised_constant(call, build_reshape(call->b, codes, shape));
}

Shape shape_with_axis(Call *call, Shape shape, int axis, int size) {
    if (shape.rank == MAX_RANK) refuse(call, "it needs more than 8 axes");
    for (int i = shape.rank++; i > axis; i--) shape.dims[i] = shape.dims[i - 1];
    shape.dims[axis] = size;
    return shape;
}

Shape shape_without_axis(Shape shape, int axis) {
    if (!shape.rank) return shape;
    for (int i = axis + 1; i < shape.rank; i++) shape.dims[i - 1] = shape.dims[i];
    shape.dims[--shape.rank] = 0;
    return shape;
}

const void *constant_data(Call *call, const Value *value) {
    const void *data = known_data(call->scope->importer, value);
    if (!data) refuse(call, "an argument that must be constant depends on the input");
    return data;
}

bool is_scalar_constant(Call *call, const Value *value, double *number) {
    if (made_by(value, OP_BROADCAST)) value = node_input(value->producer, 0);
    const void *data = value_elements(value) == 1 ? known_data(call->scope->importer, value) : NULL;
    if (data) *number = element_get(value->type, data, 0);
    return data != NULL;
}

Value *make_band(Call *call, const Shape *shape, int lowest, int highest) {
    require(call, shape->rank >= 2, "a matrix");
    int rows = shape->dims[shape->rank - 2], columns = shape_last(shape);
    Value *band = value_new(call->b->graph, BOOL, SHAPE(rows, columns), (Quant){0});
    uint8_t *inside = NEW_ARRAY(call->b->graph->pool, uint8_t, value_elements(band));
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            inside[row * columns + column] = column - row >= lowest && column - row <= highest;
    band->data = inside;
    return band;
}

Value *make_image(Call *call, Value *x, int spatial_axes) {
    if (spatial_axes > 2) refuse(call, "it has three spatial axes");
    require(call, x->shape.rank == spatial_axes + 1 || x->shape.rank == spatial_axes + 2,
            "an image");
    x = build_reshape(call->b, x, shape_with_rank(&x->shape, spatial_axes + 2));
    x = build_move_axis(call->b, x, 1, spatial_axes + 1);
    return spatial_axes == 2 ? x : build_reshape(call->b, x, shape_with_axis(call, x->shape, 2, 1));
}

Value *make_channels_first(Call *call, Value *image, int spatial_axes) {
    if (spatial_axes == 1)
        image = build_reshape(call->b, image, shape_without_axis(image->shape, 2));
    Value *x = build_move_axis(call->b, image, spatial_axes + 1, 1);
    bool batched = call->result.shape.rank == x->shape.rank;
    return batched ? x : build_reshape(call->b, x, shape_without_axis(x->shape, 0));
}

int result_extent(const Call *call, int spatial_axes, int index) {
    const Shape *shape = &call->result.shape;
    require(call, shape->rank > spatial_axes, "an image as its result");
    return index < spatial_axes ? shape->dims[shape->rank - spatial_axes + index] : 1;
}

Value *as_result(Call *call, Value *x) {
    return build_reshape(call->b, x, call->result.shape);
}

// Operators that rearrange, join or pad tensors.
#include "import/tflite/importer.h"
#include "ir/query.h"

CONVERTER(squeeze) {
    set_result(im, 0, operand(im, 0));
}

// The file's own shape for the result settles all but several open axes.
CONVERTER(reshape) {
    Value *x = operand(im, 0);
    if (open_axis_count(im, 0) > 1 && has_operand(im, 1)) {
        Shape shape = operand_shape(im, 1);
        for (int axis = 0; axis < shape.rank; axis++)
            if (shape.dims[axis] < 0) shape = with_axis_inferred(shape, axis, value_elements(x));
        x = build_reshape(im->b, x, shape);
    }
    set_result(im, 0, x);
}

static Value *with_unit_axis(Importer *im, Value *x, int axis) {
    if (x->shape.rank == MAX_RANK) fail(im->cx, "it needs more than %d axes", MAX_RANK);
    Shape shape = shape_with_rank(&x->shape, x->shape.rank + 1);
    for (int i = 0; i <= axis; i++) shape.dims[i] = i < axis ? x->shape.dims[i] : 1;
    return build_reshape(im->b, x, shape);
}

CONVERTER(expand_dims) {
    Value *x = operand(im, 0);
    if (open_axis_count(im, 0) > 1)
        x = with_unit_axis(im, x, operand_axis(im, 1, x->shape.rank + 1));
    set_result(im, 0, x);
}

CONVERTER(transpose) {
    Value *x = operand(im, 0);
    int perm[MAX_RANK];
    operand_exact_ints(im, 1, perm, x->shape.rank);
    for (int i = 0; i < x->shape.rank; i++) perm[i] = positive_axis(im, perm[i], x->shape.rank);
    set_result(im, 0, build_permute(im->b, x, perm));
}

static void broadcast_to_result(Importer *im, Value *x, Shape shape) {
    set_result(im, 0, BUILD(im->b, OP_BROADCAST, ATTRIBUTES(.shape = shape), x));
}

CONVERTER(broadcast) {
    broadcast_to_result(im, operand(im, 0), result_shape(im, 1));
}

CONVERTER(fill) {
    broadcast_to_result(im, operand(im, 1), result_shape(im, 0));
}

// TFLite Micro writes the code 0, whatever the zero point.
CONVERTER(zeros_like) {
    Tensor result = declared_result(im, 0);
    broadcast_to_result(im, build_constant(im->graph, result.type, (Shape){0}, result.quant, NULL),
                        stored_operand(im, 0)->shape);
}

static void set_result_to_sizes(Importer *im, const Shape *shape) {
    const void *sizes = pool_copy(im->graph->pool, shape->dims, sizeof shape->dims);
    set_result(im, 0, build_constant(im->graph, I32, SHAPE(shape->rank), (Quant){0}, sizes));
}

CONVERTER(shape) {
    set_result_to_sizes(im, &stored_operand(im, 0)->shape);
}

CONVERTER(broadcast_args) {
    Shape a = operand_shape(im, 0), b = operand_shape(im, 1), joint;
    if (!shape_broadcast(&a, &b, &joint)) fail(im->cx, "its shapes do not broadcast");
    set_result_to_sizes(im, &joint);
}

CONVERTER(tile) {
    Value *x = operand(im, 0);
    int multiples[MAX_RANK];
    operand_exact_ints(im, 1, multiples, x->shape.rank);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int copies = multiples[axis];
        if (copies == 1) continue;
        Shape tiled = x->shape;
        int outer = shape_product(&tiled, 0, axis), inner = shape_product(&tiled, axis, tiled.rank);
        x = BUILD(im->b, OP_BROADCAST, ATTRIBUTES(.shape = SHAPE(outer, copies, inner)),
                  build_reshape(im->b, x, SHAPE(outer, 1, inner)));
        tiled.dims[axis] *= copies;
        x = build_reshape(im->b, x, tiled);
    }
    set_result(im, 0, x);
}

static bool is_empty_operand(const Importer *im, int index) {
    int64_t tensor = flat_int_at(im->inputs, index);
    return tensor >= 0 && tensor < im->tensors.count && im->values[tensor] == &im->nothing;
}

// A loop adds to its list of results at each step. That stays one flat concatenation.
static void add_part(Importer *im, Values *parts, Value *part, int axis) {
    const Node *list = im->step ? made_by(part, OP_CONCAT) : NULL;
    if (list && list->attributes.axis == axis)
        for (int i = 0; i < list->inputs.count; i++)
            VEC_PUSH(im->file->scratch, parts, node_input(list, i));
    else
        VEC_PUSH(im->file->scratch, parts, part);
}

static Value *join(Importer *im, int axis_option, bool on_new_axis) {
    Tensor result = declared_result(im, 0);
    int axis = positive_axis(im, option_int(im, axis_option, 0), result.shape.rank);
    Values parts = {0};
    for (int i = 0; i < im->inputs.count; i++) {
        if (is_empty_operand(im, i)) continue;
        Value *part = operand_encoded_as(im, i, result);
        add_part(im, &parts, on_new_axis ? with_unit_axis(im, part, axis) : part, axis);
    }
    return node_result(
        build_node(im->b, OP_CONCAT, ATTRIBUTES(.axis = axis), parts.items, parts.count));
}

CONVERTER(concatenation) {
    enum { AXIS, ACTIVATION };
    set_result(im, 0, clamp_by_option(im, join(im, AXIS, false), ACTIVATION));
}

CONVERTER(pack) {
    enum { AXIS = 1 };
    set_result(im, 0, join(im, AXIS, true));
}

// Pairs of amounts, before and after, for `count` axes from `first_axis`.
static Attributes read_margins(Importer *im, int index, int first_axis, int count) {
    int amounts[2 * MAX_RANK];
    operand_exact_ints(im, index, amounts, 2 * count);
    Attributes a = ATTRIBUTES();
    for (int i = 0; i < count; i++) {
        a.before[first_axis + i] = amounts[2 * i];
        a.after[first_axis + i] = amounts[2 * i + 1];
    }
    return a;
}

CONVERTER(pad) {
    Value *x = operand(im, 0);
    Attributes a = read_margins(im, 1, 0, x->shape.rank);
    if (has_operand(im, 2)) a.alpha = (float)operand_number(im, 2);
    set_result(im, 0, BUILD(im->b, OP_PAD, a, x));
}

// Unlike reflection, this repeats the element at the edge.
static Value *pad_symmetrically(Importer *im, Value *x, int axis, int before, int after) {
    int size = x->shape.dims[axis];
    if (MIN(before, after) < 0 || MAX(before, after) > size)
        fail(im->cx, "its padding must fit the axis");
    int count = before + size + after;
    int32_t *indices = NEW_ARRAY(im->file->scratch, int32_t, count);
    for (int i = 0, at = -before; i < count; i++, at++)
        indices[i] = at < 0 ? -1 - at : at >= size ? 2 * size - 1 - at : at;
    return count == size ? x : gather_listed(im, x, axis, indices, count);
}

CONVERTER(mirror_pad) {
    enum { IS_SYMMETRIC };
    Value *x = operand(im, 0);
    Attributes a = read_margins(im, 1, 0, x->shape.rank);
    a.pad_mode = PAD_REFLECT;
    if (option_byte(im, IS_SYMMETRIC))
        for (int axis = 0; axis < x->shape.rank; axis++)
            x = pad_symmetrically(im, x, axis, a.before[axis], a.after[axis]);
    else
        x = BUILD(im->b, OP_PAD, a, x);
    set_result(im, 0, x);
}

static Value *shuffle(Importer *im, Value *x, Shape split, const int *perm) {
    return build_permute(im->b, build_reshape(im->b, x, split), perm);
}

static int block_size(const Importer *im, const Value *x) {
    int size = option_int(im, 0, 0);
    if (size < 1 || x->shape.rank != 4)
        fail(im->cx, "it needs four axes and a positive block size");
    return size;
}

CONVERTER(depth_to_space) {
    Value *x = operand(im, 0);
    int block = block_size(im, x), *dims = x->shape.dims;
    Shape split = SHAPE(dims[0] * dims[1], dims[2], block, dims[3] / block);
    set_result(im, 0, shuffle(im, x, split, (int[]){0, 2, 1, 3}));
}

CONVERTER(space_to_depth) {
    Value *x = operand(im, 0);
    int block = block_size(im, x), *dims = x->shape.dims;
    int columns = dims[2] / block;
    Shape split = SHAPE(dims[0] * (dims[1] / block), block, columns, columns ? block * dims[3] : 0);
    set_result(im, 0, shuffle(im, x, split, (int[]){0, 2, 1, 3}));
}

// The two operators between space and batch take [N,H,W,C] or [N,H,C]; the latter gets W = 1.
static Value *read_blocks(Importer *im, int blocks[2], Attributes *margins) {
    Value *x = operand(im, 0);
    const int *dims = x->shape.dims, spatial = x->shape.rank - 2;
    if (spatial != 1 && spatial != 2) fail(im->cx, "it needs three or four axes");
    blocks[1] = 1;
    operand_exact_ints(im, 1, blocks, spatial);
    if (MIN(blocks[0], blocks[1]) < 1) fail(im->cx, "its blocks must be positive");
    *margins = read_margins(im, 2, 1, spatial);
    return spatial == 1 ? build_reshape(im->b, x, SHAPE(dims[0], dims[1], 1, dims[2])) : x;
}

CONVERTER(space_to_batch) {
    int blocks[2];
    Attributes margins;
    Value *x = read_blocks(im, blocks, &margins);
    x = BUILD(im->b, OP_PAD, margins, x);
    const int *dims = x->shape.dims;
    Shape split =
        SHAPE(dims[0], dims[1] / blocks[0], blocks[0], dims[2] / blocks[1], blocks[1], dims[3]);
    set_result(im, 0, shuffle(im, x, split, (int[]){2, 4, 0, 1, 3, 5}));
}

CONVERTER(batch_to_space) {
    int blocks[2];
    Attributes crops;
    Value *x = read_blocks(im, blocks, &crops);
    const int *dims = x->shape.dims, batch = dims[0] / blocks[0] / blocks[1];
    x = shuffle(im, x, SHAPE(blocks[0], blocks[1], batch, dims[1], dims[2], dims[3]),
                (int[]){2, 3, 0, 4, 1, 5});
    x = build_reshape(im->b, x, SHAPE(batch, dims[1] * blocks[0], dims[2] * blocks[1], dims[3]));
    for (int axis = 1; axis <= 2; axis++) {
        int64_t kept = (int64_t)x->shape.dims[axis] - crops.before[axis] - crops.after[axis];
        x = build_slice(im->b, x, axis, crops.before[axis], (int)CLAMP(kept, 0, INT32_MAX));
    }
    set_result(im, 0, x);
}

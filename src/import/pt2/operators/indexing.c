// Reads and writes by index tensors. Constant indices that spell a slice or a padding become one.
#include "import/pt2/expressions.h"

enum { MAX_RUNTIME_WRITES = 256 }; // each is a pass over the whole tensor

static int padded_source(int position, int size, PadMode mode) {
    if (mode == PAD_REPLICATE) return CLAMP(position, 0, size - 1);
    return position < 0 ? -position : position >= size ? 2 * (size - 1) - position : position;
}

// Null unless the positions are the whole axis with that kind of padding around it.
static Value *match_padding(Call *call, Value *x, int axis, const int32_t *positions, int count,
                            PadMode mode) {
    int size = x->shape.dims[axis], before = mode == PAD_REFLECT ? positions[0] : 0;
    while (mode == PAD_REPLICATE && before + size < count && positions[before + 1] == 0) before++;
    int after = count - size - before;
    if (after < 0 || (mode == PAD_REFLECT && after >= size)) return NULL;
    for (int i = 0; i < count; i++)
        if (positions[i] != padded_source(i - before, size, mode)) return NULL;
    Attributes a = ATTRIBUTES(.pad_mode = mode);
    // run_decompositions() pads one axis at a time.
    const Node *earlier = made_by(x, OP_PAD);
    if (earlier && earlier->attributes.pad_mode == mode && !earlier->attributes.before[axis] &&
        !earlier->attributes.after[axis]) {
        a = earlier->attributes;
        x = node_input(earlier, 0);
    }
    a.before[axis] = before;
    a.after[axis] = after;
    return BUILD(call->b, OP_PAD, a, x);
}

Value *make_selection(Call *call, Value *x, int axis, const int32_t *positions, int count) {
    int step = count > 1 ? positions[1] - positions[0] : 1, size = x->shape.dims[axis];
    bool is_slice = step != 0, is_repetition = count % size == 0;
    for (int i = 0; i < count; i++) {
        is_slice &= positions[i] == positions[0] + (int64_t)i * step;
        is_repetition = is_repetition && positions[i] == i / (count / size);
    }
    if (is_slice) return make_strided_slice(call, x, axis, positions[0], step, count);
    if (is_repetition) return make_repeated(call, x, axis, count, true);
    Value *y = match_padding(call, x, axis, positions, count, PAD_REFLECT);
    if (!y) y = match_padding(call, x, axis, positions, count, PAD_REPLICATE);
    return y ? y : make_gather(call, x, axis, make_constant(call, I32, SHAPE(count), positions));
}

Value *make_windows(Call *call, int count, int stride, int size, int dilation) {
    Value *windows = build_constant(call->b->graph, I32, SHAPE(count, size), (Quant){0}, NULL);
    for (int i = 0; i < count * size; i++)
        ((int32_t *)windows->data)[i] = i / size * stride + i % size * dilation;
    return windows;
}

// 0, 1, 2... times `step`, along one axis of a tensor of that rank.
static Value *counting(Call *call, int rank, int axis, int count, int step) {
    Shape shape = shape_with_rank(&(Shape){0}, rank);
    shape.dims[axis] = count;
    return build_reshape(call->b, make_windows(call, count, step, 1, 0), shape);
}

// Indices into an axis of `size`, none of them negative if `may_wrap` or if they are constant.
static Value *checked_indices(Call *call, Value *indices, int size, bool may_wrap) {
    if (indices->type == BOOL || indices->type == F32) refuse(call, "it selects by a mask");
    indices = make_cast(call, indices, I32);
    const int32_t *data = known_data(call->scope->importer, indices);
    if (!data) {
        if (!may_wrap || made_by(indices, OP_ARGMAX) || made_by(indices, OP_TOP_K)) return indices;
        Value *is_negative = make_compare(call, IS_LESS, indices, make_scalar(call, I32, 0));
        return make_where(call, is_negative, make_with_number(call, OP_ADD, indices, size),
                          indices);
    }
    Value *result = make_constant(call, I32, indices->shape, data);
    for (int i = 0; i < value_elements(result); i++) {
        require(call, data[i] >= -size && data[i] < size, "indices within the axis");
        if (data[i] < 0) ((int32_t *)result->data)[i] += size;
    }
    return result;
}

static Value *gathered(Call *call, Value *x, int axis, Value *indices) {
    const int32_t *data = known_data(call->scope->importer, indices);
    int count = value_elements(indices), longest = 1;
    for (int i = 0; i < indices->shape.rank; i++) longest = MAX(longest, indices->shape.dims[i]);
    if (!data || longest < count) return make_gather(call, x, axis, indices);
    Shape shape = shape_without_axis(x->shape, axis);
    for (int i = 0; i < indices->shape.rank; i++)
        shape = shape_with_axis(call, shape, axis + i, indices->shape.dims[i]);
    return build_reshape(call->b, make_selection(call, x, axis, data, count), shape);
}

static Value *import_embedding(Call *call) {
    Value *table = arg_tensor(call, "weight");
    require(call, table->shape.rank == 2, "a table");
    return make_gather(
        call, table, 0,
        checked_indices(call, arg_tensor(call, "indices"), table->shape.dims[0], false));
}

// The first offset is always 0, so that of a lone bag need not be constant.
static int bag_length(Call *call, int count, int bags) {
    const Value *offsets = arg_tensor(call, "offsets");
    bool has_end = arg_flag(call, "include_last_offset", false);
    require(call, offsets->type == I32 && value_elements(offsets) == bags + has_end, "offsets");
    if (value_elements(offsets) == 1) return count;
    const int32_t *starts = known_data(call->scope->importer, offsets);
    bool regular = starts && count % bags == 0;
    for (int i = 0; regular && i < bags + has_end; i++) regular = starts[i] == i * (count / bags);
    if (!regular) refuse(call, "its bags may differ in length; pad them, and set padding_idx");
    return count / bags;
}

static Value *import_embedding_bag(Call *call) {
    enum { SUM, MEAN, GREATEST };
    require(call, call->result.shape.rank == 2, "a row for each bag");
    Value *indices = arg_tensor(call, "indices"), *rows = import_embedding(call);
    int bags = call->result.shape.dims[0], length = bag_length(call, value_elements(indices), bags);
    int mode = arg_int(call, "mode", SUM), padding = arg_int(call, "padding_idx", -1);
    Shape column = SHAPE(bags, length, 1);
    rows = build_reshape(call->b, rows, SHAPE(bags, length, shape_last(&rows->shape)));
    if (arg_json(call, "per_sample_weights"))
        rows = make_binary(call, OP_MUL, rows,
                           build_reshape(call->b, arg_float(call, "per_sample_weights"), column));
    if (padding < 0) {
        Op op = mode == SUM ? OP_SUM : mode == MEAN ? OP_MEAN : OP_REDUCE_MAX;
        return as_result(call, make_reduce(call, op, rows, 1));
    }
    if (mode == GREATEST) refuse(call, "it has both mode='max' and a padding_idx");
    Value *padded = make_compare(call, IS_EQUAL, build_reshape(call->b, indices, column),
                                 make_scalar(call, I32, padding));
    Value *sum =
        make_reduce(call, OP_SUM, make_where(call, padded, make_scalar(call, F32, 0), rows), 1);
    if (mode == SUM) return as_result(call, sum);
    Value *count = make_reduce(call, OP_SUM, make_cast(call, make_not(call, padded), F32), 1);
    return as_result(call, make_binary(call, OP_DIV, sum, make_clamp(call, count, 1, INFINITY)));
}

static int arg_indexed_axis(Call *call, const Value *x) {
    if (!x->shape.rank) refuse(call, "it indexes a scalar");
    return arg_axis(call, "dim", 0, x->shape.rank);
}

static Value *arg_indices(Call *call, const Value *x, int axis) {
    return checked_indices(call, arg_tensor(call, arg_json(call, "index") ? "index" : "indices"),
                           x->shape.dims[axis], false);
}

static Value *import_index_select(Call *call) {
    Value *x = arg_tensor(call, "self");
    int axis = arg_indexed_axis(call, x);
    return as_result(call, gathered(call, x, axis, arg_indices(call, x, axis)));
}

Value *make_taken_along(Call *call, Value *x, int axis, Value *indices, const Shape *result) {
    int rank = x->shape.rank, strides[MAX_RANK];
    Value *offsets = make_scalar(call, I32, 0);
    require(call, indices->shape.rank == rank && result->rank == rank, "indices of its own rank");
    shape_strides(&x->shape, strides);
    for (int i = 0; i < rank; i++) {
        int count = MIN(result->dims[i], x->shape.dims[i]);
        if (i != axis)
            offsets =
                make_binary(call, OP_ADD, offsets, counting(call, rank, i, count, strides[i]));
    }
    indices =
        make_binary(call, OP_ADD, make_with_number(call, OP_MUL, indices, strides[axis]), offsets);
    return make_gather(call, build_reshape(call->b, x, SHAPE(value_elements(x))), 0, indices);
}

static Value *import_gather(Call *call) {
    Value *x = arg_tensor(call, "self");
    int axis = arg_indexed_axis(call, x);
    return make_taken_along(call, x, axis, arg_indices(call, x, axis), &call->result.shape);
}

// x[indices] as one gather: the indexed axes are brought together and merged.
typedef struct {
    Value *merged, *indices;
    int axis;
    Shape arranged;        // before merging
    int inverse[MAX_RANK]; // the permutation from there back to x
} Indexing;

static Indexing plan_indexing(Call *call, Value *x, Values indices) {
    int rank = x->shape.rank, first = -1, last = -1, count = 0;
    require(call, indices.count <= rank, "no more indices than axes");
    for (int axis = 0; axis < indices.count; axis++) {
        if (!indices.items[axis]) continue;
        if (!count++) first = axis;
        last = axis;
    }
    require(call, count > 0, "an index");
    // As in NumPy, indices that are not adjacent put their axes first.
    Indexing plan = {.axis = last - first + 1 == count ? first : 0};
    int perm[MAX_RANK] = {0}, indexed = 0, others = 0, size = 1;
    for (int axis = 0; axis < rank; axis++) {
        Value *index = axis < indices.count ? indices.items[axis] : NULL;
        int at = index ? plan.axis + indexed++ : others < plan.axis ? others++ : count + others++;
        perm[at] = axis;
        plan.inverse[axis] = at;
        if (!index) continue;
        size *= x->shape.dims[axis];
        index = checked_indices(call, index, x->shape.dims[axis], true);
        if (plan.indices)
            index = make_binary(call, OP_ADD,
                                make_with_number(call, OP_MUL, plan.indices, x->shape.dims[axis]),
                                index);
        plan.indices = index;
    }
    x = build_permute(call->b, x, perm);
    Shape merged = plan.arranged = x->shape;
    for (int i = 1; i < count; i++) merged = shape_without_axis(merged, plan.axis);
    merged.dims[plan.axis] = size;
    plan.merged = build_reshape(call->b, x, merged);
    return plan;
}

// Null unless the last axes have an index each that varies along an axis of its own, as in
// x[..., rows[:, None], columns].
static Value *match_separable(Call *call, Value *x, Values indices) {
    int rank = x->shape.rank, first = 0;
    while (first < indices.count && !indices.items[first]) first++;
    if (indices.count != rank || call->result.shape.rank != rank) return NULL;
    for (int axis = first; axis < rank; axis++) {
        const Value *index = indices.items[axis];
        if (!index || index->shape.rank != rank - axis ||
            index->shape.dims[0] != value_elements(index))
            return NULL;
    }
    for (int axis = first; axis < rank; axis++) {
        Value *index =
            build_reshape(call->b, indices.items[axis], SHAPE(value_elements(indices.items[axis])));
        x = gathered(call, x, axis, checked_indices(call, index, x->shape.dims[axis], true));
    }
    return x;
}

static Value *import_index(Call *call) {
    Value *x = arg_tensor(call, "self");
    Values indices = arg_tensors(call, "indices");
    Value *y = match_separable(call, x, indices);
    if (y) return y;
    Indexing plan = plan_indexing(call, x, indices);
    return gathered(call, plan.merged, plan.axis, plan.indices);
}

// Replaces x[..., indices[j], ...] by parts[..., j, ...] for each j along the axis. Both have the
// rank of x, and broadcast on the other axes.
static Value *write_each(Call *call, Value *x, int axis, Value *indices, Value *parts) {
    int count = indices->shape.dims[axis];
    if (count > MAX_RUNTIME_WRITES)
        refuse(call, "it writes to over 256 places that are chosen at run time");
    Value *positions = counting(call, x->shape.rank, axis, x->shape.dims[axis], 1);
    for (int j = 0; j < count; j++) {
        Value *chosen =
            make_compare(call, IS_EQUAL, positions, build_slice(call->b, indices, axis, j, 1));
        x = make_where(call, chosen,
                       parts->shape.rank ? build_slice(call->b, parts, axis, j, 1) : parts, x);
    }
    return x;
}

static Value *put(Call *call, Value *x, int axis, Value *indices, Value *values) {
    Shape spread = make_gather(call, x, axis, indices)->shape, flat = x->shape;
    flat.dims[axis] = value_elements(indices);
    values = build_reshape(call->b, make_broadcast(call, values, spread), flat);
    const int32_t *positions = known_data(call->scope->importer, indices);
    if (positions) return write_positions(call->b, x, values, axis, positions);
    Shape along = shape_with_rank(&(Shape){0}, x->shape.rank);
    along.dims[axis] = flat.dims[axis];
    return write_each(call, x, axis, build_reshape(call->b, indices, along), values);
}

// x[mask] = number, or null for any other indices.
static Value *match_masked_write(Call *call, Value *x, Values indices, Value *values) {
    int axis = 0;
    while (axis < indices.count - 1 && !indices.items[axis]) axis++;
    Value *mask = axis == indices.count - 1 ? indices.items[axis] : NULL;
    if (!mask || mask->type != BOOL || value_elements(values) != 1) return NULL;
    Shape shape = mask->shape;
    while (axis + shape.rank < x->shape.rank) shape.dims[shape.rank++] = 1;
    return make_where(call, build_reshape(call->b, mask, shape),
                      build_reshape(call->b, values, (Shape){0}), x);
}

static Value *import_index_put(Call *call) {
    if (arg_flag(call, "accumulate", false)) refuse(call, "it accumulates");
    Value *x = arg_tensor(call, "self"), *values = arg_operand(call, "values", x->type);
    Values indices = arg_tensors(call, "indices");
    Value *y = match_masked_write(call, x, indices, values);
    if (y) return y;
    Indexing plan = plan_indexing(call, x, indices);
    y = put(call, plan.merged, plan.axis, plan.indices, values);
    return build_permute(call->b, build_reshape(call->b, y, plan.arranged), plan.inverse);
}

static Value *import_index_copy(Call *call) {
    Value *x = arg_tensor(call, "self");
    int axis = arg_indexed_axis(call, x);
    Value *indices = arg_indices(call, x, axis);
    return put(call, x, axis, indices,
               arg_operand(call, call->variant ? "value" : "source", x->type));
}

static Value *import_scatter(Call *call) {
    Value *x = arg_tensor(call, "self");
    int axis = arg_indexed_axis(call, x);
    Value *indices = arg_indices(call, x, axis),
          *parts = arg_operand(call, call->variant ? "value" : "src", x->type);
    Shape others = shape_without_axis(x->shape, axis),
          own = shape_without_axis(indices->shape, axis);
    if (indices->shape.rank != x->shape.rank || !shape_equal(&others, &own) ||
        (parts->shape.rank && !shape_equal(&parts->shape, &indices->shape)))
        refuse(call, "its indices cover only part of the tensor");
    return write_each(call, x, axis, indices, parts);
}

static Value *import_one_hot(Call *call) {
    Value *x = arg_operand(call, "self", I32);
    x = build_reshape(call->b, x, shape_with_axis(call, x->shape, x->shape.rank, 1));
    return make_compare(call, IS_EQUAL, x,
                        counting(call, 1, 0, shape_last(&call->result.shape), 1));
}

static Value *import_unfold(Call *call) {
    Value *x = arg_tensor(call, "self");
    if (!x->shape.rank) refuse(call, "it unfolds a scalar");
    int axis = arg_axis(call, "dimension", 0, x->shape.rank),
        size = shape_last(&call->result.shape);
    int count = call->result.shape.dims[axis], step = arg_int(call, "step", 1);
    require(call, step > 0 && (int64_t)(count - 1) * step + size <= x->shape.dims[axis],
            "windows that fit");
    if (step == size) {
        Shape split = shape_with_axis(call, x->shape, axis, count);
        split.dims[axis + 1] = size;
        x = build_reshape(call->b, build_slice(call->b, x, axis, 0, count * size), split);
    } else {
        x = make_gather(call, x, axis, make_windows(call, count, step, size, 1));
    }
    return build_move_axis(call->b, x, axis + 1, x->shape.rank - 1);
}

// Where each element of a tensor lies in its storage.
static int64_t storage_position(const TensorInfo *info, int index) {
    int64_t position = info->offset;
    for (int axis = info->shape.rank - 1; axis >= 0; index /= info->shape.dims[axis--])
        position += index % info->shape.dims[axis] * info->strides[axis];
    return position;
}

// Any view, found from the strides that the file declares for it and for its input.
static Value *import_strided_view(Call *call) {
    const TensorInfo *source = &arg_slot(call, "self")->info, *view = &call->result;
    Value *x = arg_tensor(call, "self");
    if (source->offset == view->offset && same_element_order(source, view))
        return build_reshape(call->b, x, view->shape);
    int count = value_elements(x);
    int64_t extent = storage_position(source, count - 1) - source->offset + 1;
    if (extent > MAX_ELEMENTS) refuse(call, "its input is spread too widely");
    int32_t *element_at = NEW_ARRAY(call->pool, int32_t, extent); // from 1; 0 is outside x
    for (int i = 0; i < count; i++)
        element_at[storage_position(source, i) - source->offset] = i + 1;

    int32_t *elements = NEW_ARRAY(call->pool, int32_t, shape_elements(&view->shape));
    for (int i = 0; i < shape_elements(&view->shape); i++) {
        int64_t position = storage_position(view, i) - source->offset;
        if (position < 0 || position >= extent || !element_at[position])
            refuse(call, "it reads outside its input");
        elements[i] = element_at[position] - 1;
    }
    return make_gather(call, build_reshape(call->b, x, SHAPE(count)), 0,
                       make_constant(call, I32, view->shape, elements));
}

const Operator index_operators[] = {
    {"embedding", import_embedding},
    {"embedding_bag embedding_bag.padding_idx _embedding_bag _embedding_bag_forward_only",
     import_embedding_bag},
    {"index_select", import_index_select},
    {"gather take_along_dim", import_gather},
    {"index.Tensor _unsafe_index.Tensor", import_index},
    {"index_put _unsafe_index_put", import_index_put},
    {"index_copy", import_index_copy, false},
    {"index_fill.int_Scalar index_fill.int_Tensor", import_index_copy, true},
    {"scatter.src", import_scatter, false},
    {"scatter.value", import_scatter, true},
    {"one_hot", import_one_hot},
    {"unfold", import_unfold, .aliasing = VIEW},
    {"as_strided diagonal", import_strided_view, .aliasing = VIEW},
    {0},
};

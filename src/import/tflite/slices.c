// Operators that take a part of a tensor.
#include "import/tflite/importer.h"
#include "ir/query.h"

// Where a loop takes a run of its list of results, it takes those parts. Otherwise null.
static Value *listed_parts(Importer *im, const Value *x, const Attributes *slice) {
    const Node *list = im->step ? made_by(x, OP_CONCAT) : NULL;
    if (!list) return NULL;
    int axis = list->attributes.axis, begin = slice->begin[axis];
    Shape run = x->shape;
    run.dims[axis] = slice->shape.dims[axis];
    if (!shape_equal(&run, &slice->shape)) return NULL;
    Values parts = {0};
    for (int i = 0; i < list->inputs.count; i++) {
        Value *part = node_input(list, i);
        int from = MAX(begin, 0), to = MIN(begin + run.dims[axis], part->shape.dims[axis]);
        if (from < to)
            VEC_PUSH(im->file->scratch, &parts, build_slice(im->b, part, axis, from, to - from));
        begin -= part->shape.dims[axis];
    }
    return node_result(build_node(im->b, OP_CONCAT, list->attributes, parts.items, parts.count));
}

CONVERTER(slice) {
    Value *x = operand(im, 0);
    Attributes a = ATTRIBUTES(.shape = x->shape);
    operand_exact_ints(im, 1, a.begin, x->shape.rank);
    operand_exact_ints(im, 2, a.shape.dims, x->shape.rank);
    bool is_empty = false;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int begin = a.begin[axis], size = x->shape.dims[axis], *count = &a.shape.dims[axis];
        if (begin < 0 || begin > size || *count < -1 || *count > size - begin)
            fail(im->cx, "it must lie within its input");
        if (*count == -1) *count = size - begin;
        is_empty |= !*count;
    }
    if (is_empty && open_axis_count(im, 0)) {
        im->values[flat_int_at(im->outputs, 0)] = &im->nothing;
        return;
    }
    Value *parts = listed_parts(im, x, &a);
    set_result(im, 0, parts ? parts : BUILD(im->b, OP_SLICE, a, x));
}

enum { BEGIN_MASK, END_MASK, ELLIPSIS_MASK, NEW_AXIS_MASK, SHRINK_MASK, END_IS_OFFSET };

static bool is_masked(const Importer *im, int mask, int entry) {
    return (unsigned)option_int(im, mask, 0) >> entry & 1;
}

// As in Python: negative positions count from the end, and all are clamped.
static int64_t bound(int64_t position, int size, int step) {
    if (position < 0) position += size;
    return step > 0 ? CLAMP(position, 0, size) : CLAMP(position, -1, size - 1);
}

static void slice_axis(const Importer *im, Attributes *a, int axis, int entry, int begin, int end,
                       int step) {
    int size = a->shape.dims[axis];
    if (!step) fail(im->cx, "a stride is zero");
    int64_t first =
        is_masked(im, BEGIN_MASK, entry) ? (step > 0 ? 0 : size - 1) : bound(begin, size, step);
    int64_t stop = bound(option_byte(im, END_IS_OFFSET) ? first + end : end, size, step);
    if (is_masked(im, END_MASK, entry)) stop = step > 0 ? size : -1;
    int64_t count = (stop - first + step + (step > 0 ? -1 : 1)) / step;
    a->begin[axis] = (int)first;
    a->shape.dims[axis] = is_masked(im, SHRINK_MASK, entry) ? 1 : (int)count;
    a->step[axis] = a->shape.dims[axis] == 1 ? 1 : step;
}

// New axes and dropped ones appear when the result takes its declared shape.
CONVERTER(strided_slice) {
    enum { MAX_ENTRIES = 2 * MAX_RANK };
    Value *x = operand(im, 0);
    int begin[MAX_ENTRIES], end[MAX_ENTRIES], step[MAX_ENTRIES];
    int entries = operand_ints(im, 1, begin, MAX_ENTRIES), named_axes = 0;
    operand_exact_ints(im, 2, end, entries);
    operand_exact_ints(im, 3, step, entries);
    for (int i = 0; i < entries; i++)
        named_axes += !is_masked(im, ELLIPSIS_MASK, i) && !is_masked(im, NEW_AXIS_MASK, i);

    Attributes a = ATTRIBUTES(.shape = x->shape);
    for (int i = 0, axis = 0; i < entries; i++) {
        if (is_masked(im, ELLIPSIS_MASK, i)) {
            axis += MAX(x->shape.rank - named_axes, 0);
        } else if (!is_masked(im, NEW_AXIS_MASK, i)) {
            slice_axis(im, &a, positive_axis(im, axis++, x->shape.rank), i, begin[i], end[i],
                       step[i]);
        }
    }
    set_result(im, 0, BUILD(im->b, OP_SLICE, a, x));
}

CONVERTER(reverse) {
    Value *x = operand(im, 0);
    Attributes a = ATTRIBUTES(.shape = x->shape);
    int axes[MAX_RANK], count = operand_ints(im, 1, axes, MAX_RANK);
    for (int i = 0; i < count; i++) {
        int axis = positive_axis(im, axes[i], x->shape.rank);
        a.begin[axis] = x->shape.dims[axis] - 1;
        a.step[axis] = -1;
    }
    set_result(im, 0, BUILD(im->b, OP_SLICE, a, x));
}

// With no sizes, the parts are equal. A size of -1 takes what the others leave.
static void split(Importer *im, Value *x, int axis, const int *sizes) {
    int64_t spare = x->shape.dims[axis];
    for (int i = 0; sizes && i < im->outputs.count; i++) spare -= MAX(sizes[i], 0);
    for (int i = 0, begin = 0; i < im->outputs.count; i++) {
        int count = !sizes         ? (int)spare / im->outputs.count
                    : sizes[i] < 0 ? (int)MAX(spare, 0)
                                   : sizes[i];
        set_result(im, i, build_slice(im->b, x, axis, begin, count));
        begin += count;
    }
}

CONVERTER(split) {
    Value *x = operand(im, 1);
    split(im, x, operand_axis(im, 0, x->shape.rank), NULL);
}

CONVERTER(split_v) {
    Value *x = operand(im, 0);
    int *sizes = NEW_ARRAY(im->file->scratch, int, im->outputs.count);
    operand_exact_ints(im, 1, sizes, im->outputs.count);
    split(im, x, operand_axis(im, 2, x->shape.rank), sizes);
}

CONVERTER(unpack) {
    enum { AXIS = 1 };
    Value *x = operand(im, 0);
    split(im, x, positive_axis(im, option_int(im, AXIS, 0), x->shape.rank), NULL);
}

// A table of integers may stand for a float one.
static Value *looked_up_operand(Importer *im, int index) {
    if (declared_result(im, 0).type == F32)
        return dequantised_constant(im, stored_operand(im, index));
    return operand(im, index);
}

CONVERTER(gather) {
    enum { AXIS, BATCH_AXES };
    Value *x = looked_up_operand(im, 0), *indices = operand_encoded_as(im, 1, (Tensor){I32});
    int axis = positive_axis(im, option_int(im, AXIS, 0), x->shape.rank);
    int batch_axes = option_int(im, BATCH_AXES, 0);
    if (batch_axes &&
        shape_product(&x->shape, 0, batch_axes < 0 ? axis : MIN(batch_axes, axis)) != 1)
        fail(im->cx, "batch_dims needs a batch of one");
    set_result(im, 0, BUILD(im->b, OP_GATHER, ATTRIBUTES(.axis = axis), x, indices));
}

CONVERTER(embedding_lookup) {
    Value *table = looked_up_operand(im, 1);
    set_result(im, 0, BUILD(im->b, OP_GATHER, ATTRIBUTES(), table, operand(im, 0)));
}

static Value *flat_indices(Importer *im, const Value *x, Value *indices, int depth) {
    int count = value_elements(indices) / depth;
    if (depth == 1) return indices;
    if (!indices->data || indices->type != I32)
        fail(im->cx, "indices over several axes must be constant");
    int32_t *flat = NEW_ARRAY(im->graph->pool, int32_t, count);
    for (int i = 0; i < count * depth; i++) {
        int size = x->shape.dims[i % depth], index = ((const int32_t *)indices->data)[i];
        flat[i / depth] = flat[i / depth] * size + CLAMP(index, 0, size - 1);
    }
    return build_constant(im->graph, I32, SHAPE(count), (Quant){0}, flat);
}

CONVERTER(gather_nd) {
    Value *x = operand(im, 0), *indices = operand(im, 1);
    int depth = shape_last(&indices->shape);
    if (depth > x->shape.rank) fail(im->cx, "its indices name more axes than there are");
    int rows = shape_product(&x->shape, 0, depth);
    Value *table = build_reshape(im->b, x, SHAPE(rows, value_elements(x) / rows));
    set_result(im, 0,
               BUILD(im->b, OP_GATHER, ATTRIBUTES(), table, flat_indices(im, x, indices, depth)));
}

// Axis by axis, the update is joined with what lies before and after it.
static Value *updated(Importer *im, Value *x, Value *update, const int *start, int axis) {
    if (axis == x->shape.rank) return update;
    int size = x->shape.dims[axis], count = update->shape.dims[axis];
    int begin = CLAMP(start[axis], 0, size - count), end = begin + count, part_count = 0;
    Value *parts[3];
    if (begin > 0) parts[part_count++] = build_slice(im->b, x, axis, 0, begin);
    parts[part_count++] =
        updated(im, build_slice(im->b, x, axis, begin, count), update, start, axis + 1);
    if (end < size) parts[part_count++] = build_slice(im->b, x, axis, end, size - end);
    if (part_count == 1) return parts[0];
    return node_result(build_node(im->b, OP_CONCAT, ATTRIBUTES(.axis = axis), parts, part_count));
}

CONVERTER(update_slice) {
    Tensor result = declared_result(im, 0);
    Value *x = operand_encoded_as(im, 0, result), *update = operand_encoded_as(im, 1, result);
    if (update->shape.rank != x->shape.rank) fail(im->cx, "its operands must have one rank");
    int start[MAX_RANK];
    operand_exact_ints(im, 2, start, x->shape.rank);
    set_result(im, 0, updated(im, x, update, start, 0));
}

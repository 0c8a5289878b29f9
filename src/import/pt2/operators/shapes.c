// Views, copies and other rearrangements. The file states each result's shape, so most need no
// more.
#include <string.h>

#include "import/pt2/expressions.h"

static Value *import_identity(Call *call) {
    return arg_tensor(call, "self");
}

static Value *import_dropout(Call *call) {
    if (arg_flag(call, "train", false) && arg_real(call, "p", 0) != 0) fail_training_mode(call);
    return arg_tensor(call, "self");
}

static Value *import_reshape(Call *call) {
    return as_result(call, arg_tensor(call, "self"));
}

static Value *import_expand(Call *call) {
    return make_broadcast(call, arg_tensor(call, "self"), call->result.shape);
}

static Value *import_permute(Call *call) {
    Value *x = arg_tensor(call, "self");
    Ints axes = arg_ints(call, "dims");
    require(call, axes.count == x->shape.rank, "an entry for each axis");
    for (int i = 0; i < axes.count; i++)
        axes.items[i] = checked_axis(call, axes.items[i], axes.count);
    return build_permute(call->b, x, axes.items);
}

static Value *import_transpose(Call *call) {
    Value *x = arg_tensor(call, "self");
    int rank = x->shape.rank, perm[MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (rank < 2) return x;
    int first = arg_axis(call, call->variant ? "axis0" : "dim0", -2, rank);
    int second = arg_axis(call, call->variant ? "axis1" : "dim1", -1, rank);
    perm[first] = second;
    perm[second] = first;
    return build_permute(call->b, x, perm);
}

static Value *import_reverse_axes(Call *call) {
    Value *x = arg_tensor(call, "self");
    int perm[MAX_RANK] = {0};
    for (int axis = 0; axis < x->shape.rank; axis++) perm[axis] = x->shape.rank - 1 - axis;
    return build_permute(call->b, x, perm);
}

static Value *import_movedim(Call *call) {
    Value *x = arg_tensor(call, "self");
    Ints from = arg_ints(call, "source"), to = arg_ints(call, "destination");
    require(call, from.count == to.count, "a destination for each source");
    int rank = x->shape.rank, perm[MAX_RANK] = {0};
    bool moved[MAX_RANK + 1] = {0}, placed[MAX_RANK] = {0};
    for (int i = 0; i < from.count; i++) {
        int target = checked_axis(call, to.items[i], rank);
        perm[target] = checked_axis(call, from.items[i], rank);
        moved[perm[target]] = placed[target] = true;
    }
    for (int axis = 0, next = 0; axis < rank; axis++) {
        while (next < rank && moved[next]) next++;
        if (!placed[axis]) perm[axis] = next++;
    }
    return build_permute(call->b, x, perm);
}

static int from_end_if_negative(int index, int size) {
    return index < 0 ? index + size : index;
}

Value *make_strided_slice(Call *call, Value *x, int axis, int begin, int step, int count) {
    require(call, x->shape.rank > 0, "an axis");
    if (step == 1) return build_slice(call->b, x, axis, begin, count);
    Attributes attributes = ATTRIBUTES(.shape = x->shape);
    attributes.begin[axis] = begin;
    attributes.step[axis] = step;
    attributes.shape.dims[axis] = count;
    return BUILD(call->b, OP_SLICE, attributes, x);
}

static Value *slice_as_shape(Call *call, Value *x, const Shape *shape) {
    int axis = arg_axis(call, "dim", 0, x->shape.rank), size = x->shape.dims[axis];
    int begin = from_end_if_negative(arg_int(call, "start", 0), size),
        step = arg_int(call, "step", 1);
    require(call, step > 0, "a positive step");
    return make_strided_slice(call, x, axis, MAX(begin, 0), step, shape->dims[axis]);
}

static Value *import_slice(Call *call) {
    return slice_as_shape(call, arg_tensor(call, "self"), &call->result.shape);
}

// One position, with its axis kept.
static Value *selection(Call *call, Value *x) {
    int axis = arg_axis(call, "dim", 0, x->shape.rank);
    int index = from_end_if_negative(arg_int(call, "index", 0), x->shape.dims[axis]);
    return make_strided_slice(call, x, axis, index, 1, 1);
}

static Value *import_select(Call *call) {
    return as_result(call, selection(call, arg_tensor(call, "self")));
}

static Value *import_scatter_view(Call *call) {
    Value *whole = arg_tensor(call, "self");
    if (arg_slot(call, "src")->info.empty) return whole;
    Value *part = arg_operand(call, "src", whole->type);
    Value *view =
        call->variant ? selection(call, whole) : slice_as_shape(call, whole, &part->shape);
    part = build_reshape(call->b, part, view->shape);
    return view == whole ? part : write_slice(call->b, view->producer, part);
}

// Consecutive pieces along one axis. The variant says whether they drop that axis.
static Value *import_split(Call *call) {
    Value *x = arg_tensor(call, "self");
    int axis = arg_axis(call, "dim", 0, x->shape.rank);
    for (int i = 0, begin = 0; i < call->outputs.count; i++) {
        TensorInfo piece = declared_tensor(call->scope, call->outputs.items[i]);
        int size = call->variant ? 1 : piece.shape.dims[axis];
        Value *slice = size ? make_strided_slice(call, x, axis, begin, 1, size) : NULL;
        add_result(call, slice ? build_reshape(call->b, slice, piece.shape) : NULL);
        begin += size;
    }
    return NULL;
}

static Values joined_parts(Call *call) {
    Values all = arg_tensors(call, "tensors"), parts = {0};
    for (int i = 0; i < all.count; i++) {
        Value *part = all.items[i];
        if (part && part->type != call->result.type)
            part = make_cast(call, part, call->result.type);
        if (part) VEC_PUSH(call->pool, &parts, part);
    }
    return parts;
}

static Value *import_cat(Call *call) {
    return make_concat(call, joined_parts(call), arg_axis(call, "dim", 0, call->result.shape.rank));
}

// The variant is the axis, unless the parts are vectors.
static Value *import_oriented_stack(Call *call) {
    Values parts = joined_parts(call);
    int rank = call->result.shape.rank;
    for (int i = 0; i < parts.count; i++)
        if (parts.items[i]->shape.rank < rank)
            parts.items[i] = build_reshape(call->b, parts.items[i],
                                           shape_with_rank(&parts.items[i]->shape, rank));
    return make_concat(call, parts, MIN(call->variant, rank - 1));
}

static Value *import_stack(Call *call) {
    Values parts = joined_parts(call);
    Shape shape = call->result.shape;
    int axis = arg_axis(call, "dim", 0, shape.rank);
    shape.dims[axis] = 1;
    for (int i = 0; i < parts.count; i++)
        parts.items[i] = build_reshape(call->b, parts.items[i], shape);
    return make_concat(call, parts, axis);
}

Value *make_repeated(Call *call, Value *x, int axis, int size, bool each_element) {
    Shape shape = x->shape;
    int count = size / shape.dims[axis], at = axis + each_element;
    if (count == 1) return x;
    if (shape.dims[axis] > 1) {
        x = build_reshape(call->b, x, shape_with_axis(call, shape, at, 1));
        x = make_broadcast(call, x, shape_with_axis(call, shape, at, count));
    }
    shape.dims[axis] = size;
    return make_broadcast(call, x, shape);
}

static Value *import_repeat(Call *call) {
    const Shape *shape = &call->result.shape;
    Value *x = arg_tensor(call, "self");
    require(call, x->shape.rank <= shape->rank, "a count for each axis");
    x = build_reshape(call->b, x, shape_with_rank(&x->shape, shape->rank));
    for (int axis = 0; axis < shape->rank; axis++)
        x = make_repeated(call, x, axis, shape->dims[axis], false);
    return x;
}

static Value *import_repeat_interleave(Call *call) {
    Value *x = arg_tensor(call, "self");
    if (!arg_json(call, "dim") || !x->shape.rank)
        x = build_reshape(call->b, x, SHAPE(value_elements(x)));
    int axis = arg_axis(call, "dim", 0, x->shape.rank);
    return make_repeated(call, x, axis, call->result.shape.dims[axis], true);
}

static Value *import_flip(Call *call) {
    Value *x = arg_tensor(call, "self");
    Ints axes = arg_ints(call, "dims");
    for (int i = 0; i < axes.count && x->shape.rank; i++) {
        int axis = checked_axis(call, axes.items[i], x->shape.rank), size = x->shape.dims[axis];
        if (size > 1) x = make_strided_slice(call, x, axis, size - 1, -1, size);
    }
    return x;
}

static Value *import_diff(Call *call) {
    if (call->result.type == BOOL) refuse(call, "it works on bool");
    const char *names[] = {"prepend", "self", "append"};
    Values parts = {0};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (arg_json(call, names[i]))
            VEC_PUSH(call->pool, &parts, arg_operand(call, names[i], call->result.type));
    require(call, parts.count > 0 && parts.items[0]->shape.rank > 0, "an axis");
    int axis = arg_axis(call, "dim", -1, parts.items[0]->shape.rank);
    Value *x = make_concat(call, parts, axis);
    for (int left = arg_int(call, "n", 1); left > 0; left--) {
        int count = x->shape.dims[axis] - 1;
        Value *later = make_strided_slice(call, x, axis, 1, 1, count);
        x = make_binary(call, OP_SUB, later, make_strided_slice(call, x, axis, 0, 1, count));
    }
    return x;
}

static Value *import_roll(Call *call) {
    Value *x = arg_tensor(call, "self");
    Ints shifts = arg_ints(call, "shifts"), axes = arg_ints(call, "dims");
    if (!axes.count || !x->shape.rank) x = build_reshape(call->b, x, SHAPE(value_elements(x)));
    for (int i = 0; i < shifts.count; i++) {
        int axis = i < axes.count ? checked_axis(call, axes.items[i], x->shape.rank) : 0;
        int size = x->shape.dims[axis], shift = (shifts.items[i] % size + size) % size;
        if (!shift) continue;
        Value *end = build_slice(call->b, x, axis, size - shift, shift);
        Value *start = build_slice(call->b, x, axis, 0, size - shift);
        x = BUILD(call->b, OP_CONCAT, ATTRIBUTES(.axis = axis), end, start);
    }
    return as_result(call, x);
}

static Value *pad_circular(Call *call, Value *x, const Attributes *pad) {
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int before = pad->before[axis], after = pad->after[axis];
        Values parts = {0};
        if (before)
            VEC_PUSH(call->pool, &parts,
                     build_slice(call->b, x, axis, x->shape.dims[axis] - before, before));
        VEC_PUSH(call->pool, &parts, x);
        if (after) VEC_PUSH(call->pool, &parts, build_slice(call->b, x, axis, 0, after));
        x = make_concat(call, parts, axis);
    }
    return x;
}

static Value *import_pad(Call *call) {
    Value *x = arg_tensor(call, "self");
    Ints amounts = arg_ints(call, arg_json(call, "pad") ? "pad" : "padding");
    require(call, amounts.count % 2 == 0 && amounts.count <= 2 * x->shape.rank, "pairs of amounts");
    const char *mode = arg_text(call, "mode", "");
    Attributes pad =
        ATTRIBUTES(.pad_mode = call->variant, .alpha = (float)arg_real(call, "value", 0));
    if (!strcmp(mode, "reflect")) pad.pad_mode = PAD_REFLECT;
    if (!strcmp(mode, "replicate")) pad.pad_mode = PAD_REPLICATE;
    bool grows = false;
    for (int i = 0; i < amounts.count; i++) {
        int axis = x->shape.rank - 1 - i / 2;
        (i % 2 ? pad.after : pad.before)[axis] = MAX(amounts.items[i], 0);
        grows |= amounts.items[i] > 0;
    }
    if (grows)
        x = !strcmp(mode, "circular") ? pad_circular(call, x, &pad)
                                      : BUILD(call->b, OP_PAD, pad, x);
    // A negative amount crops.
    for (int i = 0; i < amounts.count; i += 2) {
        int axis = x->shape.rank - 1 - i / 2;
        x = build_slice(call->b, x, axis, MAX(-amounts.items[i], 0), call->result.shape.dims[axis]);
    }
    return x;
}

static Value *import_pixel_shuffle(Call *call) {
    Value *x = arg_tensor(call, "self");
    bool up = call->variant;
    const Shape *small = up ? &x->shape : &call->result.shape;
    int factor = arg_int(call, up ? "upscale_factor" : "downscale_factor", 0), rank = small->rank;
    require(call, rank >= 3 && factor > 0, "an image and a positive factor");
    int batch = shape_product(small, 0, rank - 3),
        channels = small->dims[rank - 3] / factor / factor;
    int height = small->dims[rank - 2], width = small->dims[rank - 1];
    x = build_reshape(call->b, x,
                      up ? SHAPE(batch, channels, factor, factor, height, width)
                         : SHAPE(batch, channels, height, factor, width, factor));
    x = build_permute(call->b, x, up ? (int[]){0, 1, 4, 2, 5, 3} : (int[]){0, 1, 3, 5, 2, 4});
    return as_result(call, x);
}

static Value *import_channel_shuffle(Call *call) {
    Value *x = arg_tensor(call, "self");
    int groups = arg_int(call, "groups", 0);
    require(call, x->shape.rank >= 2 && groups > 0, "channels and groups");
    Shape grouped = shape_with_axis(call, x->shape, 1, groups);
    grouped.dims[2] /= groups;
    Value *shuffled = build_move_axis(call->b, build_reshape(call->b, x, grouped), 1, 2);
    return build_reshape(call->b, shuffled, x->shape);
}

// Each vector, spread along its own axis of the result.
static Value *import_meshgrid(Call *call) {
    Values vectors = arg_tensors(call, "tensors");
    require(call, vectors.count == call->result.shape.rank, "a vector for each axis");
    bool swapped = vectors.count > 1 && !strcmp(arg_text(call, "indexing", "ij"), "xy");
    for (int i = 0; i < vectors.count; i++) {
        require(call, vectors.items[i] != NULL, "vectors that are not empty");
        Shape shape = shape_with_rank(&(Shape){0}, vectors.count);
        shape.dims[swapped && i < 2 ? 1 - i : i] = value_elements(vectors.items[i]);
        Value *line = build_reshape(call->b, vectors.items[i], shape);
        add_result(call, make_broadcast(call, line, call->result.shape));
    }
    return NULL;
}

static Value *import_broadcast_tensors(Call *call) {
    Values parts = arg_tensors(call, "tensors");
    for (int i = 0; i < parts.count; i++) {
        require(call, parts.items[i] != NULL, "tensors that are not empty");
        add_result(call, make_broadcast(call, parts.items[i], call->result.shape));
    }
    return NULL;
}

// A result whose declared type differs from its input's is cast afterwards.
const Operator shape_operators[] = {
    {"alias detach lift_fresh resolve_conj resolve_neg", import_identity, .aliasing = VIEW},
    {"clone _to_copy", import_identity},
    {"dim_order_ops._to_dim_order_copy dim_order_ops._clone_dim_order", import_identity},
    {"contiguous type_as to.dtype to.dtype_layout to.device to.other", import_identity,
     .aliasing = VIEW_IF_POSSIBLE},
    {"dropout feature_dropout alpha_dropout feature_alpha_dropout", import_dropout,
     .aliasing = VIEW},
    {"native_dropout", import_dropout},
    {"view view_as _unsafe_view unflatten.int unsqueeze", import_reshape, .aliasing = VIEW},
    {"squeeze squeeze.dim squeeze.dims atleast_1d atleast_2d atleast_3d", import_reshape,
     .aliasing = VIEW},
    {"reshape reshape_as flatten.using_ints ravel", import_reshape, .aliasing = VIEW_IF_POSSIBLE},
    {"expand expand_as broadcast_to", import_expand, .aliasing = VIEW},
    {"permute", import_permute, .aliasing = VIEW},
    {"transpose.int transpose swapdims t mT", import_transpose, false, VIEW},
    {"swapaxes", import_transpose, true, VIEW},
    {"numpy_T", import_reverse_axes, .aliasing = VIEW},
    {"movedim.int movedim.intlist moveaxis.int moveaxis.intlist", import_movedim, .aliasing = VIEW},
    {"slice.Tensor narrow", import_slice, .aliasing = VIEW},
    {"select.int", import_select, .aliasing = VIEW},
    {"slice_scatter", import_scatter_view, false},
    {"select_scatter", import_scatter_view, true},
    {"split.Tensor split.sizes split_with_sizes chunk unsafe_chunk unsafe_split.Tensor",
     import_split, false, VIEW},
    {"tensor_split.sections tensor_split.indices", import_split, false, VIEW},
    {"unbind.int", import_split, true, VIEW},
    {"cat concat concatenate", import_cat},
    {"stack", import_stack},
    {"vstack", import_oriented_stack, 0},
    {"hstack", import_oriented_stack, 1},
    {"repeat tile", import_repeat},
    {"repeat_interleave.self_int", import_repeat_interleave},
    {"flip", import_flip},
    {"diff", import_diff},
    {"roll", import_roll},
    {"pad constant_pad_nd", import_pad, PAD_CONSTANT},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", import_pad, PAD_REFLECT},
    {"replication_pad1d replication_pad2d replication_pad3d", import_pad, PAD_REPLICATE},
    {"pixel_shuffle", import_pixel_shuffle, true},
    {"pixel_unshuffle", import_pixel_shuffle, false},
    {"channel_shuffle", import_channel_shuffle},
    {"meshgrid meshgrid.indexing", import_meshgrid},
    {"broadcast_tensors", import_broadcast_tensors},
    {0},
};

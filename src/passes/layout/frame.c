#include "passes/layout/frame.h"

#include "passes/rewrite.h"

// Cutting axes into pieces takes a node no higher than this, which every back end can handle.
enum { HIGHEST_CUT_RANK = 6 };

static bool is_product(const Node *node) {
    return node->op == OP_LINEAR || node->op == OP_MATMUL;
}

static Value *frame_operand(const Frame *frame, int operand) {
    const Node *node = frame->node;
    return operand < node->inputs.count ? node_input(node, operand) : node_result(node);
}

// The frame axis that an operand of a product lacks, or -1. A linear layer's frame is [..., N, K],
// and a matmul's is [..., M, K, N], or [..., M, N, K] when it is transposed.
static int missing_axis(const Frame *frame, int operand) {
    const Node *node = frame->node;
    int last = frame->shape.rank - 1;
    if (!is_product(node)) return -1;
    if (node->op == OP_LINEAR) return operand == 0 ? last - 1 : operand == 1 ? -1 : last;
    if (operand == 1) return last - 2;
    return (operand == 0) == (node->attributes.transposed != 0) ? last - 1 : last;
}

Shape frame_operand_shape(const Frame *frame, int operand) {
    int rank = frame->shape.rank;
    if (frame->node->op == OP_TABLE && operand == 1) return shape_with_rank(&(Shape){0}, rank);
    Shape shape = shape_with_rank(&frame_operand(frame, operand)->shape, rank);
    int missing = missing_axis(frame, operand);
    if (missing < 0) return shape;
    for (int axis = 0; axis < missing; axis++) shape.dims[axis] = shape.dims[axis + 1];
    shape.dims[missing] = 1;
    return shape;
}

// The frame axis along which a constant operand has scales, or -1.
static int scale_axis(const Frame *frame, int operand) {
    const Value *value = frame_operand(frame, operand), *codes = frozen_codes(value);
    const Quant *quant = codes ? &codes->quant : &value->quant;
    if (!quant->scales) return -1;
    int axis = quant->axis + frame->shape.rank - value->shape.rank;
    return axis - (axis <= missing_axis(frame, operand));
}

static bool acts_along(const Node *node, int axis) {
    const Attributes *a = &node->attributes;
    switch (node->op) {
    case OP_ARGMAX:
    case OP_CONCAT: return axis == a->axis;
    case OP_PAD: return a->before[axis] || a->after[axis];
    case OP_SLICE:
        return a->step[axis] != 1 || a->shape.dims[axis] != node_input(node, 0)->shape.dims[axis];
    default: return false;
    }
}

static void keep_apart(Frame *frame, int from_end, bool whole) {
    frame->apart[frame->shape.rank - from_end] = true;
    frame->whole[frame->shape.rank - from_end] |= whole;
}

static void restrict_axes(Frame *frame, bool exact) {
    const Node *node = frame->node;
    int rank = frame->shape.rank;
    bool ordered_sum = exact && node_result(node)->type == F32;
    for (int axis = 0; axis < rank; axis++) frame->whole[axis] |= acts_along(node, axis);
    if (op_info[node->op].axes == AXES_LEADING) keep_apart(frame, 1, ordered_sum);
    if (node->op == OP_LINEAR) {
        // Reordered weights that another layer shares would be stored twice.
        bool shared = node_input(node, 1)->users.count > 1;
        keep_apart(frame, 2, shared);
        keep_apart(frame, 1, shared || ordered_sum);
    }
    if (node->op == OP_MATMUL) {
        keep_apart(frame, 3, true);
        frame->whole[rank - 2] = frame->whole[rank - 1] = true;
    }
    for (int axis = 0; ordered_sum && (node->op == OP_MEAN || node->op == OP_SUM) && axis < rank;
         axis++)
        frame->whole[axis] = node->attributes.reduced[axis];
}

bool frame_of(Node *node, bool exact, Frame *frame) {
    int rank = node_result(node)->shape.rank + is_product(node);
    if ((op_info[node->op].axes == AXES_FIXED && !is_product(node)) || !rank || rank > MAX_RANK ||
        is_constant(node_result(node)))
        return false;
    *frame = (Frame){node, {rank}};
    for (int operand = 0; operand <= node->inputs.count; operand++) {
        const Value *value = frame_operand(frame, operand);
        bool is_weight = operand < node->inputs.count && !op_input_is_data(node->op, operand);
        if ((is_weight || value->quant.scales) && !is_constant(value)) return false;
        if (node->op == OP_TABLE && is_weight) continue;
        Shape shape = frame_operand_shape(frame, operand);
        for (int axis = 0; axis < rank; axis++)
            frame->shape.dims[axis] = MAX(frame->shape.dims[axis], shape.dims[axis]);
        int scaled = scale_axis(frame, operand);
        if (scaled >= 0) frame->whole[scaled] = true;
    }
    restrict_axes(frame, exact);
    return true;
}

Order frame_order(const Frame *frame) {
    Order order = {frame->shape.rank};
    for (int axis = 0; axis < order.count; axis++)
        order.items[axis] = (Piece){axis, frame->shape.dims[axis], 1};
    return order;
}

// An operand has all of a piece, none of it, or its own length along an axis that is whole.
static int size_in(const Frame *frame, const Shape *operand, const Piece *piece) {
    if (piece->axis < 0) return 1;
    int length = operand->dims[piece->axis];
    return length == frame->shape.dims[piece->axis] ? piece->size : length;
}

Reorder order_effect(const Frame *frame, const Order *order, int operand) {
    Shape shape = frame_operand_shape(frame, operand);
    Pieces pieces = *order;
    for (int i = 0; i < pieces.count; i++)
        pieces.items[i].size = size_in(frame, &shape, &order->items[i]);
    int strides[MAX_RANK];
    shape_strides(&shape, strides);
    Reorder effect = {0};
    reorder_join(&pieces, strides, &effect);
    return effect;
}

static int summed_axis(const Frame *frame) {
    return missing_axis(frame, frame->node->inputs.count);
}

// A float sum that must be exact keeps its axes whole, and here in their order.
static bool reorders_exact_sum(const Frame *frame, int earlier, int later) {
    const Node *node = frame->node;
    return (node->op == OP_MEAN || node->op == OP_SUM) && earlier > later &&
           frame->whole[earlier] && frame->whole[later];
}

static bool is_allowed(const Frame *frame, const Order *order) {
    if (order->count > MAX(frame->shape.rank, HIGHEST_CUT_RANK)) return false;
    for (int i = 0; i < order->count; i++) {
        int axis = order->items[i].axis;
        for (int j = i + 1; j < order->count; j++) {
            int later = order->items[j].axis;
            if (reorders_exact_sum(frame, axis, later)) return false;
            for (int fence = later + 1; fence <= axis; fence++)
                if (frame->apart[fence]) return false;
        }
    }
    // Either matrix may come first and the second may be transposed, but the first may not.
    return frame->node->op != OP_MATMUL ||
           order->items[order->count - 3].axis != summed_axis(frame);
}

bool order_with_effect(const Frame *frame, const Order *start, int operand, const Reorder *wanted,
                       Order *order) {
    Shape shape = frame_operand_shape(frame, operand);
    Pieces pieces;
    if (!reorder_split(wanted, &shape, &pieces)) return false;
    int places = 0, others = 0;
    for (int i = 0; i < start->count; i++)
        *(shape.dims[start->items[i].axis] > 1 ? &places : &others) += 1;
    if (pieces.count + others > MAX_RANK) return false;
    for (Piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++) {
        if (!frame->whole[piece->axis]) continue;
        if (piece->size != shape.dims[piece->axis]) return false;
        piece->size = frame->shape.dims[piece->axis];
    }
    // The operand's pieces take the places that its axes had. The last place takes all the rest.
    *order = (Order){0};
    for (int i = 0, next = 0; i < start->count; i++) {
        if (shape.dims[start->items[i].axis] == 1) {
            order->items[order->count++] = start->items[i];
            continue;
        }
        int end = --places ? MIN(next + 1, pieces.count) : pieces.count;
        while (next < end) order->items[order->count++] = pieces.items[next++];
    }
    return is_allowed(frame, order);
}

// Pieces of one axis that end up side by side, in whatever order, are one axis again.
static Order rejoined(const Order *order) {
    Order axes = {0};
    for (int i = 0; i < order->count; i++) {
        const Piece *piece = &order->items[i];
        if (i && piece->axis >= 0 && piece->axis == piece[-1].axis)
            axes.items[axes.count - 1].size *= piece->size;
        else
            axes.items[axes.count++] = *piece;
    }
    return axes;
}

// An operand's shape in the new order, and where its scales then lie.
static Shape ordered_shape(const Frame *frame, const Order *order, int operand, int *scaled) {
    const Node *node = frame->node;
    Shape aligned = frame_operand_shape(frame, operand), shape = {0};
    int missing = missing_axis(frame, operand);
    int along = scale_axis(frame, operand);
    Order axes = rejoined(order);
    for (const Piece *piece = axes.items; piece < axes.items + axes.count; piece++) {
        if (missing >= 0 && piece->axis == missing) continue;
        shape.dims[shape.rank++] = size_in(frame, &aligned, piece);
        if (piece->axis == along) *scaled = shape.rank - 1;
    }
    if (operand == node->inputs.count || op_input_is_data(node->op, operand)) return shape;
    *scaled = frame_operand(frame, operand)->quant.axis;
    return frame_operand(frame, operand)->shape;
}

static Attributes ordered_attributes(const Node *node, const Order *order, const Shape *result) {
    const Attributes *old = &node->attributes;
    Attributes a = *old;
    Order axes = rejoined(order);
    for (int i = 0; i < MAX_RANK; i++) {
        int axis = i < axes.count ? axes.items[i].axis : -1;
        a.reduced[i] = axis < 0 ? 0 : old->reduced[axis];
        a.begin[i] = axis < 0 ? 0 : old->begin[axis];
        a.step[i] = axis < 0 ? 1 : old->step[axis];
        a.before[i] = axis < 0 ? 0 : old->before[axis];
        a.after[i] = axis < 0 ? 0 : old->after[axis];
        if (axis == old->axis && op_has_attribute(node->op, "axis")) a.axis = i;
    }
    if (op_has_attribute(node->op, "shape")) a.shape = *result;
    return a;
}

static void order_matmul(const Frame *frame, const Order *order) {
    Node *node = frame->node;
    bool swapped = order->items[order->count - 3].axis != frame->shape.rank - 3;
    node->attributes.transposed = order->items[order->count - 1].axis == summed_axis(frame);
    if (!swapped) return;
    Value *first = node_input(node, 0);
    node->inputs.items[0] = node_input(node, 1);
    node->inputs.items[1] = first;
}

static Value *ordered_input(const Builder *b, const Frame *frame, const Order *order, int operand,
                            const char *copy_name) {
    Value *x = frame_operand(frame, operand);
    int scaled = 0;
    Shape shape = ordered_shape(frame, order, operand, &scaled);
    Reorder effect = order_effect(frame, order, operand);
    if (!is_constant(x))
        return build_reshape(b, build_copy(b, x, &effect, &shape, copy_name), shape);
    if (!effect.rank && !op_input_is_data(frame->node->op, operand)) return x;
    return reordered_constant(b, x, &effect, shape, scaled);
}

void frame_apply(Graph *graph, const Frame *frame, const Order *order, const char *copy_name) {
    Node *node = frame->node;
    int inputs = node->inputs.count, scaled;
    Builder b = builder_before(graph, node);
    for (int i = 0; i < inputs; i++)
        node_set_input(graph, node, i, ordered_input(&b, frame, order, i, copy_name));

    Value *old = node_result(node);
    Reorder effect = order_effect(frame, order, inputs), back = reorder_inverse(&effect);
    Value *result =
        value_new(graph, old->type, ordered_shape(frame, order, inputs, &scaled), old->quant);
    node->attributes = ordered_attributes(node, order, &result->shape);
    if (node->op == OP_MATMUL) order_matmul(frame, order);
    if (!effect.rank && shape_equal(&result->shape, &old->shape)) return;
    node->outputs.count = 0;
    node_add_output(graph, node, result);

    // The old value keeps its readers, and gets a new producer.
    b.before = node->next;
    Value *restored = build_copy(&b, result, &back, &old->shape, copy_name);
    Node *last = build_reshape(&b, restored, old->shape)->producer;
    last->outputs.count = 0;
    node_add_output(graph, last, old);
}

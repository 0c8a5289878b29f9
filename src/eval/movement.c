// Operators that only move elements.
#include <string.h>

#include "eval/operators.h"

// The element at index (i, j, ...) of the result comes from offsets[0][i] + offsets[1][j] + ...,
// unless one of those is -1.
typedef struct {
    Shape shape; // without the last axes, if they move as a block
    int *offsets[MAX_RANK];
    size_t element_bytes;
    size_t bytes; // of the block that moves as one
    char *filler; // one such block
    char *out;
} Rearrangement;

static int padded_source(const Attributes *a, int at, int size) {
    if (at >= 0 && at < size) return at;
    if (a->pad_mode == PAD_REFLECT) return at < 0 ? -at : 2 * (size - 1) - at;
    return a->pad_mode == PAD_REPLICATE ? CLAMP(at, 0, size - 1) : -1;
}

static int source_index(const Node *node, int axis, int index, int size) {
    const Attributes *a = &node->attributes;
    switch (node->op) {
    case OP_BROADCAST: return size == 1 ? 0 : index;
    case OP_SLICE: return a->begin[axis] + index * a->step[axis];
    case OP_PAD: return padded_source(a, index - a->before[axis], size);
    case OP_RESIZE_NEAREST:
        return axis == 1 || axis == 2 ? nearest_source(node, axis, index) : index;
    default: return index;
    }
}

static void copy_blocks(Rearrangement *r, int axis, const char *from) {
    const int *offsets = r->offsets[axis];
    size_t bytes = r->bytes, element_bytes = r->element_bytes;
    bool is_last = axis + 1 == r->shape.rank;
    char *out = r->out;
    for (int i = 0, count = r->shape.dims[axis]; i < count; i++) {
        const char *source = from && offsets[i] >= 0 ? from + offsets[i] * element_bytes : NULL;
        if (is_last)
            copy_element(out + i * bytes, source ? source : r->filler, bytes);
        else
            copy_blocks(r, axis + 1, source);
    }
    if (is_last) r->out += r->shape.dims[axis] * bytes;
}

static char *filler_of(const Call *call, int count) {
    const Value *result = node_result(call->node);
    const Quant *quant = &result->quant;
    double number = call->node->attributes.alpha;
    if (result->type != F32)
        number =
            (double)code_of(number, result->type, quant->scale, quant->zero_point, ROUND_NEAREST);
    char *filler = pool_alloc(call->pool, count, type_info[result->type].bytes);
    for (int i = 0; i < count; i++) element_set(result->type, filler, i, number);
    return filler;
}

static bool is_contiguous(const int *offsets, int count, int block) {
    for (int i = 0; i < count; i++)
        if (offsets[i] != i * block) return false;
    return true;
}

void evaluate_rearrangement(const Call *call) {
    const Node *node = call->node;
    const Value *result = node_result(node);
    Rearrangement r = {result->shape, .element_bytes = type_info[result->type].bytes,
                       .out = call->outputs[0]};
    Shape in = shape_with_rank(&node_input(node, 0)->shape, r.shape.rank);
    int strides[MAX_RANK], block = 1;
    shape_strides(&in, strides);
    for (int axis = r.shape.rank - 1; axis >= 0; axis--) {
        int from = node->op == OP_PERMUTE ? node->attributes.perm[axis] : axis;
        int size = r.shape.dims[axis],
            *offsets = r.offsets[axis] = NEW_ARRAY(call->pool, int, size);
        for (int i = 0; i < size; i++) {
            int index = source_index(node, axis, i, in.dims[from]);
            offsets[i] = index < 0 ? -1 : index * strides[from];
        }
        if (axis == r.shape.rank - 1 && is_contiguous(offsets, size, block))
            block *= size, r.shape.rank--;
    }
    r.bytes = block * r.element_bytes;
    r.filler = node->op == OP_PAD ? filler_of(call, block) : r.out;
    if (r.shape.rank > 0)
        copy_blocks(&r, 0, call->inputs[0]);
    else
        memcpy(r.out, call->inputs[0], r.bytes);
}

void evaluate_concat(const Call *call) {
    const Node *node = call->node;
    int outer = shape_product(&node_result(node)->shape, 0, node->attributes.axis);
    char *out = call->outputs[0];
    for (int row = 0; row < outer; row++) {
        for (int i = 0; i < node->inputs.count; i++) {
            size_t bytes = value_bytes(node_input(node, i)) / outer;
            memcpy(out, (const char *)call->inputs[i] + row * bytes, bytes);
            out += bytes;
        }
    }
}

void evaluate_gather(const Call *call) {
    const Value *x = node_input(call->node, 0);
    int axis = call->node->attributes.axis, size = x->shape.dims[axis];
    int outer = shape_product(&x->shape, 0, axis),
        count = value_elements(node_input(call->node, 1));
    size_t bytes = value_bytes(x) / outer / size;
    const int32_t *indices = call->inputs[1];
    char *out = call->outputs[0];
    for (size_t row = 0; row < (size_t)outer; row++)
        for (int i = 0; i < count; i++, out += bytes)
            memcpy(out,
                   (const char *)call->inputs[0] +
                       (row * size + CLAMP(indices[i], 0, size - 1)) * bytes,
                   bytes);
}

// Reading, writing and walking tensors in runs.
#include "eval/operators.h"
#include "eval/vectors.h"

#define LOAD(Element)                                                                              \
    for (int i = 0; i < count; i++) run[i] = (double)((const Element *)data)[i * step] - zero_point

WIDE_VECTORS void load_run(const Call *call, int input, size_t first, int step, int count,
                           double *run) {
    const Value *value = node_input(call->node, input);
    const void *data = (const char *)call->inputs[input] + first * type_info[value->type].bytes;
    double zero_point = value->quant.zero_point;
    switch (value->type) {
    case F32: LOAD(float); break;
    case I8: LOAD(int8_t); break;
    case I16: LOAD(int16_t); break;
    case I32: LOAD(int32_t); break;
    case I64: LOAD(int64_t); break;
    default: LOAD(uint8_t);
    }
    if (stands_for_int64(call->node, value)) check_int64(call->pool->cx, call->node, run, count);
}

double *load_all(const Call *call, int input) {
    int count = value_elements(node_input(call->node, input));
    double *all = NEW_ARRAY(call->pool, double, count);
    load_run(call, input, 0, 1, count, all);
    return all;
}

Sink sink_of(const Call *call, int output) {
    const Attributes *a = &call->node->attributes;
    const Value *value = call->node->outputs.items[output];
    Sink sink = {value->type, call->outputs[output], value->quant.zero_point, a->min, a->max};
    if (value->type == F32) return sink;
    if (stands_for_int64(call->node, value)) sink.checked = call;
    double least = (double)type_info[value->type].min;
    double most = nextafter((double)type_info[value->type].max + 1, 0);
    if (!is_quantised(&value->quant) && value->type != BOOL) {
        sink.min = CLAMP(trunc(sink.min), -0x1p63, most);
        sink.max = CLAMP(trunc(sink.max), least, nextafter(0x1p63, 0));
    } else if (isfinite(a->min) || isfinite(a->max)) {
        CodeRange range = clamp_codes(call->node);
        sink.min = range.min, sink.max = range.max;
    } else {
        sink.min = least, sink.max = most;
    }
    return sink;
}

// Written so that a float NaN passes through.
#define STORE(Element, Through)                                                                    \
    for (int i = 0; i < count; i++) {                                                              \
        double number = run[i] + zero_point;                                                       \
        number = min > number ? min : number;                                                      \
        ((Element *)data)[i] = (Element)(Through)(max < number ? max : number);                    \
    }

WIDE_VECTORS void store_run(const Sink *sink, size_t first, int count, const double *run) {
    if (sink->checked) check_int64(sink->checked->pool->cx, sink->checked->node, run, count);
    void *data = (char *)sink->data + first * type_info[sink->type].bytes;
    double zero_point = sink->zero_point, min = sink->min, max = sink->max;
    switch (sink->type) {
    case F32: STORE(float, float) break;
    case I8: STORE(int8_t, int64_t) break;
    case I16: STORE(int16_t, int64_t) break;
    case I32: STORE(int32_t, int64_t) break;
    case I64: STORE(int64_t, int64_t) break;
    default: STORE(uint8_t, int64_t)
    }
}

Walk walk_start(const Shape *shape, const Shape *const *operands, int count) {
    int strides[MAX_OPERANDS][MAX_RANK] = {0};
    for (int i = 0; i < count; i++) {
        Shape operand = shape_with_rank(operands[i], shape->rank);
        shape_strides(&operand, strides[i]);
        for (int axis = 0; axis < shape->rank; axis++) strides[i][axis] *= operand.dims[axis] > 1;
    }
    Walk walk = {SHAPE(1)};
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis], last = walk.shape.rank - 1;
        if (size == 1) continue;
        bool merges = true;
        for (int i = 0; i < count; i++) merges &= walk.strides[i][last] == strides[i][axis] * size;
        if (!merges && walk.shape.dims[last] > 1) walk.shape.dims[last = walk.shape.rank++] = 1;
        walk.shape.dims[last] *= size;
        for (int i = 0; i < count; i++) walk.step[i] = walk.strides[i][last] = strides[i][axis];
    }
    return walk;
}

bool walk_next(Walk *walk) {
    int rest = walk->first += walk->count, width = shape_last(&walk->shape);
    walk->count = MIN(width - rest % width, LONGEST_RUN);
    for (int i = 0; i < MAX_OPERANDS; i++) walk->offset[i] = 0;
    for (int axis = walk->shape.rank - 1; axis >= 0; axis--) {
        int index = rest % walk->shape.dims[axis];
        rest /= walk->shape.dims[axis];
        for (int i = 0; i < MAX_OPERANDS; i++) walk->offset[i] += index * walk->strides[i][axis];
    }
    return !rest;
}

// The current operator's operands, options and results.
#include "import/tflite/importer.h"

bool has_operand(const Importer *im, int index) {
    return index < im->inputs.count && flat_int_at(im->inputs, index) >= 0;
}

Value *stored_operand(Importer *im, int index) {
    if (!has_operand(im, index)) fail(im->cx, "its input %d is missing", index);
    return tensor_value(im, flat_int_at(im->inputs, index));
}

static Value *narrowed_constant(Importer *im, const Value *wide) {
    int32_t *numbers = NEW_ARRAY(im->graph->pool, int32_t, value_elements(wide));
    for (int i = 0; i < value_elements(wide); i++)
        numbers[i] = (int32_t)CLAMP(((const int64_t *)wide->data)[i], INT32_MIN, INT32_MAX);
    return build_constant(im->graph, I32, wide->shape, (Quant){0}, numbers);
}

Value *operand(Importer *im, int index) {
    Value *value = stored_operand(im, index);
    if (value->quant.scales) fail(im->cx, "only weights can have a scale for each channel");
    return value->type == I64 ? narrowed_constant(im, value) : value;
}

Value *operand_encoded_as(Importer *im, int index, Tensor model) {
    return build_convert(im->b, operand(im, index), model.type, model.quant, ROUND_DOUBLE);
}

int operand_ints(Importer *im, int index, int *numbers, int capacity) {
    const Value *value = operand(im, index);
    if (!value->data || value->type != I32)
        fail(im->cx, "its input %d must be constant integers", index);
    int count = value_elements(value);
    if (count > capacity) fail(im->cx, "its input %d has too many numbers", index);
    for (int i = 0; i < count; i++) numbers[i] = ((const int32_t *)value->data)[i];
    return count;
}

void operand_exact_ints(Importer *im, int index, int *numbers, int count) {
    if (operand_ints(im, index, numbers, count) != count)
        fail(im->cx, "its input %d must have %d numbers", index, count);
}

double operand_number(Importer *im, int index) {
    Value *value = operand(im, index);
    if (!value->data || value_elements(value) != 1)
        fail(im->cx, "its input %d must be one constant number", index);
    if (is_quantised(&value->quant)) value = dequantised_constant(im, value);
    return element_get(value->type, value->data, 0);
}

Tensor declared_result(const Importer *im, int index) {
    return tensor_declared(im, flat_int_at(im->outputs, index));
}

Value *encode_as(Value *fresh, Tensor model) {
    fresh->type = model.type;
    fresh->quant = model.quant;
    return fresh;
}

// Operators that only move or pick codes ignore the scale of their result.
Value *keep_codes(Importer *im, Value *value, Tensor declared) {
    if (!is_quantised(&declared.quant) || quant_equal(&value->quant, &declared.quant)) return value;
    if (value->type != I8)
        return build_convert(im->b, value, declared.type, declared.quant, ROUND_DOUBLE);
    if (value->quant.zero_point != declared.quant.zero_point ||
        fabsf(value->quant.scale - declared.quant.scale) > declared.quant.scale / 256)
        tflite_remark(im, "gives its result another scale but keeps the codes, as in TFLite Micro; "
                          "give its input and result one scale");
    return apply_code_map(im, value, declared, same_code);
}

// Sizes, positions and a loop's counter are worked out now, for the operators that need them.
static const void *constant_contents(Importer *im, const Value *value) {
    bool is_bookkeeping =
        (value->type == I32 || value->type == BOOL) && value_elements(value) <= 2 * MAX_RANK;
    if (value->data || !is_bookkeeping) return value->data;
    const void *data = known_contents(im->known, value);
    return data ? pool_copy(im->graph->pool, data, value_bytes(value)) : NULL;
}

void set_result(Importer *im, int index, Value *value) {
    Tensor declared = declared_result(im, index);
    if (value->type != declared.type)
        fail(im->cx, "it gives %s where the file says %s", type_info[value->type].long_name,
             type_info[declared.type].long_name);
    Shape shape = settled_shape(im, index, value);
    const void *data = constant_contents(im, value);
    if (data) value = build_constant(im->graph, value->type, shape, value->quant, data);
    value = keep_codes(im, build_reshape(im->b, value, shape), declared);
    int64_t tensor = flat_int_at(im->outputs, index);
    const char *name = tensor_name(im, tensor);
    if (name && im->step) name = pool_format(im->graph->pool, "%s@%d", name, im->step);
    if (!value->name) value->name = name;
    im->values[tensor] = value;
}

int option_int(const Importer *im, int field, int absent) {
    return (int)flat_int(im->options, field, FLAT_I32, absent);
}

int option_byte(const Importer *im, int field) {
    return (int)flat_int(im->options, field, FLAT_U8, 0);
}

int positive_axis(const Importer *im, int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        fail(im->cx, "there is no axis %lld among %d", (long long)axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int operand_axis(Importer *im, int index, int rank) {
    int axis = 0;
    operand_ints(im, index, &axis, 1);
    return positive_axis(im, axis, rank);
}

Attributes fused_activation(const Importer *im, int field) {
    switch (option_byte(im, field)) {
    case FUSED_NONE: return TFLITE_ATTRIBUTES();
    case FUSED_RELU: return TFLITE_ATTRIBUTES(.min = 0);
    case FUSED_RELU_N1_TO_1: return TFLITE_ATTRIBUTES(.min = -1, .max = 1);
    case FUSED_RELU6: return TFLITE_ATTRIBUTES(.min = 0, .max = 6);
    default: fail(im->cx, "its fused activation must be a ReLU; make it a layer of its own");
    }
}

Value *operand_in_float(Importer *im, int index) {
    if (operand(im, index)->type != F32)
        tflite_remark(im, "runs in float, so its result can differ a little from TFLite Micro's");
    return operand_encoded_as(im, index, (Tensor){F32});
}

Value *operand_as_numbers(Importer *im, int index) {
    Tensor result = declared_result(im, 0);
    if (result.type == F32 || is_quantised(&result.quant)) return operand_in_float(im, index);
    return operand_encoded_as(im, index, (Tensor){I32});
}

void set_result_from_float(Importer *im, Value *value) {
    Tensor declared = declared_result(im, 0);
    set_result(im, 0, build_convert(im->b, value, declared.type, declared.quant, ROUND_DOUBLE));
}

Value *gather_listed(Importer *im, Value *x, int axis, const int32_t *indices, int count) {
    const void *copy = pool_copy(im->graph->pool, indices, (size_t)count * sizeof *indices);
    return BUILD(im->b, OP_GATHER, ATTRIBUTES(.axis = axis), x,
                 build_constant(im->graph, I32, SHAPE(count), (Quant){0}, copy));
}

Value *clamp_by_option(Importer *im, Value *x, int field) {
    if (option_byte(im, field) == FUSED_NONE) return x;
    Attributes fused = fused_activation(im, field);
    return BUILD(im->b, OP_CLAMP, ATTRIBUTES(.min = fused.min, .max = fused.max), x);
}

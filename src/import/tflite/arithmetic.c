// Element-wise operators with two or three operands, and conversions.
#include "import/composites.h"
#include "import/tflite/importer.h"

CONVERTER(arithmetic) {
    enum { ACTIVATION };
    Tensor result = declared_result(im, 0);
    Attributes a = im->variant == OP_PRELU ? TFLITE_ATTRIBUTES() : fused_activation(im, ACTIVATION);
    set_result(im, 0,
               encode_as(BUILD(im->b, (Op)im->variant, a, operand(im, 0), operand(im, 1)), result));
}

CONVERTER(add_n) {
    Value *sum = operand_in_float(im, 0);
    for (int i = 1; i < im->inputs.count; i++)
        sum = BUILD(im->b, OP_ADD, ATTRIBUTES(), sum, operand_in_float(im, i));
    set_result_from_float(im, sum);
}

// As in TFLite Micro, an int8 operand gains seven bits before it moves to the common scale.
static Value *on_common_scale(Importer *im, Value *x, float twice_larger_scale) {
    enum { HEADROOM = 128 };
    if (x->type != I8)
        return build_convert(im->b, x, x->type, (Quant){twice_larger_scale}, ROUND_DOUBLE);
    x = build_convert(im->b, x, I16, (Quant){x->quant.scale / HEADROOM}, ROUND_DOUBLE);
    return build_convert(im->b, x, I16, (Quant){twice_larger_scale / HEADROOM}, ROUND_DOUBLE);
}

CONVERTER(squared_difference) {
    Value *a = operand(im, 0), *b = operand(im, 1);
    if (is_quantised(&a->quant)) {
        float scale = 2 * MAX(a->quant.scale, b->quant.scale);
        a = on_common_scale(im, a, scale);
        b = on_common_scale(im, b, scale);
    }
    Value *difference = BUILD(im->b, OP_SUB, TFLITE_ATTRIBUTES(), a, b);
    Value *square = BUILD(im->b, OP_MUL, TFLITE_ATTRIBUTES(), difference, difference);
    set_result(im, 0, encode_as(square, declared_result(im, 0)));
}

CONVERTER(floor_div) {
    Value *a = operand_as_numbers(im, 0), *b = operand_as_numbers(im, 1);
    set_result_from_float(im, build_floor_quotient(im->b, a, b));
}

CONVERTER(floor_mod) {
    Value *a = operand_as_numbers(im, 0), *b = operand_as_numbers(im, 1);
    Value *whole = BUILD(im->b, OP_MUL, ATTRIBUTES(), build_floor_quotient(im->b, a, b), b);
    set_result_from_float(im, BUILD(im->b, OP_SUB, ATTRIBUTES(), a, whole));
}

CONVERTER(extreme) {
    Tensor result = declared_result(im, 0);
    Value *a = operand_encoded_as(im, 0, result), *b = operand_encoded_as(im, 1, result);
    set_result(im, 0, BUILD(im->b, (Op)im->variant, ATTRIBUTES(), a, b));
}

CONVERTER(logical_not) {
    Value *no = build_filled(im->graph, BOOL, SHAPE(1), 0);
    set_result(im, 0,
               BUILD(im->b, OP_COMPARE, ATTRIBUTES(.predicate = IS_EQUAL), operand(im, 0), no));
}

// TFLite Micro compares int8 operands as multiples of this.
#define COMPARED_SCALE (1.0f / 256)

static int64_t compared_code(const Importer *im, int32_t code, Quant in, Quant out) {
    (void)im, (void)out;
    return tflm_multiply((code - in.zero_point) * 256, in.scale);
}

static void compare(Importer *im, Value *a, Value *b) {
    float larger = MAX(a->quant.scale, b->quant.scale);
    bool alike = quant_equal(&a->quant, &b->quant);
    if (a->type == I8 && larger > 0 && larger < 0.5f && !(alike && larger >= 2 * COMPARED_SCALE)) {
        a = apply_code_map(im, a, (Tensor){I16, .quant = {COMPARED_SCALE}}, compared_code);
        b = apply_code_map(im, b, (Tensor){I16, .quant = {COMPARED_SCALE}}, compared_code);
    } else if (!alike) {
        a = on_common_scale(im, a, 2 * larger);
        b = on_common_scale(im, b, 2 * larger);
    }
    set_result(im, 0,
               BUILD(im->b, OP_COMPARE, ATTRIBUTES(.predicate = (Predicate)im->variant), a, b));
}

CONVERTER(compare) {
    Value *first = operand(im, 0);
    compare(im, first, operand(im, 1));
}

CONVERTER(compare_swapped) {
    Value *first = operand(im, 0);
    compare(im, operand(im, 1), first);
}

CONVERTER(select) {
    Tensor result = declared_result(im, 0);
    Value *condition = operand(im, 0), *yes = operand_encoded_as(im, 1, result);
    // The first version of the operator lets a vector pick along the first axis.
    if (im->variant && condition->shape.rank == 1 && result.shape.rank > 1) {
        Shape shape = shape_with_rank(&(Shape){0}, result.shape.rank);
        shape.dims[0] = condition->shape.dims[0];
        condition = build_reshape(im->b, condition, shape);
    }
    set_result(
        im, 0,
        BUILD(im->b, OP_WHERE, ATTRIBUTES(), condition, yes, operand_encoded_as(im, 2, result)));
}

CONVERTER(convert) {
    Tensor result = declared_result(im, 0);
    Value *x = stored_operand(im, 0);
    if (result.type != F32 && !is_quantised(&result.quant))
        fail(im->cx, "its result must be float, or have a scale and at most 16 bits");
    bool folds = x->data && result.type == F32;
    set_result(im, 0, folds ? dequantised_constant(im, x) : operand_encoded_as(im, 0, result));
}

// A cast truncates, where a conversion rounds.
static Value *truncated(Importer *im, Value *x) {
    Value *size = BUILD(im->b, OP_FUNCTION, ATTRIBUTES(.function = FN_ABS), x);
    Value *whole = BUILD(im->b, OP_FUNCTION, ATTRIBUTES(.function = FN_FLOOR), size);
    return BUILD(im->b, OP_MUL, ATTRIBUTES(), whole,
                 BUILD(im->b, OP_FUNCTION, ATTRIBUTES(.function = FN_SIGN), x));
}

CONVERTER(cast) {
    Tensor result = declared_result(im, 0);
    Value *x = operand(im, 0);
    if (is_quantised(&x->quant) || is_quantised(&result.quant))
        fail(im->cx, "it cannot cast quantised numbers; use QUANTIZE or DEQUANTIZE");
    if (result.type == BOOL)
        x = BUILD(im->b, OP_COMPARE, ATTRIBUTES(.predicate = IS_NOT_EQUAL), x,
                  build_filled(im->graph, x->type, SHAPE(1), 0));
    if (x->type == F32 && result.type != F32) x = truncated(im, x);
    set_result(im, 0, build_convert(im->b, x, result.type, result.quant, ROUND_DOUBLE));
}

// Pointwise operators of several operands, any of which may be a plain number.
#include <string.h>

#include "import/composites.h"
#include "import/pt2/expressions.h"

enum { SWAPPED = 1 << 8 }; // beside a Predicate

static Value *operand(Call *call, const char *name) {
    return arg_operand(call, name, call->result.type);
}

static Value *times_alpha(Call *call, const char *name) {
    return make_with_number(call, OP_MUL, operand(call, name), arg_real(call, "alpha", 1));
}

static Value *import_add(Call *call) {
    Value *x = operand(call, "self"), *y = times_alpha(call, "other");
    return x->type == BOOL ? make_binary(call, OP_MAXIMUM, x, y) : make_sum_or_mask(call, x, y);
}

static Value *import_sub(Call *call) {
    Value *x = operand(call, "self");
    return make_binary(call, OP_SUB, x, times_alpha(call, "other"));
}

static Value *import_rsub(Call *call) {
    Value *x = operand(call, "other");
    return make_binary(call, OP_SUB, x, times_alpha(call, "self"));
}

static Value *import_binary(Call *call) {
    Value *x = operand(call, "self");
    Op op = call->variant == OP_MUL && x->type == BOOL ? OP_MINIMUM : call->variant;
    return make_binary(call, op, x, operand(call, "other"));
}

static Value *quotient(Call *call, const char *rounding) {
    Type type = call->result.type == F32 ? F32 : I32;
    Value *x = arg_operand(call, "self", type), *y = arg_operand(call, "other", type);
    if (!strcmp(rounding, "floor")) return build_floor_quotient(call->b, x, y);
    Value *ratio = make_binary(call, OP_DIV, x, y);
    return type == F32 && !strcmp(rounding, "trunc") ? make_truncated(call, ratio) : ratio;
}

static Value *import_div(Call *call) {
    return quotient(call, arg_text(call, "rounding_mode", ""));
}

static Value *import_floor_divide(Call *call) {
    return quotient(call, "floor");
}

static Value *import_remainder(Call *call) {
    Value *whole =
        make_cast(call, quotient(call, call->variant ? "trunc" : "floor"), call->result.type);
    Value *multiple = make_binary(call, OP_MUL, whole, operand(call, "other"));
    return make_binary(call, OP_SUB, operand(call, "self"), multiple);
}

static Value *import_add_product(Call *call) {
    Value *x = operand(call, "tensor1");
    Value *product = make_binary(call, call->variant, x, operand(call, "tensor2"));
    product = make_with_number(call, OP_MUL, product, arg_real(call, "value", 1));
    return make_binary(call, OP_ADD, operand(call, "self"), product);
}

static Value *import_lerp(Call *call) {
    Value *start = operand(call, "self");
    Value *span = make_binary(call, OP_SUB, operand(call, "end"), start);
    return make_binary(call, OP_ADD, start,
                       make_binary(call, OP_MUL, span, operand(call, "weight")));
}

// A type in which both operands compare as they should.
static Type comparison_type(Call *call) {
    Type own = arg_slot(call, "self")->info.type;
    if (arg_is_tensor(call, "other")) {
        Type other = arg_slot(call, "other")->info.type;
        return own == other ? own : own == F32 || other == F32 ? F32 : I32;
    }
    double number = arg_real(call, "other", 0);
    bool fits = number == floor(number) && number >= (double)type_info[own].min &&
                number <= (double)type_info[own].max;
    return fits ? own : F32;
}

static Value *import_compare(Call *call) {
    Type type = comparison_type(call);
    Value *x = arg_operand(call, "self", type), *y = arg_operand(call, "other", type);
    bool swapped = call->variant & SWAPPED;
    return make_compare(call, call->variant & ~SWAPPED, swapped ? y : x, swapped ? x : y);
}

static Value *import_logical(Call *call) {
    Value *x = arg_operand(call, "self", BOOL);
    if (!arg_json(call, "other")) return make_not(call, x);
    Value *y = arg_operand(call, "other", BOOL);
    if (call->variant == OP_COMPARE) return make_compare(call, IS_NOT_EQUAL, x, y);
    return make_binary(call, call->variant, x, y);
}

static Value *import_bitwise(Call *call) {
    if (call->result.type != BOOL) refuse(call, "it works on integers, not on bool");
    return import_logical(call);
}

static Value *import_where(Call *call) {
    Value *condition = arg_operand(call, "condition", BOOL), *if_true = operand(call, "self");
    Value *if_false = operand(call, "other");
    Value *softmax = match_guarded_softmax(call, condition, if_true, if_false);
    return softmax ? softmax : make_where(call, condition, if_true, if_false);
}

static Value *import_masked_fill(Call *call) {
    Value *mask = arg_operand(call, "mask", BOOL), *x = operand(call, "self");
    return make_where(call, mask, operand(call, "value"), x);
}

static Value *import_isnan(Call *call) {
    Value *x = arg_tensor(call, "self");
    return make_compare(call, IS_NOT_EQUAL, x, x);
}

static Value *import_isinf(Call *call) {
    Value *magnitude = make_function(call, FN_ABS, arg_float(call, "self"));
    return make_compare(call, call->variant, magnitude, make_scalar(call, F32, INFINITY));
}

const Operator arithmetic_operators[] = {
    {"add.Tensor add.Scalar", import_add},
    {"sub.Tensor sub.Scalar subtract.Tensor", import_sub},
    {"rsub.Tensor rsub.Scalar", import_rsub},
    {"mul.Tensor mul.Scalar multiply.Tensor", import_binary, OP_MUL},
    {"div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode divide.Tensor true_divide.Tensor",
     import_div},
    {"floor_divide floor_divide.Scalar floor_divide.Tensor", import_floor_divide},
    {"remainder.Tensor remainder.Scalar", import_remainder, false},
    {"fmod.Tensor fmod.Scalar", import_remainder, true},
    {"minimum min.other", import_binary, OP_MINIMUM},
    {"maximum max.other", import_binary, OP_MAXIMUM},
    {"addcmul", import_add_product, OP_MUL},
    {"addcdiv", import_add_product, OP_DIV},
    {"lerp.Scalar lerp.Tensor", import_lerp},
    {"eq.Tensor eq.Scalar", import_compare, IS_EQUAL},
    {"ne.Tensor ne.Scalar", import_compare, IS_NOT_EQUAL},
    {"lt.Tensor lt.Scalar", import_compare, IS_LESS},
    {"le.Tensor le.Scalar", import_compare, IS_LESS_EQUAL},
    {"gt.Tensor gt.Scalar", import_compare, IS_LESS | SWAPPED},
    {"ge.Tensor ge.Scalar", import_compare, IS_LESS_EQUAL | SWAPPED},
    {"logical_not", import_logical},
    {"logical_and", import_logical, OP_MINIMUM},
    {"logical_or", import_logical, OP_MAXIMUM},
    {"logical_xor", import_logical, OP_COMPARE},
    {"bitwise_not", import_bitwise},
    {"bitwise_and.Tensor __and__.Tensor __iand__.Tensor", import_bitwise, OP_MINIMUM},
    {"bitwise_or.Tensor __or__.Tensor __ior__.Tensor", import_bitwise, OP_MAXIMUM},
    {"bitwise_xor.Tensor __xor__.Tensor __ixor__.Tensor", import_bitwise, OP_COMPARE},
    {"where.self where.Scalar where.ScalarSelf where.ScalarOther", import_where},
    {"masked_fill.Scalar masked_fill.Tensor", import_masked_fill},
    {"isnan", import_isnan},
    {"isinf", import_isinf, IS_EQUAL},
    {"isfinite", import_isinf, IS_LESS},
    {0},
};

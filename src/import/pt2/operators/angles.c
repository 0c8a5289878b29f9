// Inverse trigonometry, from a polynomial. In integers, that becomes one table.
#include <float.h>

#include "import/pt2/expressions.h"

// atan(r) for r from 0 to 1, within 2e-8 before rounding: Abramowitz and Stegun, formula 4.4.49.
static Value *small_angle(Call *call, Value *ratio) {
    static const double terms[] = {0.0028662257,  -0.0161657367, 0.0429096138,
                                   -0.0752896400, 0.1065626393,  -0.1420889944,
                                   0.1999355085,  -0.3333314528, 1};
    Value *square = make_power(call, ratio, 2), *sum = make_scalar(call, F32, terms[0]);
    for (int i = 1; i < COUNT_OF(terms); i++)
        sum = make_with_number(call, OP_ADD, make_binary(call, OP_MUL, square, sum), terms[i]);
    return make_binary(call, OP_MUL, sum, ratio);
}

// `whole` less the angle where a < b, and elsewhere the angle.
static Value *mirrored(Call *call, Value *angle, double whole, Value *a, Value *b) {
    Value *rest = make_binary(call, OP_SUB, make_scalar(call, F32, whole), angle);
    return make_where(call, make_compare(call, IS_LESS, a, b), rest, angle);
}

// The shorter side is divided by the longer, which keeps every step in a range that a scale holds.
static Value *direction(Call *call, Value *y, Value *x) {
    Value *height = make_function(call, FN_ABS, y), *width = make_function(call, FN_ABS, x);
    Value *shorter = make_binary(call, OP_MINIMUM, height, width);
    Value *longer =
        make_clamp(call, make_binary(call, OP_MAXIMUM, height, width), FLT_MIN, INFINITY);
    Value *angle = small_angle(call, make_binary(call, OP_DIV, shorter, longer));
    Value *zero = make_scalar(call, F32, 0);
    angle = mirrored(call, mirrored(call, angle, M_PI_2, width, height), M_PI, x, zero);
    return mirrored(call, angle, 0, y, zero);
}

static Value *import_atan2(Call *call) {
    Value *y = arg_float(call, "self");
    return direction(call, y, arg_float(call, "other"));
}

static Value *import_atan(Call *call) {
    return direction(call, arg_float(call, "self"), make_scalar(call, F32, 1));
}

// The variant says whether the input is a sine, or else a cosine.
static Value *import_arc(Call *call) {
    Value *x = make_clamp(call, arg_float(call, "self"), -1, 1);
    Value *below = make_binary(call, OP_SUB, make_scalar(call, F32, 1), x);
    Value *above = make_with_number(call, OP_ADD, x, 1);
    Value *other = make_function(call, FN_SQRT, make_binary(call, OP_MUL, below, above));
    return call->variant ? direction(call, x, other) : direction(call, other, x);
}

static Value *import_hypot(Call *call) {
    Value *x = make_power(call, arg_float(call, "self"), 2);
    Value *y = make_power(call, arg_float(call, "other"), 2);
    return make_function(call, FN_SQRT, make_binary(call, OP_ADD, x, y));
}

// The variant says whether the result is in degrees.
static Value *import_unit(Call *call) {
    return make_with_number(call, OP_MUL, arg_float(call, "self"),
                            call->variant ? 180 / M_PI : M_PI / 180);
}

const Operator angle_operators[] = {
    {"atan2 arctan2", import_atan2},   {"atan arctan", import_atan},
    {"asin arcsin", import_arc, true}, {"acos arccos", import_arc, false},
    {"hypot", import_hypot},           {"rad2deg", import_unit, true},
    {"deg2rad", import_unit, false},   {0},
};

// Pointwise functions of one tensor. The rarer ones are composed, and become one table later.
#include <float.h>
#include <string.h>

#include "import/pt2/expressions.h"

#define SELU_ALPHA 1.6732632423543772
#define SELU_SCALE 1.0507009873554805

static Value *scaled(Call *call, Value *x, double factor) {
    return make_with_number(call, OP_MUL, x, factor);
}

static Value *with_alpha(Call *call, Function function, Value *x, double alpha) {
    return BUILD(call->b, OP_FUNCTION, ATTRIBUTES(.function = function, .alpha = (float)alpha), x);
}

static Value *import_function(Call *call) {
    return make_function(call, call->variant, arg_float(call, "self"));
}

static Value *import_rounding(Call *call) {
    Value *x = arg_tensor(call, "self");
    return x->type == F32 ? make_function(call, call->variant, x) : x;
}

static Value *import_sign(Call *call) {
    Value *x = arg_tensor(call, "self");
    return x->type == F32 ? make_function(call, FN_SIGN, x) : make_clamp(call, x, -1, 1);
}

static Value *import_trunc(Call *call) {
    return make_truncated(call, arg_float(call, "self"));
}

static Value *import_neg(Call *call) {
    return make_negated(call, arg_tensor(call, "self"));
}

static Value *import_abs(Call *call) {
    Value *x = arg_tensor(call, "self");
    if (x->type == F32) return make_function(call, FN_ABS, x);
    return make_binary(call, OP_MAXIMUM, x, make_negated(call, x));
}

static Value *import_relu(Call *call) {
    return make_clamp(call, arg_tensor(call, "self"), 0,
                      call->variant ? (double)call->variant : INFINITY);
}

static Value *import_hardtanh(Call *call) {
    return make_clamp(call, arg_tensor(call, "self"), arg_real(call, "min_val", -1),
                      arg_real(call, "max_val", 1));
}

static Value *import_clamp(Call *call) {
    Type type = call->result.type;
    Value *x = arg_operand(call, "self", type);
    if (!arg_is_tensor(call, "min") && !arg_is_tensor(call, "max"))
        return make_clamp(call, x, arg_real(call, "min", -INFINITY),
                          arg_real(call, "max", INFINITY));
    if (arg_json(call, "min")) x = make_binary(call, OP_MAXIMUM, x, arg_operand(call, "min", type));
    if (arg_json(call, "max")) x = make_binary(call, OP_MINIMUM, x, arg_operand(call, "max", type));
    return x;
}

static Value *import_leaky_relu(Call *call) {
    return with_alpha(call, FN_LEAKY_RELU, arg_float(call, "self"),
                      arg_real(call, "negative_slope", 0.01));
}

static Value *import_rrelu(Call *call) {
    if (arg_flag(call, "training", false)) fail_training_mode(call);
    double slope = (arg_real(call, "lower", 1.0 / 8) + arg_real(call, "upper", 1.0 / 3)) / 2;
    return with_alpha(call, FN_LEAKY_RELU, arg_float(call, "self"), slope);
}

static Value *import_prelu(Call *call) {
    Value *x = arg_float(call, "self"), *slopes = arg_float(call, "weight");
    Shape shape = shape_with_rank(&(Shape){0}, x->shape.rank);
    if (x->shape.rank >= 2) shape.dims[1] = value_elements(slopes);
    return make_binary(call, OP_PRELU, x, build_reshape(call->b, slopes, shape));
}

static Value *import_gelu(Call *call) {
    bool exact = !strcmp(arg_text(call, "approximate", "none"), "none");
    return make_function(call, exact ? FN_GELU : FN_GELU_TANH, arg_float(call, "self"));
}

static Value *general_elu(Call *call, double alpha, double scale, double input_scale) {
    if (!(input_scale > 0)) refuse(call, "its input scale is not positive");
    Value *x = scaled(call, arg_float(call, "self"), input_scale);
    return scaled(call, with_alpha(call, FN_ELU, x, alpha * input_scale), scale / input_scale);
}

static Value *import_elu(Call *call) {
    return general_elu(call, arg_real(call, "alpha", 1), arg_real(call, "scale", 1),
                       arg_real(call, "input_scale", 1));
}

static Value *import_selu(Call *call) {
    return general_elu(call, SELU_ALPHA, SELU_SCALE, 1);
}

static Value *import_celu(Call *call) {
    double alpha = arg_real(call, "alpha", 1);
    return general_elu(call, alpha, 1, 1 / alpha);
}

static Value *where_above(Call *call, Value *x, double limit, Value *above, Value *otherwise) {
    Value *is_above = make_compare(call, IS_LESS, make_scalar(call, F32, limit), x);
    return make_where(call, is_above, above, otherwise);
}

static Value *import_softplus(Call *call) {
    double beta = arg_real(call, "beta", 1), threshold = arg_real(call, "threshold", 20);
    Value *x = scaled(call, arg_float(call, "self"), beta);
    Value *y = make_function(call, FN_SOFTPLUS, x);
    // From the default threshold on, softplus equals its input in float anyway.
    if (threshold < 20) y = where_above(call, x, threshold, x, y);
    return scaled(call, y, 1 / beta);
}

static Value *import_log_sigmoid(Call *call) {
    Value *negated = make_negated(call, arg_float(call, "self"));
    return make_negated(call, make_function(call, FN_SOFTPLUS, negated));
}

static Value *import_threshold(Call *call) {
    Value *x = arg_float(call, "self");
    return where_above(call, x, arg_real(call, "threshold", 0), x, arg_operand(call, "value", F32));
}

static Value *import_hardshrink(Call *call) {
    Value *x = arg_float(call, "self");
    return where_above(call, make_function(call, FN_ABS, x), arg_real(call, "lambd", 0.5), x,
                       make_scalar(call, F32, 0));
}

static Value *import_softshrink(Call *call) {
    Value *x = arg_float(call, "self");
    double limit = arg_real(call, "lambd", 0.5);
    return make_binary(call, OP_SUB, x, make_clamp(call, x, -limit, limit));
}

static Value *import_glu(Call *call) {
    Value *x = arg_float(call, "self");
    int axis = arg_axis(call, "dim", -1, x->shape.rank), half = x->shape.dims[axis] / 2;
    Value *signal = build_slice(call->b, x, axis, 0, half);
    Value *gate = make_function(call, FN_SIGMOID, build_slice(call->b, x, axis, half, half));
    return make_binary(call, OP_MUL, signal, gate);
}

// Integers are multiplied, since a float power would be quantised.
static Value *raised(Call *call, double exponent) {
    Value *base = arg_operand(call, "self", call->result.type);
    if (base->type == F32) return make_power(call, base, exponent);
    require(call, exponent >= 0 && exponent <= INT32_MAX, "an exponent that is not negative");
    Value *power = NULL;
    for (int bits = (int)exponent; bits; bits /= 2) {
        if (bits % 2) power = power ? make_binary(call, OP_MUL, power, base) : base;
        base = make_binary(call, OP_MUL, base, base);
    }
    return power ? power : make_scalar(call, base->type, 1);
}

static Value *import_square(Call *call) {
    return raised(call, 2);
}

static Value *import_pow(Call *call) {
    Value *exponent = arg_operand(call, "exponent", F32);
    double number;
    if (is_scalar_constant(call, exponent, &number))
        return make_broadcast(call, raised(call, number), call->result.shape);
    Value *base = arg_operand(call, "self", F32);
    const float *bases = constant_data(call, base);
    for (int i = 0; i < value_elements(base); i++)
        if (!(bases[i] > 0)) refuse(call, "its base is not positive");
    Value *logarithm = make_binary(call, OP_MUL, exponent, make_function(call, FN_LOG, base));
    Value *power = make_function(call, FN_EXP, logarithm);
    return call->result.type == F32 ? power : make_function(call, FN_ROUND, power);
}

static Value *import_log_base(Call *call) {
    return scaled(call, make_function(call, FN_LOG, arg_float(call, "self")),
                  1 / log(call->variant));
}

static Value *import_log1p(Call *call) {
    return make_function(call, FN_LOG, make_with_number(call, OP_ADD, arg_float(call, "self"), 1));
}

static Value *import_expm1(Call *call) {
    return make_with_number(call, OP_SUB, make_function(call, FN_EXP, arg_float(call, "self")), 1);
}

static Value *import_exp2(Call *call) {
    return make_function(call, FN_EXP, scaled(call, arg_float(call, "self"), M_LN2));
}

static Value *import_tan(Call *call) {
    Value *x = arg_float(call, "self"), *sine = make_function(call, FN_SIN, x);
    return make_binary(call, OP_DIV, sine, make_function(call, FN_COS, x));
}

static Value *import_hyperbolic(Call *call) {
    Value *x = arg_float(call, "self"), *rising = make_function(call, FN_EXP, x);
    Value *falling = make_function(call, FN_EXP, make_negated(call, x));
    return scaled(call, make_binary(call, call->variant, rising, falling), 0.5);
}

static Value *import_erfc(Call *call) {
    Value *erf = make_function(call, FN_ERF, arg_float(call, "self"));
    return make_binary(call, OP_SUB, make_scalar(call, F32, 1), erf);
}

static Value *import_frac(Call *call) {
    Value *x = arg_float(call, "self");
    return make_binary(call, OP_SUB, x, make_truncated(call, x));
}

static Value *import_logit(Call *call) {
    Value *x = arg_float(call, "self");
    double margin = arg_real(call, "eps", -1);
    if (margin >= 0) x = make_clamp(call, x, margin, 1 - margin);
    Value *rest = make_binary(call, OP_SUB, make_scalar(call, F32, 1), x);
    return make_function(call, FN_LOG, make_binary(call, OP_DIV, x, rest));
}

static Value *import_nan_to_num(Call *call) {
    Value *x = arg_float(call, "self");
    const char *names[] = {"neginf", "posinf"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        Value *infinite =
            make_compare(call, IS_EQUAL, x, make_scalar(call, F32, i ? INFINITY : -INFINITY));
        x = make_where(call, infinite,
                       make_scalar(call, F32, arg_real(call, names[i], i ? FLT_MAX : -FLT_MAX)), x);
    }
    Value *is_number = make_compare(call, IS_EQUAL, x, x);
    return make_where(call, is_number, x, make_scalar(call, F32, arg_real(call, "nan", 0)));
}

const Operator activation_operators[] = {
    {"abs absolute", import_abs},
    {"ceil", import_rounding, FN_CEIL},
    {"celu", import_celu},
    {"clamp clamp.Tensor clip clip.Tensor", import_clamp},
    {"clamp_min clamp_min.Tensor clamp_max clamp_max.Tensor", import_clamp},
    {"cos", import_function, FN_COS},
    {"cosh", import_hyperbolic, OP_ADD},
    {"elu", import_elu},
    {"erf", import_function, FN_ERF},
    {"erfc", import_erfc},
    {"exp", import_function, FN_EXP},
    {"exp2", import_exp2},
    {"expm1", import_expm1},
    {"floor", import_rounding, FN_FLOOR},
    {"frac", import_frac},
    {"gelu", import_gelu},
    {"glu", import_glu},
    {"hardshrink", import_hardshrink},
    {"hardsigmoid", import_function, FN_HARDSIGMOID},
    {"hardswish", import_function, FN_HARDSWISH},
    {"hardtanh", import_hardtanh},
    {"leaky_relu", import_leaky_relu},
    {"log", import_function, FN_LOG},
    {"log10", import_log_base, 10},
    {"log1p", import_log1p},
    {"log2", import_log_base, 2},
    {"log_sigmoid", import_log_sigmoid},
    {"logit", import_logit},
    {"mish", import_function, FN_MISH},
    {"nan_to_num", import_nan_to_num},
    {"neg negative", import_neg},
    {"pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar pow.Tensor", import_pow},
    {"prelu", import_prelu},
    {"reciprocal", import_function, FN_RECIPROCAL},
    {"relu", import_relu},
    {"relu6", import_relu, 6},
    {"round", import_rounding, FN_ROUND},
    {"rrelu", import_rrelu},
    {"rsqrt", import_function, FN_RSQRT},
    {"selu", import_selu},
    {"sigmoid special_expit", import_function, FN_SIGMOID},
    {"sign sgn", import_sign},
    {"silu", import_function, FN_SILU},
    {"sin", import_function, FN_SIN},
    {"sinh", import_hyperbolic, OP_SUB},
    {"softplus", import_softplus},
    {"softshrink", import_softshrink},
    {"sqrt", import_function, FN_SQRT},
    {"square", import_square},
    {"tan", import_tan},
    {"tanh", import_function, FN_TANH},
    {"threshold", import_threshold},
    {"trunc", import_trunc},
    {0},
};

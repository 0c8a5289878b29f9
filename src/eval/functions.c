#include "eval/operators.h"
#include "eval/vectors.h"

// exp(), in a form that vectorises: a power of two times a series. It stays within 1e-308 to 1e308.
static inline double exponential(double x) {
    const double rounder = 0x1.8p52, ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
    x = copysign(fabs(x) > 708 ? 708 : fabs(x), x);
    double shifted = x * M_LOG2E + rounder, power = shifted - rounder;
    double rest = x - power * ln2_high - power * ln2_low, sum = 1;
    for (int term = 13; term > 0; term--) sum = 1 + sum * (rest * (1.0 / term));
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 1023) << 52;
    memcpy(&power, &bits, sizeof power);
    return sum * power;
}

WIDE_VECTORS void apply_exponential(double *run, int count) {
    for (int i = 0; i < count; i++) run[i] = exponential(run[i]);
}

static double sigmoid(double x) {
    return 1 / (1 + exponential(-x));
}

static double softplus(double x) {
    return x > 20 ? x : log1p(exp(x));
}

static double hard_sigmoid(double x) {
    return CLAMP(x + 3, 0, 6) / 6;
}

double function_value(Function function, double alpha, double x) {
    switch (function) {
    case FN_ABS: return fabs(x);
    case FN_CEIL: return ceil(x);
    case FN_COS: return cos(x);
    case FN_ELU: return x > 0 ? x : alpha * expm1(x);
    case FN_ERF: return erf(x);
    case FN_EXP: return exp(x);
    case FN_FLOOR: return floor(x);
    case FN_GELU: return 0.5 * x * (1 + erf(x * M_SQRT1_2));
    case FN_GELU_TANH: return x * sigmoid(sqrt(8 / M_PI) * (x + 0.044715 * x * x * x));
    case FN_HARDSIGMOID: return hard_sigmoid(x);
    case FN_HARDSWISH: return x * hard_sigmoid(x);
    case FN_LEAKY_RELU: return x > 0 ? x : alpha * x;
    case FN_LOG: return log(x);
    case FN_MISH: return x * tanh(softplus(x));
    case FN_NEG: return -x;
    case FN_POW: return alpha == 2 ? x * x : pow(x, alpha);
    case FN_RECIPROCAL: return 1 / x;
    case FN_ROUND: return rint(x);
    case FN_RSQRT: return 1 / sqrt(x);
    case FN_SIGMOID: return sigmoid(x);
    case FN_SIGN: return (x > 0) - (x < 0);
    case FN_SILU: return x * sigmoid(x);
    case FN_SIN: return sin(x);
    case FN_SOFTPLUS: return softplus(x);
    case FN_SQRT: return sqrt(x);
    case FN_TANH: return tanh(x);
    }
    return NAN;
}

static inline void apply_each(Function function, double alpha, double *run, int count) {
    for (int i = 0; i < count; i++) run[i] = function_value(function, alpha, run[i]);
}

// The usual activations get loops of their own, which vectorise.
WIDE_VECTORS void apply_function(Function function, double alpha, double *run, int count) {
    switch (function) {
    case FN_GELU_TANH: apply_each(FN_GELU_TANH, alpha, run, count); break;
    case FN_HARDSWISH: apply_each(FN_HARDSWISH, alpha, run, count); break;
    case FN_LEAKY_RELU: apply_each(FN_LEAKY_RELU, alpha, run, count); break;
    case FN_SIGMOID: apply_each(FN_SIGMOID, alpha, run, count); break;
    case FN_SILU: apply_each(FN_SILU, alpha, run, count); break;
    default: apply_each(function, alpha, run, count);
    }
}

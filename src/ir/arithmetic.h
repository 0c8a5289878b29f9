// The integer constants that a quantised node's scales stand for. They are part of the graph's
// meaning: the reference, the kernels and the NPU all take them from here.
//
// In the formulas, an operand stands for its code less its zero point, R(x) is rescale_apply() with
// the node's rounding, and a result gains its zero point and is then held within clamp_codes().
#pragma once

#include "ir/graph.h"

// ROUND_DOUBLE and ROUND_NEAREST keep 31 bits of the factor. ROUND_SHORT rounds any factor below 1
// to a whole number of 2^-31, so that one rounding high multiply applies it.
// For `wide` accumulators, those of 16-bit activations, all keep 15 bits and the rest are zero.
Rescale rescale_of(double factor, Rounding rounding, bool wide);

// x / 2^shift, with ties upward or away from zero. Adding the last bit shifted out vectorises.
static inline int64_t shift_round(int64_t x, int shift) {
    return (x >> shift) + (int64_t)((uint64_t)x << 1 >> shift & 1);
}

static inline int64_t shift_round_away(int64_t x, int shift) {
    return shift_round(x - (x < 0 && shift), shift);
}

// (x * multiplier + 2^(shift - 1)) >> shift. ROUND_DOUBLE on a narrow x instead rounds to nearest
// at bit 31 first, ties upward, and then the remaining shift with ties away from zero.
// A narrow x wraps to 32 bits, and a wide one must fit in 48.
static inline int64_t rescale_apply(int64_t x, Rescale rescale, Rounding rounding, bool wide) {
    const int64_t limit = INT64_C(1) << 47;
    if (wide)
        return shift_round(CLAMP(x, -limit, limit) * (rescale.multiplier >> 16),
                           rescale.shift - 16);
    int64_t product = (int64_t)(int32_t)x * rescale.multiplier;
    if (rounding != ROUND_DOUBLE || rescale.shift <= 31) return shift_round(product, rescale.shift);
    return shift_round_away(shift_round(product, 31), rescale.shift - 31);
}

// True where a sum needs over 32 bits: for 16-bit inputs of conv, conv_transpose, linear, matmul,
// resize_bilinear, lstm and gru, and for a mean or sum of very many elements. Never for mul,
// nor under ROUND_DOUBLE for a layer with an int32 bias.
bool accumulator_is_wide(const Node *node);

// For one output channel of conv, conv_transpose or linear, and for matmul and mul:
// result = R(bias + sum(x * w)). The bias is in the sum's units, whatever scale it carries.
Rescale product_rescale(const Node *node, int channel);

// The node's clamp as codes of its result, within the type.
typedef struct {
    int32_t min, max;
} CodeRange;
CodeRange clamp_codes(const Node *node);

// The code for a real number, within the type. ROUND_DOUBLE divides by the scale in float, with
// ties away from zero; the others multiply by its reciprocal, with ties to even. NaN is zero.
// With no scale, it is a cast: toward zero, or `real != 0` for bool.
int64_t code_of(double real, Type type, float scale, int zero_point, Rounding rounding);

// add and sub. Operands with no scale are plain numbers, and wrap; so they do in mul and sum.
typedef struct {
    // ROUND_SHORT: result = shift_round(a * weights[0] + b * weights[1], shift). The weights fit in
    // 16 bits, the sum fits in 32 even with the zero points folded in, and shift is 1 to 30.
    int32_t weights[2]; // the second is negative for sub
    int shift;
    // Otherwise: result = R_result(R_0(a << left_shift) +- R_1(b << left_shift)).
    int left_shift;
    Rescale operands[2], result;
} AddConstants;
AddConstants add_constants(const Node *node);
double add_gain(const Node *node, int operand); // steps of the result for one step of an operand

// div. A divisor of 0 counts as 1. Plain numbers divide toward zero.
// ROUND_SHORT and ROUND_NEAREST: result = R((a << left_shift) / b), dividing toward zero.
// ROUND_DOUBLE: with both negated if b < 0, n = clz(b) and m the spare sign bits of a, result =
// R(shift_round((a << m) * reciprocal_q31(b << n), 31)) with m + 31 - n added to R's shift.
typedef struct {
    int left_shift;
    Rescale result;
} DivConstants;
DivConstants div_constants(const Node *node);

// 2^31 / f for the unsigned x = f * 2^31 with its top bit set, by TensorFlow Lite's Newton steps.
int32_t reciprocal_q31(uint32_t x);

// prelu: result = x >= 0 ? R_positive(x) : R_negative(x * slope).
typedef struct {
    Rescale positive, negative;
} PreluConstants;
PreluConstants prelu_constants(const Node *node);

// convert between integers, to a result with a scale: result = R(x), where a plain x has scale 1.
// Every other convert is code_of((float)x * scale), or that float itself.
Rescale convert_rescale(const Node *node, int channel);

// mean and sum: result = R(sum(x)). For a ROUND_DOUBLE mean the multiplier may be as low as 2^29.
int reduced_count(const Node *node);
Rescale reduce_rescale(const Node *node);

// average_pool over `count` real elements: result = R(sum(x)), with all 31 bits of the multiplier.
// Between equal scales these are TOSA's constants, which take ties away from zero.
// ROUND_DOUBLE instead divides the sum of the raw codes by the count, with ties away from zero.
Rescale average_rescale(const Node *node, int count);

// table: an int8 code indexes it at code + 128. An int16 code interpolates as here.
enum { TABLE_POINTS = 513 };
static inline int32_t interpolate(const int16_t table[TABLE_POINTS], int32_t code) {
    const int16_t *at = table + 256 + (code >> 7);
    return at[0] + (int32_t)shift_round((at[1] - at[0]) * (code & 127), 7);
}

// The input index for an output index of resize_nearest. `axis` is 1 or 2.
int nearest_source(const Node *node, int axis, int index);

// resize_bilinear blends x[low] * (unit - weight) + x[high] * weight along each axis, on raw codes.
// result = R(blend), with no zero point; ROUND_DOUBLE takes shift_round_away(blend, 20) instead.
typedef struct {
    int low, high, weight, unit; // the unit is the same along an axis, and at most 2048
} BilinearTap;
BilinearTap bilinear_tap(const Node *node, int axis, int index);
Rescale bilinear_rescale(const Node *node);

// Output index i of a resize lies exactly at input position (i * step + offset) / unit.
typedef struct {
    int64_t step, offset, unit;
} ResizeGrid;
ResizeGrid resize_grid(const Node *node, int axis);

#include "wick_portable_pointwise.h"

typedef wick_portable_pointwise_params params;

static uint32_t magnitude(int32_t x) {
    return x < 0 ? 0U - (uint32_t)x : (uint32_t)x;
}

static int64_t quotient(const params *p, int32_t a, int32_t b) {
    int64_t size = (uint32_t)wick_shift_left(magnitude(a), p->shift) / (b ? magnitude(b) : 1);
    return wick_rescaled((a < 0) != (b < 0) ? -size : size, p->rescales);
}

/* The rescale has its whole shift in `shift`, since the operands decide how it is split. */
static int64_t lite_quotient(const params *p, int32_t a, int32_t b) {
    uint32_t divisor = b ? magnitude(b) : 1;
    int32_t dividend = b < 0 ? (int32_t)(0U - (uint32_t)a) : a;
    int32_t zeros = wick_leading_zeros(divisor);
    int32_t spare = wick_leading_zeros((uint32_t)(dividend < 0 ? ~dividend : dividend)) - 1;
    int32_t shift = p->rescales->shift + spare + 31 - zeros;
    if (shift > 62) return 0;
    int64_t scaled =
        wick_shift_round(wick_shift_left(dividend, spare) * wick_reciprocal(divisor << zeros), 31);
    wick_rescale rescale = {p->rescales->multiplier, (uint8_t)(shift > 31 ? 31 : shift),
                            (uint8_t)(shift > 31 ? shift - 31 : 0), 0, 0};
    return wick_rescaled(scaled, &rescale);
}

static int64_t rescaled_sum(const params *p, int32_t a, int32_t b) {
    int64_t left = wick_rescaled(wick_shift_left(a, p->shift), &p->rescales[0]);
    int64_t right = wick_rescaled(wick_shift_left(b, p->shift), &p->rescales[1]);
    return wick_rescaled(wick_sum(left, p->weights[1] < 0 ? wick_sum(~right, 1) : right),
                         &p->rescales[2]);
}

static int64_t apply(const wick_call *call, int32_t a, int32_t b, int32_t c) {
    const params *p = call->params;
    switch (p->operation) {
    case WICK_WEIGHTED_SUM:
        return wick_shift_round(wick_sum((int64_t)a * p->weights[0], (int64_t)b * p->weights[1]),
                                p->shift);
    case WICK_RESCALED_SUM: return rescaled_sum(p, a, b);
    case WICK_PRODUCT: return wick_rescaled((int64_t)a * b, p->rescales);
    case WICK_QUOTIENT: return quotient(p, a, b);
    case WICK_LITE_QUOTIENT: return lite_quotient(p, a, b);
    case WICK_PRELU: return wick_rescaled(a < 0 ? (int64_t)a * b : a, &p->rescales[a < 0]);
    case WICK_MINIMUM: return a < b ? a : b;
    case WICK_MAXIMUM: return a > b ? a : b;
    case WICK_COMPARISON: return p->weights[0] >> ((a >= b) + (a > b)) & 1;
    case WICK_CHOICE: return a ? b : c;
    case WICK_NONZERO: return a != 0;
    case WICK_LOOKUP: {
        wick_source entries = {p->output.type, 0};
        return wick_get(&entries, call->constants, ((uint32_t)a + 128) & 255);
    }
    case WICK_INTERPOLATION: return wick_interpolate(call->constants, a);
    default: return wick_rescaled(a, p->rescales);
    }
}

static int32_t operand(const params *p, const wick_span *span, int32_t input, size_t index) {
    if (input >= p->input_count) return 0;
    const char *at =
        (const char *)span->input[input] + index * p->loops.input_stride[input][WICK_INNER];
    return wick_get(&p->input[input], at, 0);
}

static void run_span(const wick_call *call, const wick_span *span) {
    const params *p = call->params;
    for (size_t i = 0; i < span->count; i++) {
        int64_t result =
            apply(call, operand(p, span, 0, i), operand(p, span, 1, i), operand(p, span, 2, i));
        wick_put(&p->output, (char *)span->output + i * p->loops.output_stride[WICK_INNER], 0,
                 result);
    }
}

int wick_portable_pointwise(const wick_call *call) {
    wick_loops_run(call->params, call, run_span);
    return 0;
}

bool wick_operands_describe(const wick_loops *loops, const wick_source *inputs, int32_t input_count,
                            const wick_sink *output, wick_footprint *footprint) {
    uint8_t input_bytes[WICK_MAX_INPUTS], output_bytes = wick_type_bytes(output->type);
    footprint->in_place = true;
    for (int32_t i = 0; i < WICK_MAX_INPUTS; i++) {
        input_bytes[i] = i < input_count ? wick_type_bytes(inputs[i].type) : 0;
        if (i < input_count && !input_bytes[i]) return false;
        for (int loop = 0; input_bytes[i] && loop < WICK_LOOPS; loop++) {
            uint32_t stride = loops->input_stride[i][loop];
            if (stride && stride != loops->output_stride[loop]) footprint->in_place = false;
        }
    }
    return input_count <= WICK_MAX_INPUTS && output_bytes &&
           wick_loops_describe(loops, output_bytes, input_bytes, footprint);
}

bool wick_portable_pointwise_describe(const void *untyped, wick_footprint *footprint) {
    const params *p = untyped;
    if (p->operation == WICK_LOOKUP)
        footprint->constant_bytes = 256U * wick_type_bytes(p->output.type);
    if (p->operation == WICK_INTERPOLATION)
        footprint->constant_bytes = WICK_CURVE_POINTS * sizeof(int16_t);
    return wick_operands_describe(&p->loops, p->input, p->input_count, &p->output, footprint);
}

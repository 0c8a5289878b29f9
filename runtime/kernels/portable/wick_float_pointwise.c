#include "wick_float_pointwise.h"

typedef wick_float_pointwise_params params;

static float apply(const params *p, const float *operands) {
    float a = operands[0], b = operands[1];
    switch (p->operation) {
    case WICK_FLOAT_ADD: return a + b;
    case WICK_FLOAT_SUB: return a - b;
    case WICK_FLOAT_MUL: return a * b;
    case WICK_FLOAT_DIV: return a / b;
    case WICK_FLOAT_PRELU: return a >= 0 ? a : a * b;
    case WICK_FLOAT_MINIMUM: return a < b ? a : b;
    case WICK_FLOAT_MAXIMUM: return a > b ? a : b;
    case WICK_FLOAT_EQUAL: return (float)(a == b);
    case WICK_FLOAT_NOT_EQUAL: return (float)(a != b);
    case WICK_FLOAT_LESS: return (float)(a < b);
    case WICK_FLOAT_LESS_EQUAL: return (float)(a <= b);
    case WICK_FLOAT_CHOICE: return a != 0 ? b : operands[2];
    default: return a;
    }
}

/* Rounds by comparison, which needs no C library and cannot be fused with the multiplication. */
static int64_t code_of(const params *p, float x) {
    if (p->output.type == WICK_BOOL) return x != 0;
    if (p->output_scale != 0) x = p->divides ? x / p->output_scale : x * p->output_scale;
    if (x != x) return 0;
    if (x >= 0x1p31F || x <= -0x1p31F) return x > 0 ? INT64_C(1) << 40 : -(INT64_C(1) << 40);
    float size = x < 0 ? -x : x;
    int32_t whole = (int32_t)size;
    float half = (float)whole + 0.5F;
    if (p->output_scale != 0 && size < 0x1p23F)
        whole += size > half || (size == half && (p->divides || whole % 2));
    return x < 0 ? -whole : whole;
}

void wick_float_span(const wick_call *call, const wick_span *span,
                     wick_float_operation *operation) {
    const params *p = call->params;
    float operands[WICK_MAX_INPUTS] = {0, 0, 0};
    for (size_t at = 0; at < span->count; at++) {
        for (int32_t i = 0; i < p->input_count; i++) {
            const void *in =
                (const char *)span->input[i] + at * p->loops.input_stride[i][WICK_INNER];
            operands[i] = p->input[i].type == WICK_FLOAT32
                              ? *(const float *)in
                              : (float)wick_get(&p->input[i], in, 0) * p->input_scale;
        }
        float result = wick_float_clamp(operation(p, operands), p->min, p->max);
        void *out = (char *)span->output + at * p->loops.output_stride[WICK_INNER];
        if (p->output.type == WICK_FLOAT32)
            *(float *)out = result;
        else
            wick_put(&p->output, out, 0, code_of(p, result));
    }
}

static void run_span(const wick_call *call, const wick_span *span) {
    wick_float_span(call, span, apply);
}

int wick_float_pointwise(const wick_call *call) {
    wick_loops_run(call->params, call, run_span);
    return 0;
}

bool wick_float_pointwise_describe(const void *untyped, wick_footprint *footprint) {
    const params *p = untyped;
    return wick_operands_describe(&p->loops, p->input, p->input_count, &p->output, footprint);
}

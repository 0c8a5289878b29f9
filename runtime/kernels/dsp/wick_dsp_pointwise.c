#include "wick_dsp_pointwise.h"

#if WICK_HAS_DSP
static void clamp(const wick_pointwise *p, const wick_span *span) {
    if (p->max - p->min < 255) wick_clamp_bytes(span->output, (int32_t)span->count, p->min, p->max);
}

static void add(const wick_call *call, const wick_span *span) {
    const wick_pointwise *p = call->params;
    wick_dsp_add_span(span, p->weights);
    clamp(p, span);
}

static void mul(const wick_call *call, const wick_span *span) {
    const wick_pointwise *p = call->params;
    wick_dsp_mul_span(span, &p->result, p->zero_points);
    clamp(p, span);
}

int wick_dsp_add(const wick_call *call) {
    wick_loops_run(call->params, call, add);
    return 0;
}

int wick_dsp_mul(const wick_call *call) {
    wick_loops_run(call->params, call, mul);
    return 0;
}
#endif

bool wick_dsp_add_describe(const void *params, wick_footprint *footprint) {
    const wick_pointwise *p = params;
    return wick_pointwise_describe(p, 2, footprint) && p->in_bytes == 1 && p->out_bytes == 1 &&
           p->loops.output_stride[WICK_INNER] == 1 && p->loops.input_stride[0][WICK_INNER] == 1 &&
           p->loops.input_stride[1][WICK_INNER] == 1;
}

bool wick_dsp_mul_describe(const void *params, wick_footprint *footprint) {
    return wick_dsp_add_describe(params, footprint);
}

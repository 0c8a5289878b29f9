#include "wick_dsp_recurrent.h"

#if WICK_HAS_DSP
static int64_t dot(const wick_source *source, const void *x, const int8_t *weights, int32_t count) {
    bool sixteen = source->type == WICK_INT16;
    int32_t whole = count & ~3;
    int64_t sum = sixteen ? wick_dsp_dot_halves(x, weights, count >> 2)
                          : wick_dsp_dot_bytes(x, weights, count >> 2, source->zero_point);
    if (whole == count) return sum;
    return sum +
           wick_dot(source, (const char *)x + (whole << sixteen), weights + whole, count - whole);
}

int wick_dsp_recurrent(const wick_call *call) {
    return wick_recurrent_run(call, dot);
}
#endif

bool wick_dsp_recurrent_describe(const void *params, wick_footprint *footprint) {
    enum { MOST_SIZE = 1 << 15 }; /* that keeps a sum of bytes' products within 32 bits */
    const wick_portable_recurrent_params *p = params;
    return wick_portable_recurrent_describe(params, footprint) && p->shape.size >= 4 &&
           p->shape.size <= MOST_SIZE && (p->h.type == WICK_INT8 || !p->h.zero_point);
}

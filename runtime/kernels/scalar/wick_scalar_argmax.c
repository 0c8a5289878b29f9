#include "wick_scalar_argmax.h"

static WICK_INLINE void find_all(const wick_call *call, int32_t bytes) {
    const wick_reduction shape = ((const wick_scalar_argmax_params *)call->params)->shape;
    uint32_t step = shape.inner * (uint32_t)bytes;
    const char *block = call->input[0];
    uint32_t *out = call->output;
    for (uint32_t rows = call->row_count; rows; rows--, block += shape.count * step) {
        for (const char *in = block; in < block + step; in += bytes) {
            int32_t greatest = INT32_MIN;
            uint32_t chosen = 0;
            WICK_ROLLED
            for (uint32_t i = 0; i < shape.count; i++) {
                int32_t code = wick_load(in + i * step, bytes);
                if (code > greatest) greatest = code, chosen = i;
            }
            *out++ = chosen;
        }
    }
}

int wick_scalar_argmax(const wick_call *call) {
    if (((const wick_scalar_argmax_params *)call->params)->in_bytes == 1)
        find_all(call, 1);
    else
        find_all(call, 2);
    return 0;
}

bool wick_scalar_argmax_describe(const void *params, wick_footprint *footprint) {
    const wick_scalar_argmax_params *p = params;
    return p->in_bytes - 1 < 2 && p->shape.lines == 1 &&
           wick_reduction_describe(&p->shape, p->in_bytes, sizeof(int32_t), footprint);
}

#include "wick_dsp_wide.h"

#if WICK_HAS_DSP
static const int16_t *column_of(const wick_call *call, const wick_matmul_row *at) {
    const wick_matmul *shape = call->params;
    const int16_t *from = (const int16_t *)call->input[1] + at->right;
    if (at->depth_step == 1) return from;
    WICK_ROLLED
    for (int16_t *to = call->scratch, *end = to + shape->depth; to < end; from += at->depth_step)
        *to++ = *from;
    return call->scratch;
}

static void multiply_column(const wick_call *call, const wick_matmul_row *at, uint32_t rows) {
    const wick_portable_matmul_params *p = call->params;
    const int16_t *left = (const int16_t *)call->input[0] + at->left, *column = column_of(call, at);
    int32_t bytes = p->output.type == WICK_INT8 ? 1 : 2;
    char *out = (char *)call->output + at->output * bytes;
    WICK_ROLLED
    for (; rows; rows--) {
        uint64_t sum = (uint64_t)wick_dsp_dot_int16(left, column, p->shape.depth);
        int64_t halves =
            (int64_t)(sum * (uint32_t)p->rescale.multiplier) >> ((p->rescale.shift - 1) & 63);
        int64_t code = wick_sum(wick_sum(halves, 1) >> 1, p->output.zero_point);
        wick_store(out, bytes, (int32_t)wick_clamp(code, p->output.min, p->output.max));
        left += p->shape.left.stride[WICK_BY_ROW];
        out += p->shape.output.stride[WICK_BY_ROW] * bytes;
    }
}

int wick_dsp_matmul_wide(const wick_call *call) {
    const wick_matmul *shape = call->params;
    for (uint32_t row = 0, rows; row < call->row_count; row += rows) {
        wick_matmul_row at = wick_matmul_row_at(shape, call, row);
        rows = wick_matmul_run(shape, call, row);
        for (uint32_t left = shape->columns; left; left--, at.right += at.column_step, at.output++)
            multiply_column(call, &at, rows);
    }
    return 0;
}
#endif

bool wick_dsp_matmul_wide_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_matmul_params *p = params;
    for (int i = 0; i < 2; i++)
        if (p->input[i].type != WICK_INT16 || p->input[i].zero_point) return false;
    footprint->scratch_bytes = wick_size_product(p->shape.depth, sizeof(int16_t));
    return (p->output.type == WICK_INT8 || p->output.type == WICK_INT16) && p->rescale.wide &&
           p->shape.depth <= WICK_DSP_WIDE_DEPTH &&
           wick_portable_matmul_describe(params, footprint);
}

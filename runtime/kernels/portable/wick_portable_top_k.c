#include "wick_portable_top_k.h"

/* An integer that orders as the float does, with NaN above all. It needs no float arithmetic. */
static int32_t float_key(float number) {
    enum { INFINITY_BITS = 0x7f800000 };
    union {
        float number;
        int32_t bits;
    } both = {number};
    int32_t size = both.bits & INT32_MAX;
    return size > INFINITY_BITS ? INT32_MAX : both.bits < 0 ? -size : size;
}

/* Unique among the elements along the axis, and larger for those that come first in the result. */
static int64_t rank_of(const wick_call *call, uint32_t first, uint32_t position) {
    const wick_portable_top_k_params *p = call->params;
    uint32_t index = first + position * p->shape.inner;
    int32_t key = p->input.type == WICK_FLOAT32 ? float_key(((const float *)call->input[0])[index])
                                                : wick_get(&p->input, call->input[0], index);
    return (p->smallest ? ~key : key) * ((int64_t)1 << 31) - position;
}

static void select_along_axis(const wick_call *call, uint32_t first, int32_t *out) {
    const wick_portable_top_k_params *p = call->params;
    int64_t previous = INT64_MAX;
    for (uint32_t kept = 0; kept < p->kept; kept++, out += p->shape.inner) {
        int64_t best = INT64_MIN;
        for (uint32_t position = 0; position < p->shape.count; position++) {
            int64_t rank = rank_of(call, first, position);
            if (rank < previous && rank > best) best = rank, *out = (int32_t)position;
        }
        previous = best;
    }
}

int wick_portable_top_k(const wick_call *call) {
    const wick_portable_top_k_params *p = call->params;
    uint32_t inner = p->shape.inner;
    for (uint32_t row = 0; row < call->row_count; row++)
        for (uint32_t i = 0; i < inner; i++)
            select_along_axis(call, row * p->shape.count * inner + i,
                              (int32_t *)call->output + (size_t)row * p->kept * inner + i);
    return 0;
}

bool wick_portable_top_k_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_top_k_params *p = params;
    if (!wick_reduction_describe(&p->shape, wick_type_bytes(p->input.type), 4, footprint))
        return false;
    uint32_t bytes = wick_size_product(footprint->output.row_bytes, p->kept);
    footprint->output = wick_access_by_row(p->shape.outer, bytes, bytes, 4);
    return p->shape.lines == 1 && p->kept && p->kept <= p->shape.count;
}

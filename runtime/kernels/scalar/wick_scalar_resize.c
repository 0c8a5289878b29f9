#include "wick_scalar_resize.h"

static WICK_INLINE uint32_t weighted(const wick_corners *at, int corner, int32_t offset,
                                     int32_t bytes) {
    return (uint32_t)wick_load((const char *)at->corner[corner] + offset, bytes) *
           at->weight[corner];
}

/* The copies stay in registers across the stores. */
static WICK_INLINE void blend_sized(const wick_scalar_resize_params *p, const wick_corners *corners,
                                    int32_t bytes) {
    const wick_exact_record result = p->result;
    const wick_corners at = *corners;
    WICK_ROLLED
    for (int32_t offset = p->geometry.images.out.channels * bytes; (offset -= bytes) >= 0;) {
        uint32_t sum = weighted(&at, 0, offset, bytes) + weighted(&at, 1, offset, bytes) +
                       weighted(&at, 2, offset, bytes) + weighted(&at, 3, offset, bytes);
        wick_store((char *)at.output + offset, bytes, wick_exact_apply(&result, (int32_t)sum));
    }
}

static void blend(const wick_call *call, const wick_corners *corners) {
    const wick_scalar_resize_params *p = call->params;
    if (p->geometry.input.type == WICK_INT8)
        blend_sized(p, corners, 1);
    else
        blend_sized(p, corners, 2);
}

int wick_scalar_resize(const wick_call *call) {
    wick_resize_run(call, blend);
    return 0;
}

bool wick_scalar_resize_describe(const void *params, wick_footprint *footprint) {
    const wick_scalar_resize_params *p = params;
    int32_t type = p->geometry.input.type;
    return (type == WICK_INT8 || type == WICK_INT16) &&
           wick_portable_resize_describe(params, footprint);
}

#include "wick_helium_resize.h"

bool wick_helium_resize_describe(const void *untyped, wick_footprint *footprint) {
    const wick_portable_resize_params *params = untyped;
    return params->input.type == WICK_INT8 && wick_portable_resize_describe(params, footprint);
}

#if WICK_HAS_THUMB

static void blend(const wick_call *call, const wick_corners *corners) {
    const wick_helium_resize_params *params = call->params;
    (params->twice ? wick_helium_blend_double : wick_helium_blend_nearest)(
        corners, params->rescale, params->geometry.images.out.channels);
}

int wick_helium_resize(const wick_call *call) {
    wick_resize_run(call, blend);
    return 0;
}

#endif

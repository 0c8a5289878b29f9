/* Bilinear resizing of int8. */
#ifndef WICK_HELIUM_RESIZE_H
#define WICK_HELIUM_RESIZE_H

#include "../portable/wick_portable_resize.h"
#include "../wick_common.h"

/* The constants are the portable kernel's. */
typedef struct {
    wick_portable_resize_params geometry;
    int32_t rescale[3]; /* a left shift, a multiplier and a shift, as in an ANY form */
    uint32_t twice;
} wick_helium_resize_params;

WICK_DECLARE_KERNEL(helium_resize);

#if WICK_HAS_THUMB
typedef void wick_helium_blend_routine(const wick_corners *corners, const int32_t *rescale,
                                       int32_t channels);
wick_helium_blend_routine wick_helium_blend_nearest, wick_helium_blend_double;
#endif
#endif

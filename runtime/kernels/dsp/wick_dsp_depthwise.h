/* Depthwise convolution with the DSP extension, at a stride of 1 or 2 along a strip.
 *
 * The planes hold four channels in 16 bits. A word is two neighbours in a row, and the four
 * channels' words alternate. A channel's constants are its bias, its weights as pairs of halfwords,
 * and a requantisation record. For each row of taps (a, b, c...), the pairs are:
 *   stride 2:         (a, b), (c, d)...
 *   stride 1:         (a, b), (0, a), (c, d), (b, c)..., for even and odd outputs in turn
 *   3 taps, stride 1:  (a, b), (b, c)
 * Weights are scaled up, by what an exact record would scale the sum, and for a line record by the
 * power of two that leaves the code at a fixed bit of the product. */
#ifndef WICK_DSP_DEPTHWISE_H
#define WICK_DSP_DEPTHWISE_H

#include "../scalar/wick_scalar_requantise.h"
#include "../scalar/wick_scalar_strips.h"

enum { WICK_DSP_DEPTHWISE_FRACTION_BITS = 9 };

/* The name, the window's rows and taps in a row or 0 for any, the stride, whether the records are
 * lines, and the bytes of an element. */
#define WICK_DSP_DEPTHWISE_VARIANTS(X)                                                             \
    X(3x3_line, 3, 3, 1, true, 1)                                                                  \
    X(3x3_exact, 3, 3, 1, false, 1)                                                                \
    X(3x3_int16, 3, 3, 1, false, 2)                                                                \
    X(3x3_stride2_line, 3, 3, 2, true, 1)                                                          \
    X(3x3_stride2_exact, 3, 3, 2, false, 1)                                                        \
    X(5x5, 5, 5, 1, false, 1)                                                                      \
    X(5x5_stride2, 5, 5, 2, false, 1)                                                              \
    X(1x3, 1, 3, 1, false, 1)                                                                      \
    X(1x5, 1, 5, 1, false, 1)                                                                      \
    X(any, 0, 0, 1, false, 1)                                                                      \
    X(any_int16, 0, 0, 1, false, 2)                                                                \
    X(any_stride2, 0, 0, 2, false, 1)                                                              \
    X(any_stride2_int16, 0, 0, 2, false, 2)

#define WICK_DSP_DECLARE_DEPTHWISE(name, ...)                                                      \
    WICK_DECLARE_KERNEL(dsp_depthwise_##name);                                                     \
    void wick_dsp_filter_##name(const wick_strip *strip);
WICK_DSP_DEPTHWISE_VARIANTS(WICK_DSP_DECLARE_DEPTHWISE)

/* The words of weights for one row of taps. */
static inline uint32_t wick_dsp_depthwise_row_words(const wick_window *w, int32_t size) {
    uint32_t taps = (uint32_t)wick_strips_taps(w);
    if (wick_strips_stride(w) == 2) return (taps + 1) / 2;
    return size == 3 ? 2 : 2 * (taps / 2 + 1);
}

#endif

/* What the kernels of every set share. Assembly files include this too. */
#ifndef WICK_COMMON_H
#define WICK_COMMON_H

/* The compiler links the kernels' C too, for the describe functions, but has no assembly. */
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define WICK_HAS_THUMB 1
#else
#define WICK_HAS_THUMB 0
#endif

#if WICK_HAS_THUMB && defined(__ARM_FEATURE_DSP)
#define WICK_HAS_DSP 1
#else
#define WICK_HAS_DSP 0
#endif

#ifndef __ASSEMBLER__
#include "wick_kernel.h"

/* WICK_INLINE is for the body of a loop, or a function whose arguments are constants at each call.
 * WICK_APART keeps a function's frame off the stack while the assembly runs. */
#ifdef __GNUC__
#define WICK_INLINE inline __attribute__((always_inline))
#define WICK_APART __attribute__((noinline))
#else
#define WICK_INLINE inline
#define WICK_APART
#endif

/* For a short loop that Clang would unroll, at a cost in flash and with no gain. */
#ifdef __clang__
#define WICK_ROLLED _Pragma("nounroll")
#else
#define WICK_ROLLED
#endif

#define WICK_DECLARE_KERNEL(name)                                                                  \
    wick_kernel wick_##name;                                                                       \
    wick_describe wick_##name##_describe

/* These define wick_NAME and wick_NAME_describe for one of a family of kernels. */
#define WICK_DEFINE_RUN(name, run, ...)                                                            \
    int wick_##name(const wick_call *call) {                                                       \
        return run(call, __VA_ARGS__);                                                             \
    }
#define WICK_DEFINE_DESCRIBE(name, describe, ...)                                                  \
    bool wick_##name##_describe(const void *params, wick_footprint *footprint) {                   \
        return describe(params, footprint, __VA_ARGS__);                                           \
    }

enum { WICK_CURVE_POINTS = 513 }; /* of a table for int16 */

/* The curve at an int16 code. */
static WICK_INLINE int32_t wick_curve_at(const int16_t curve[WICK_CURVE_POINTS], int32_t code) {
    const int16_t *low = curve + 256 + (code >> 7);
    return low[0] + (((low[1] - low[0]) * (code & 127) + 64) >> 7);
}

static inline int32_t wick_min(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static WICK_INLINE int32_t wick_within(int32_t x, int32_t min, int32_t max) {
    return x < min ? min : x > max ? max : x;
}

/* a * b >> 32, for b >= 0. */
static WICK_INLINE int32_t wick_multiply_high(int32_t a, int32_t b) {
#if WICK_HAS_THUMB && __ARM_ARCH_ISA_THUMB == 1
    uint32_t a_low = (uint16_t)a, b_low = (uint16_t)b, b_high = (uint32_t)b >> 16;
    int32_t a_high = a >> 16;
    int32_t middle = a_high * (int32_t)b_low + (int32_t)(a_low * b_low >> 16);
    uint32_t other = a_low * b_high + (uint16_t)middle;
    return a_high * (int32_t)b_high + (middle >> 16) + (int32_t)(other >> 16);
#else
    return (int32_t)((int64_t)a * b >> 32);
#endif
}

/* A code of one or two bytes. */
static WICK_INLINE int32_t wick_load(const void *at, int32_t bytes) {
    return bytes == 1 ? *(const int8_t *)at : *(const int16_t *)at;
}

static WICK_INLINE void wick_store(void *at, int32_t bytes, int32_t code) {
    if (bytes == 1)
        *(int8_t *)at = (int8_t)code;
    else
        *(int16_t *)at = (int16_t)code;
}

static inline uint32_t wick_round_up(uint32_t number, uint32_t power_of_two) {
    return (number + power_of_two - 1) & ~(power_of_two - 1);
}

/* The same for a size that no describe function has checked yet. */
static inline uint32_t wick_size_rounded(uint32_t size, uint32_t power_of_two) {
    return wick_size_sum(size, power_of_two - 1) & ~(power_of_two - 1);
}

/* A word of four such bytes. */
static inline uint32_t wick_repeated(int32_t byte) {
    return (uint8_t)byte * 0x01010101U;
}

/* The footprint of a plan's mover, whose rows are bytes. */
static inline bool wick_describe_move(wick_footprint *footprint) {
    footprint->rows = WICK_TOO_LARGE - 1;
    footprint->output = footprint->input[0] = wick_access_by_row(footprint->rows, 1, 1, 1);
    return true;
}

#endif
#endif

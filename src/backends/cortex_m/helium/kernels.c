#include "backends/cortex_m/helium/helium.h"
#include "kernels/helium/wick_helium_float.h"
#include "kernels/helium/wick_helium_matmul.h"
#include "kernels/helium/wick_helium_planes.h"
#include "kernels/helium/wick_helium_pointwise.h"
#include "kernels/helium/wick_helium_recurrent.h"
#include "kernels/helium/wick_helium_resize.h"
#include "kernels/helium/wick_helium_rows.h"
#include "kernels/helium/wick_helium_taps.h"

static const SharedCode finishers = {1700};

// clang-format off
#define ROW(name, file, job, propose, ...) \
    {KERNEL(helium_##name, "helium/wick_helium_" #file ".c"), job, propose_helium_##propose, __VA_ARGS__}
#define FINISHED(...) ROW(__VA_ARGS__, .shared = &finishers)

#define CONV(pixels)     FINISHED(conv, conv, JOB_CONV, conv, 6200, 488, pixels)
#define CONV_I16(pixels) FINISHED(conv_i16, conv, JOB_CONV, conv, 5500, 488, pixels)
#define LINEAR(chunk)    FINISHED(linear, linear, JOB_CONV, linear, 4100, 288, chunk)
#define SMALL(width)     FINISHED(depthwise_small, planes, JOB_DEPTHWISE, planes, 4300, 600, width)
#define MEDIUM(width)    FINISHED(depthwise_medium, planes, JOB_DEPTHWISE, planes, 3900, 616, width)
#define LARGE(width)     FINISHED(depthwise_large, planes, JOB_DEPTHWISE, planes, 4000, 616, width)
#define SEQUENCE(length) FINISHED(depthwise_sequence, planes, JOB_DEPTHWISE, sequence, 3600, 470, length)
#define DEPTHWISE(width) FINISHED(depthwise, taps, JOB_DEPTHWISE, depthwise, 3600, 400, width)
#define MATMUL(rows)     FINISHED(matmul, matmul, JOB_MATMUL, matmul, 5400, 490, rows)

const Kernel helium_kernels[] = {
    CONV(16), CONV(4), CONV(8), CONV(32), CONV(48), CONV(64), CONV(128),
    CONV_I16(16), CONV_I16(64),
    LINEAR(72), LINEAR(128),
    FINISHED(conv_wide, wide, JOB_CONV, conv, 6400, 620, 16),
    ROW(linear_wide, wide, JOB_CONV, linear_wide, 520, 170),
    FINISHED(linear_i16, linear, JOB_CONV, linear, 4100, 288, 64),
    SMALL(8), SMALL(24), SMALL(64), SMALL(-32),
    MEDIUM(8), MEDIUM(32),
    LARGE(8), LARGE(32),
    SEQUENCE(16), SEQUENCE(64),
    DEPTHWISE(8), DEPTHWISE(4), DEPTHWISE(32),
    MATMUL(16), MATMUL(128),
    ROW(matmul_wide, wide, JOB_MATMUL, matmul_wide, 1500, 300),
    FINISHED(recurrent, recurrent, JOB_RECURRENT, recurrent, 11800, 420),
    ROW(resize, resize, JOB_RESIZE, resize, 850, 240),
    ROW(convert, float, JOB_POINTWISE, convert, 700, 200),
    ROW(max_pool, taps, JOB_POOL, max_pool, 1700, 370),
    ROW(max_pool, taps, JOB_REDUCE, reduce_max, 1700, 370),
    ROW(average_pool, taps, JOB_POOL, average_pool, 1150, 370),
    FINISHED(reduce, reduce, JOB_REDUCE, reduce, 2800, 350),
    ROW(add, pointwise, JOB_POINTWISE, add, 560, 380),
    ROW(any_add, pointwise, JOB_POINTWISE, add, 1250, 500),
    ROW(multiply, pointwise, JOB_POINTWISE, multiply, 1800, 500),
    ROW(extreme, pointwise, JOB_POINTWISE, extreme, 1400, 500),
    ROW(table, pointwise, JOB_POINTWISE, table, 1250, 380),
    FINISHED(arithmetic, pointwise, JOB_POINTWISE, arithmetic, 4500, 640),
    ROW(softmax, rows, JOB_NORMALISE, softmax, 1000, 160),
    ROW(any_softmax, rows, JOB_NORMALISE, softmax, 1500, 170),
    ROW(norm, rows, JOB_NORMALISE, norm, 1150, 170),
    ROW(copy, move, JOB_COPY, copy, 760, 220),
    ROW(move, move, JOB_MOVE, move, 32, 8),
    {0},
};

#include "backends/cortex_m/portable/portable.h"
#include "kernels/portable/wick_float_math.h"
#include "kernels/portable/wick_float_sums.h"
#include "kernels/portable/wick_portable_copy.h"
#include "kernels/portable/wick_portable_recurrent.h"
#include "kernels/portable/wick_portable_rows.h"
#include "kernels/portable/wick_portable_top_k.h"
#include "kernels/portable/wick_portable_window.h"

#define PORTABLE(name, file) KERNEL(name, "portable/wick_" #file ".c")

// clang-format off
const Kernel portable_kernels[] = {
    {PORTABLE(portable_conv, portable_window), JOB_CONV, propose_portable_conv, 2000, 280},
    {PORTABLE(portable_conv, portable_window), JOB_DEPTHWISE, propose_portable_conv, 2000, 280},
    {PORTABLE(portable_pool, portable_window), JOB_POOL, propose_portable_pool, 2000, 280},
    {PORTABLE(portable_resize, portable_resize), JOB_RESIZE, propose_portable_resize, 2400, 300},
    {PORTABLE(portable_pointwise, portable_pointwise), JOB_POINTWISE, propose_portable_pointwise, 3200, 280},
    {PORTABLE(portable_copy, portable_copy), JOB_COPY, propose_portable_copy, 900, 176},
    {PORTABLE(portable_gather, portable_copy), JOB_GATHER, propose_portable_gather, 400, 100},
    {PORTABLE(portable_move, portable_copy), JOB_MOVE, propose_portable_move, 260, 48},
    {PORTABLE(portable_reduce, portable_sums), JOB_REDUCE, propose_portable_reduce, 2100, 200},
    {PORTABLE(portable_top_k, portable_top_k), JOB_TOP_K, propose_portable_top_k, 700, 160},
    {PORTABLE(portable_matmul, portable_sums), JOB_MATMUL, propose_portable_matmul, 1900, 250},
    {PORTABLE(portable_softmax, portable_rows), JOB_NORMALISE, propose_portable_softmax, 2100, 264},
    {PORTABLE(portable_norm, portable_rows), JOB_NORMALISE, propose_portable_norm, 1700, 240},
    {PORTABLE(portable_recurrent, portable_recurrent), JOB_RECURRENT, propose_portable_recurrent, 4800, 420},
    {PORTABLE(float_conv, float_sums), JOB_CONV, propose_float_conv, 3600, 300},
    {PORTABLE(float_conv, float_sums), JOB_DEPTHWISE, propose_float_conv, 3600, 300},
    {PORTABLE(float_pool, float_sums), JOB_POOL, propose_float_pool, 3800, 300},
    {PORTABLE(float_resize, float_sums), JOB_RESIZE, propose_portable_resize, 4400, 320, true},
    {PORTABLE(float_pointwise, float_pointwise), JOB_POINTWISE, propose_float_pointwise, 5200, 300},
    {PORTABLE(float_function, float_math), JOB_POINTWISE, propose_float_pointwise, 24000, 900, true},
    {PORTABLE(float_reduce, float_sums), JOB_REDUCE, propose_float_reduce, 3000, 160},
    {PORTABLE(float_matmul, float_sums), JOB_MATMUL, propose_float_matmul, 2900, 220},
    {PORTABLE(float_normalise, float_math), JOB_NORMALISE, propose_float_normalise, 6000, 200},
    {PORTABLE(float_recurrent, float_math), JOB_RECURRENT, propose_float_recurrent, 8000, 300},
    {0},
};

#include "backends/cortex_m/dsp/dsp.h"
#include "kernels/dsp/wick_dsp_conv.h"
#include "kernels/dsp/wick_dsp_depthwise.h"
#include "kernels/dsp/wick_dsp_linear.h"
#include "kernels/dsp/wick_dsp_matmul.h"
#include "kernels/dsp/wick_dsp_pointwise.h"
#include "kernels/dsp/wick_dsp_pool.h"
#include "kernels/dsp/wick_dsp_recurrent.h"
#include "kernels/dsp/wick_dsp_rows.h"
#include "kernels/dsp/wick_dsp_wide.h"
#include "kernels/dsp/wick_dsp_winograd.h"

static const SharedCode conv_code = {2000}, depthwise_code = {1600};

// clang-format off
#define DEPTHWISE(name, rows, size, stride, line, bytes)                                                 \
    {"dsp_depthwise_" #name, "kernels/dsp/wick_dsp_depthwise.c", wick_dsp_depthwise_##name##_describe, \
     JOB_DEPTHWISE, propose_dsp_depthwise, 3450, 440, DEPTHWISE_SETTING(size, stride, line), &depthwise_code},

const Kernel dsp_kernels[] = {
    {DSP(dsp_conv_line, conv), JOB_CONV, propose_dsp_conv, 3800, 352, LINE_RECORDS, &conv_code},
    {DSP(dsp_conv_exact, conv), JOB_CONV, propose_dsp_conv, 3950, 352, EXACT_RECORDS, &conv_code},
    {DSP(dsp_conv_split, conv), JOB_CONV, propose_dsp_conv, 4100, 352, SPLIT_WEIGHTS, &conv_code},
    {DSP(dsp_conv_line, conv), JOB_DEPTHWISE, propose_dsp_conv, 3800, 352, LINE_RECORDS, &conv_code},
    {DSP(dsp_conv_exact, conv), JOB_DEPTHWISE, propose_dsp_conv, 3950, 352, EXACT_RECORDS, &conv_code},
    {DSP(dsp_conv_general, conv), JOB_CONV, propose_dsp_conv, 3800, 400, GENERAL},
    {DSP(dsp_winograd, winograd), JOB_CONV, propose_dsp_winograd, 3900, 312, 1},
    {DSP(dsp_winograd, winograd), JOB_CONV, propose_dsp_winograd, 3900, 312, 2},
    {DSP(dsp_winograd, winograd), JOB_CONV, propose_dsp_winograd, 3900, 312, 3},
    {DSP(dsp_winograd, winograd), JOB_CONV, propose_dsp_winograd, 3900, 312, 4},
    {DSP(dsp_winograd, winograd), JOB_CONV, propose_dsp_winograd, 3900, 312, 8},
    {DSP(dsp_linear, linear), JOB_CONV, propose_dsp_linear, 2600, 184, EXACT_RECORDS},
    {DSP(dsp_linear_split, linear), JOB_CONV, propose_dsp_linear, 2800, 184, SPLIT_WEIGHTS},
    {DSP(dsp_linear_skipping, linear), JOB_CONV, propose_dsp_linear, 2100, 152, SKIPPING},
    {DSP(dsp_linear_to_int16, linear), JOB_CONV, propose_dsp_linear, 2500, 160, TO_INT16},
    WICK_DSP_DEPTHWISE_VARIANTS(DEPTHWISE)
    {DSP(dsp_add, pointwise), JOB_POINTWISE, propose_dsp_add, 850, 176},
    {DSP(dsp_mul, pointwise), JOB_POINTWISE, propose_dsp_mul, 1000, 176},
    {DSP(dsp_average_pool, pool), JOB_POOL, propose_pool, 900, 184, WICK_SUM + POOL_WITH_DSP},
    {DSP(dsp_max_pool, pool), JOB_POOL, propose_pool, 860, 144, WICK_MAX + POOL_WITH_DSP},
    {DSP(dsp_sum, pool), JOB_REDUCE, propose_reduce, 700, 176, WICK_SUM + POOL_WITH_DSP},
    {DSP(dsp_max, pool), JOB_REDUCE, propose_reduce, 660, 136, WICK_MAX + POOL_WITH_DSP},
    {DSP(dsp_matmul, matmul), JOB_MATMUL, propose_dsp_matmul, 3100, 384},
    {DSP(dsp_matmul_wide, wide), JOB_MATMUL, propose_dsp_matmul_wide, 1000, 216},
    {DSP(dsp_softmax, rows), JOB_NORMALISE, propose_dsp_softmax, 1400, 152},
    {DSP(dsp_norm, rows), JOB_NORMALISE, propose_dsp_norm, 1700, 168},
    {DSP(dsp_recurrent, recurrent), JOB_RECURRENT, propose_dsp_recurrent, 4600, 296, TO_INT16},
    {DSP(dsp_recurrent_general, recurrent), JOB_RECURRENT, propose_dsp_recurrent, 6000, 528, GENERAL},
    {0},
};

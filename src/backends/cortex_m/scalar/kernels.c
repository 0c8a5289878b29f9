#include "backends/cortex_m/scalar/scalar.h"
#include "kernels/scalar/wick_scalar_argmax.h"
#include "kernels/scalar/wick_scalar_conv.h"
#include "kernels/scalar/wick_scalar_copy.h"
#include "kernels/scalar/wick_scalar_depthwise.h"
#include "kernels/scalar/wick_scalar_matmul.h"
#include "kernels/scalar/wick_scalar_pool.h"
#include "kernels/scalar/wick_scalar_recurrent.h"
#include "kernels/scalar/wick_scalar_resize.h"

static const SharedCode conv_code = {2100}, depthwise_code = {1400};

// clang-format off
const Kernel scalar_kernels[] = {
    {SCALAR(scalar_conv_line, conv), JOB_CONV, propose_scalar_conv, 2700, 264, LINE_RECORDS, &conv_code},
    {SCALAR(scalar_conv_exact, conv), JOB_CONV, propose_scalar_conv, 2700, 264, EXACT_RECORDS, &conv_code},
    {SCALAR(scalar_conv_general, conv), JOB_CONV, propose_scalar_conv, 3600, 264, EXACT_RECORDS},
    {SCALAR(scalar_depthwise_line, depthwise), JOB_DEPTHWISE, propose_scalar_depthwise, 2000, 472, LINE_RECORDS, &depthwise_code},
    {SCALAR(scalar_depthwise_exact, depthwise), JOB_DEPTHWISE, propose_scalar_depthwise, 2000, 472, EXACT_RECORDS, &depthwise_code},
    {SCALAR(scalar_depthwise_int16, depthwise), JOB_DEPTHWISE, propose_scalar_depthwise, 2050, 472, EXACT_RECORDS},
    {SCALAR(scalar_matmul, matmul), JOB_MATMUL, propose_scalar_matmul, 2400, 300},
    {SCALAR(scalar_add, pointwise), JOB_POINTWISE, propose_scalar_add, 600, 176, 1},
    {SCALAR(scalar_add_int16, pointwise), JOB_POINTWISE, propose_scalar_add, 900, 176, 2},
    {SCALAR(scalar_add_exact, pointwise), JOB_POINTWISE, propose_scalar_add_exact, 1000, 240},
    {SCALAR(scalar_mul, pointwise), JOB_POINTWISE, propose_scalar_mul, 1400, 192},
    {SCALAR(scalar_convert, pointwise), JOB_POINTWISE, propose_scalar_convert, 1200, 176},
    {SCALAR(scalar_prelu, pointwise), JOB_POINTWISE, propose_scalar_prelu, 1700, 192},
    {SCALAR(scalar_where, pointwise), JOB_POINTWISE, propose_scalar_where, 520, 152},
    {SCALAR(scalar_curve, pointwise), JOB_POINTWISE, propose_scalar_curve, 500, 152},
    {SCALAR(scalar_table, pointwise), JOB_POINTWISE, propose_scalar_table, 600, 152},
    {SCALAR(scalar_average_pool, pool), JOB_POOL, propose_pool, 900, 288, WICK_SUM},
    {SCALAR(scalar_max_pool, pool), JOB_POOL, propose_pool, 900, 176, WICK_MAX},
    {SCALAR(scalar_sum, pool), JOB_REDUCE, propose_reduce, 700, 240, WICK_SUM},
    {SCALAR(scalar_max, pool), JOB_REDUCE, propose_reduce, 700, 160, WICK_MAX},
    {SCALAR(scalar_average_pool_int16, pool), JOB_POOL, propose_pool, 900, 224, WICK_SUM + POOL_INT16},
    {SCALAR(scalar_max_pool_int16, pool), JOB_POOL, propose_pool, 900, 224, WICK_MAX + POOL_INT16},
    {SCALAR(scalar_sum_int16, pool), JOB_REDUCE, propose_reduce, 700, 224, WICK_SUM + POOL_INT16},
    {SCALAR(scalar_max_int16, pool), JOB_REDUCE, propose_reduce, 700, 224, WICK_MAX + POOL_INT16},
    {SCALAR(scalar_argmax, argmax), JOB_REDUCE, propose_scalar_argmax, 300, 80},
    {SCALAR(scalar_resize, resize), JOB_RESIZE, propose_scalar_resize, 1500, 288},
    {SCALAR(scalar_recurrent, recurrent), JOB_RECURRENT, propose_scalar_recurrent, 6700, 400},
    {SCALAR(scalar_transpose, copy), JOB_COPY, propose_scalar_transpose, 480, 136},
    {SCALAR(scalar_move, memory), JOB_MOVE, propose_scalar_move, 160, 24},
    {0},
};

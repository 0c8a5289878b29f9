#include "wick_scalar_recurrent.h"

#include "wick_scalar_conv.h"

WICK_DEFINE_RUN(scalar_recurrent, wick_gates_run, wick_scalar_conv_general)
WICK_DEFINE_DESCRIBE(scalar_recurrent, wick_gates_describe, wick_scalar_conv_general_describe)

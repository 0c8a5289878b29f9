#include "wick_portable_recurrent.h"

#include "wick_portable_window.h"

WICK_DEFINE_RUN(portable_recurrent, wick_gates_run, wick_portable_conv)
WICK_DEFINE_DESCRIBE(portable_recurrent, wick_gates_describe, wick_portable_conv_describe)

#include "wick_dsp_pool.h"

enum { GROUP = 8 };

#if WICK_HAS_DSP
WICK_DEFINE_RUN(dsp_average_pool, wick_average_pool, wick_dsp_add_area)
WICK_DEFINE_RUN(dsp_max_pool, wick_max_pool, wick_dsp_maximise_area)
WICK_DEFINE_RUN(dsp_sum, wick_reduce_sum, wick_dsp_add_area)
WICK_DEFINE_RUN(dsp_max, wick_reduce_max, wick_dsp_maximise_area)
#endif

WICK_DEFINE_DESCRIBE(dsp_average_pool, wick_pool_describe, WICK_SUM, GROUP, 1)
WICK_DEFINE_DESCRIBE(dsp_max_pool, wick_pool_describe, WICK_MAX, GROUP, 1)
WICK_DEFINE_DESCRIBE(dsp_sum, wick_reduce_describe, WICK_SUM, GROUP, 1)
WICK_DEFINE_DESCRIBE(dsp_max, wick_reduce_describe, WICK_MAX, GROUP, 1)

#include "wick_helium_float.h"

bool wick_helium_convert_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_convert_params *params = untyped;
    const wick_loops *loops = &params->loops;
    const uint8_t input_bytes[WICK_MAX_INPUTS] = {params->in_bytes};
    int code_bytes = params->in_bytes + params->out_bytes - 4;
    return (params->in_bytes == 4 || params->out_bytes == 4) && code_bytes >= 1 &&
           code_bytes <= 2 && loops->output_stride[WICK_INNER] == params->out_bytes &&
           loops->input_stride[0][WICK_INNER] == params->in_bytes &&
           wick_loops_describe(loops, params->out_bytes, input_bytes, footprint);
}

#if WICK_HAS_THUMB
#if defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE & 2

typedef void wick_helium_convert_routine(void *to, const void *from, uint32_t count,
                                         const float *factor_and_zero_point);
wick_helium_convert_routine wick_helium_quantise_i8, wick_helium_quantise_i16,
    wick_helium_dequantise_i8, wick_helium_dequantise_i16;

static void convert_span(const wick_call *call, const wick_span *span) {
    const wick_helium_convert_params *params = call->params;
    wick_helium_convert_routine *routine =
        params->out_bytes == 1 ? wick_helium_quantise_i8 : wick_helium_quantise_i16;
    if (params->out_bytes == 4)
        routine = params->in_bytes == 1 ? wick_helium_dequantise_i8 : wick_helium_dequantise_i16;
    routine(span->output, span->input[0], span->count, &params->factor);
}

#else

/* Adding 1.5 * 2^23 rounds a small float to a whole number. */
static int32_t code_of(float real, const wick_helium_convert_params *params) {
    volatile float steps = real * params->factor;
    if (steps != steps) steps = 0;
    steps = (steps < -65536 ? -65536 : steps > 65536 ? 65536 : steps) + 12582912.0F;
    int32_t code = (int32_t)steps - 12582912 + (int16_t)params->zero_point;
    int32_t most = params->out_bytes == 1 ? INT8_MAX : INT16_MAX;
    return code < -most - 1 ? -most - 1 : wick_min(code, most);
}

static void convert_span(const wick_call *call, const wick_span *span) {
    const wick_helium_convert_params *params = call->params;
    const void *from = span->input[0];
    for (uint32_t i = 0; i < span->count; i++) {
        if (params->out_bytes == 1) {
            ((int8_t *)span->output)[i] = (int8_t)code_of(((const float *)from)[i], params);
        } else if (params->out_bytes == 2) {
            ((int16_t *)span->output)[i] = (int16_t)code_of(((const float *)from)[i], params);
        } else {
            int32_t code =
                params->in_bytes == 1 ? ((const int8_t *)from)[i] : ((const int16_t *)from)[i];
            ((float *)span->output)[i] =
                (float)(code - (int16_t)params->zero_point) * params->factor;
        }
    }
}

#endif

int wick_helium_convert(const wick_call *call) {
    wick_loops_run(call->params, call, convert_span);
    return 0;
}

#endif

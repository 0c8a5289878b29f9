#include "wick_helium_rows.h"

enum { CURVE_BYTES = 2 * WICK_CURVE_POINTS };

static bool describe(const wick_helium_vectors *vectors, wick_footprint *footprint) {
    return vectors->in_bytes <= 2 && vectors->out_bytes <= 2 &&
           wick_vectors_describe(&vectors->shape, vectors->in_bytes, vectors->out_bytes, footprint);
}

bool wick_helium_any_softmax_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_softmax_params *params = untyped;
    bool sixteen = params->vectors.in_bytes == 2;
    if (params->lite > !sixteen || !describe(&params->vectors, footprint)) return false;
    footprint->constant_bytes =
        params->lite ? 256 * 4 : CURVE_BYTES + (sixteen ? CURVE_BYTES : 512);
    footprint->scratch_bytes = wick_size_product(params->vectors.shape.count, 4);
    return true;
}

bool wick_helium_softmax_describe(const void *params, wick_footprint *footprint) {
    const wick_helium_vectors *vectors = params;
    return vectors->in_bytes == 1 && vectors->out_bytes == 1 &&
           wick_helium_any_softmax_describe(params, footprint);
}

static uint32_t gain_bytes(const wick_helium_norm_params *params) {
    return wick_round_up(wick_size_product(params->vectors.shape.count, 8), 32);
}

bool wick_helium_norm_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_norm_params *params = untyped;
    if (!describe(&params->vectors, footprint)) return false;
    footprint->constant_bytes = wick_size_sum(gain_bytes(params), CURVE_BYTES);
    return true;
}

#if WICK_HAS_THUMB

static void begin_row(const wick_helium_vectors *vectors, wick_helium_row *row) {
    row->count = (int32_t)vectors->shape.count;
    row->zero_point = vectors->zero_point;
    row->min = vectors->min;
    row->max = vectors->max;
}

static void set_share(const wick_call *call, uint32_t sum, wick_helium_row *row) {
    const wick_helium_softmax_params *params = call->params;
    sum = (uint32_t)wick_clamp(sum, 1, INT32_MAX);
    int32_t zeros = __builtin_clz(sum), shift = params->shift - zeros;
    if (params->lite) {
        row->numbers[0] = wick_reciprocal(sum << zeros);
        row->numbers[1] = shift > 0 ? -shift : 0;
        return;
    }
    int32_t index = (int32_t)(((sum << (zeros - 1)) + (1U << 13)) >> 14) - 98304;
    row->numbers[0] =
        (int32_t)wick_rescaled(wick_interpolate(call->constants, index), &params->result);
    row->numbers[1] = -(int32_t)wick_clamp(shift, 1, 31);
}

static int softmax(const wick_call *call, wick_helium_exps_routine *exps,
                   wick_helium_row_routine *share) {
    const wick_helium_softmax_params *params = call->params;
    const wick_helium_vectors *vectors = &params->vectors;
    wick_helium_row row;
    begin_row(vectors, &row);
    row.constants = (const int8_t *)call->constants + (params->lite ? 0 : CURVE_BYTES);
    for (uint32_t i = 0; i < call->row_count; i++) {
        row.input = (const int8_t *)call->input[0] + i * vectors->shape.count * vectors->in_bytes;
        row.output = call->scratch;
        for (int j = 0; j < 3; j++) row.numbers[j] = params->input[j];
        set_share(call, exps(&row), &row);
        row.input = call->scratch;
        row.output = (int8_t *)call->output + i * vectors->shape.count * vectors->out_bytes;
        share(&row);
    }
    return 0;
}

int wick_helium_softmax(const wick_call *call) {
    const wick_helium_softmax_params *params = call->params;
    return params->lite ? softmax(call, wick_helium_exps_lite, wick_helium_share_lite_i8)
                        : softmax(call, wick_helium_exps_i8, wick_helium_share_i8);
}

int wick_helium_any_softmax(const wick_call *call) {
    const wick_helium_softmax_params *params = call->params;
    bool narrow = params->vectors.out_bytes == 1;
    if (params->lite)
        return softmax(call, wick_helium_exps_lite,
                       narrow ? wick_helium_share_lite_i8 : wick_helium_share_lite_i16);
    wick_helium_exps_routine *exps =
        params->twice ? wick_helium_exps_double : wick_helium_exps_nearest;
    return softmax(call, params->vectors.in_bytes == 1 ? wick_helium_exps_i8 : exps,
                   narrow ? wick_helium_share_i8 : wick_helium_share_i16);
}

static void set_gain(const wick_call *call, const wick_helium_moments *moments,
                     wick_helium_row *row) {
    const wick_helium_norm_params *params = call->params;
    int32_t mean = (int32_t)wick_rescaled(moments->sum, &params->mean);
    int64_t square = (int32_t)wick_rescaled(
        wick_shift_round(moments->squares, params->square_shift), &params->square);
    int64_t spread = square - (((int64_t)mean * mean + (1 << 29)) >> 30);
    uint32_t variance = (uint32_t)wick_clamp(spread, 0, 1 << 30) + (uint32_t)params->epsilon;
    int32_t half = (__builtin_clz(variance | 1) - 1) / 2;
    int32_t index = (int32_t)(((variance << 2 * half) + (1U << 14)) >> 15) - 32768;
    const int16_t *curve = (const int16_t *)call->constants + gain_bytes(params) / 2;
    uint32_t unit = 1U << (params->left_shift & 31);
    row->numbers[0] = (int32_t)unit;
    row->numbers[1] = (int32_t)(0U - (uint32_t)params->input_zero_point * unit - (uint32_t)mean);
    row->numbers[2] = (int32_t)((uint32_t)wick_interpolate(curve, index) << half);
    row->numbers[3] = -(params->shift & 31);
}

int wick_helium_norm(const wick_call *call) {
    const wick_helium_norm_params *params = call->params;
    const wick_helium_vectors *vectors = &params->vectors;
    wick_helium_row row;
    begin_row(vectors, &row);
    row.constants = call->constants;
    for (uint32_t i = 0; i < call->row_count; i++) {
        row.input = (const int8_t *)call->input[0] + i * vectors->shape.count * vectors->in_bytes;
        row.output = (int8_t *)call->output + i * vectors->shape.count * vectors->out_bytes;
        wick_helium_moments moments;
        (vectors->in_bytes == 1 ? wick_helium_moments_i8 : wick_helium_moments_i16)(
            row.input, row.count, params->input_zero_point, &moments);
        set_gain(call, &moments, &row);
        wick_helium_normalisers[vectors->in_bytes - 1][vectors->out_bytes - 1](&row);
    }
    return 0;
}

#endif

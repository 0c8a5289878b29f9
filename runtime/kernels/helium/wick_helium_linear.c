#include "wick_helium_linear.h"

static uint32_t rescale_bytes(const wick_helium_linear_params *params) {
    uint32_t groups = (params->channels + WICK_HELIUM_GROUP - 1) / WICK_HELIUM_GROUP;
    return (params->per_channel ? groups : 1) * wick_helium_group_constant_bytes(&params->rescale);
}

static bool describe(const wick_helium_linear_params *params, uint32_t element_bytes,
                     wick_footprint *footprint) {
    uint32_t result_bytes = wick_helium_result_bytes(&params->rescale);
    if (params->rescale.form >= WICK_HELIUM_FORMS || !params->chunk ||
        params->chunk % WICK_HELIUM_GROUP || params->out_row_stride % result_bytes ||
        params->in_row_stride % element_bytes || !params->depth || !params->channels ||
        (params->depth | params->channels) >> 24)
        return false;
    footprint->rows = params->rows;
    footprint->input[0] = wick_access_by_row(params->rows, params->in_row_stride,
                                             params->depth * element_bytes, element_bytes);
    footprint->input[0].overread = 15;
    footprint->output = wick_access_by_row(params->rows, params->out_row_stride,
                                           params->channels * result_bytes, result_bytes);
    footprint->constant_bytes =
        wick_size_sum(rescale_bytes(params),
                      wick_size_product(wick_round_up(params->channels, 4),
                                        wick_round_up(params->depth, 16 / element_bytes) + 4));
    footprint->scratch_bytes = params->chunk * 4U;
    return true;
}

bool wick_helium_linear_describe(const void *params, wick_footprint *footprint) {
    return describe(params, 1, footprint);
}

bool wick_helium_linear_i16_describe(const void *params, wick_footprint *footprint) {
    return describe(params, 2, footprint);
}

#if WICK_HAS_THUMB

static WICK_INLINE int run(const wick_call *call, uint32_t element_bytes,
                           wick_helium_vector_routine *multiply) {
    const wick_helium_linear_params *params = call->params;
    wick_helium_vector vector;
    const wick_helium_rescale *rescale = &params->rescale;
    if (rescale->clamps || rescale->form > WICK_HELIUM_NEAREST_16 ||
        (!params->per_channel && rescale->form != WICK_HELIUM_DOUBLE)) {
        wick_helium_row_begin(&vector.sums, rescale, call->scratch);
        vector.finish = wick_helium_vector_finishers[0];
    } else {
        vector.sums.sums = call->scratch;
        vector.sums.zero_point = rescale->zero_point;
        vector.finish = wick_helium_vector_finishers[params->per_channel ? 2 + rescale->form : 1];
    }
    vector.weights = (const int8_t *)call->constants + rescale_bytes(params);
    vector.vectors = (int32_t)(params->depth * element_bytes + 15) >> 4;
    vector.chunk = params->chunk;
    vector.per_channel = params->per_channel;
    for (uint32_t row = 0; row < call->row_count; row++) {
        vector.sums.output = (int8_t *)call->output + row * params->out_row_stride;
        vector.sums.channels_left = (int32_t)params->channels;
        vector.input = (const int8_t *)call->input[0] + row * params->in_row_stride;
        vector.rescales = call->constants;
        multiply(&vector);
    }
    return 0;
}

int wick_helium_linear(const wick_call *call) {
    return run(call, 1, wick_helium_multiply_vector_i8);
}

int wick_helium_linear_i16(const wick_call *call) {
    return run(call, 2, wick_helium_multiply_vector_i16);
}

#endif

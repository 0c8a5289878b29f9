#include "wick_dsp_linear.h"

#if WICK_HAS_DSP
static WICK_INLINE int run(const wick_call *call, wick_dsp_transformer *transform, bool skips) {
    const wick_layer *layer = call->params;
    const wick_window *w = &layer->window;
    wick_dsp_vector vector;
    const int8_t *in = call->input[0];
    vector.out = call->output;
    vector.depth = w->in.channels, vector.channels = w->out.channels;
    vector.record_step = layer->shared_record ? 0 : sizeof(wick_exact_record);
    vector.records = call->constants;
    vector.weights = (const wick_exact_record *)call->constants +
                     (layer->shared_record ? 1 : (vector.channels + 7) & ~7);
    for (uint32_t rows = call->row_count; rows; rows--) {
        if (skips) wick_dsp_list_inputs(in, vector.depth, call->scratch);
        vector.in = skips ? call->scratch : (const void *)in;
        transform(&vector);
        in += w->in.row_stride;
        vector.out += w->out.row_stride;
    }
    wick_layer_clamp(call);
    return 0;
}

WICK_DEFINE_RUN(dsp_linear, run, wick_dsp_transform, false)
WICK_DEFINE_RUN(dsp_linear_split, run, wick_dsp_transform_split, false)
WICK_DEFINE_RUN(dsp_linear_skipping, run, wick_dsp_transform_skipping, true)
WICK_DEFINE_RUN(dsp_linear_to_int16, run, wick_dsp_transform_to_int16, false)
#endif

static bool describe(const wick_layer *layer, wick_footprint *footprint, uint32_t out_bytes) {
    const wick_window *w = &layer->window;
    if (!wick_layer_describe(layer, 1, out_bytes, footprint) || w->in.height < w->out.height ||
        (w->out.width | w->height | w->width | w->stride_y) != 1 || w->pad_top || w->pad_left)
        return false;
    uint32_t channels = wick_size_rounded((uint32_t)w->out.channels, 8);
    uint32_t depth = wick_size_rounded((uint32_t)w->in.channels, 4);
    footprint->constant_bytes = wick_size_sum(
        wick_size_product(layer->shared_record ? 1 : channels, sizeof(wick_exact_record)),
        wick_size_product(channels, depth + 4));
    footprint->input[0].overread = depth - (uint32_t)w->in.channels;
    return true;
}

WICK_DEFINE_DESCRIBE(dsp_linear, describe, 1)
WICK_DEFINE_DESCRIBE(dsp_linear_split, describe, 1)

bool wick_dsp_linear_to_int16_describe(const void *params, wick_footprint *footprint) {
    return describe(params, footprint, 2) && !((const wick_layer *)params)->shared_record;
}

bool wick_dsp_linear_skipping_describe(const void *params, wick_footprint *footprint) {
    enum { END_BYTES = 12 };
    int32_t depth = ((const wick_window *)params)->in.channels;
    footprint->scratch_bytes = 2 * (uint32_t)depth + END_BYTES;
    return wick_dsp_linear_describe(params, footprint) && depth <= WICK_DSP_SKIPPING_DEPTH &&
           depth % 4 == 0;
}

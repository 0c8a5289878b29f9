#include "wick_dsp_rows.h"

#if WICK_HAS_DSP
static void begin(wick_dsp_row *row, const wick_call *call, const wick_sink *output) {
    row->in = call->input[0], row->out = call->output;
    row->count = ((const wick_vectors *)call->params)->count;
    row->bias = (int32_t)(2 * (uint32_t)output->zero_point + 1);
}

static void advance(wick_dsp_row *row, const wick_source *input, const wick_sink *output) {
    row->in = (const char *)row->in + (row->count << (input->type == WICK_INT16));
    row->out = (char *)row->out + (row->count << (output->type == WICK_INT16));
}

int wick_dsp_softmax(const wick_call *call) {
    const wick_portable_softmax_params *p = call->params;
    wick_dsp_row row;
    begin(&row, call, &p->output);
    for (uint32_t left = call->row_count; left; left--, advance(&row, &p->input, &p->output)) {
        row.table = (const int16_t *)call->constants + WICK_CURVE_POINTS +
                    wick_dsp_greatest(row.in, row.count);
        wick_softmax_scale scale = wick_softmax_scale_of(call, wick_dsp_sum_exps(&row));
        row.factor = scale.reciprocal, row.shift = scale.shift - 1;
        (p->output.type == WICK_INT16 ? wick_dsp_softmax_12 : wick_dsp_softmax_11)(&row);
    }
    return 0;
}

int wick_dsp_norm(const wick_call *call) {
    static wick_dsp_row_writer *const writers[2][2] = {{wick_dsp_norm_11, wick_dsp_norm_12},
                                                       {wick_dsp_norm_21, wick_dsp_norm_22}};
    const wick_portable_norm_params *p = call->params;
    bool sixteen = p->input.type == WICK_INT16;
    wick_dsp_row row;
    begin(&row, call, &p->output);
    row.table = call->constants;
    row.shift = p->shift - 1, row.left_shift = p->left_shift & 31;
    for (uint32_t left = call->row_count; left; left--, advance(&row, &p->input, &p->output)) {
        int32_t sum;
        int64_t squares =
            (sixteen ? wick_dsp_moments_2 : wick_dsp_moments_1)(&row, p->input.zero_point, &sum);
        wick_norm_scale scale = wick_norm_scale_of(call, sum, squares);
        row.centre = ((uint32_t)p->input.zero_point << row.left_shift) + (uint32_t)scale.mean;
        row.factor = (int32_t)(2 * (uint32_t)scale.gain);
        writers[sixteen][p->output.type == WICK_INT16](&row);
    }
    return 0;
}
#endif

/* The bound on a row keeps its sum within 32 bits. */
static bool takes(const wick_vectors *shape, const wick_source *input, const wick_sink *output) {
    int32_t max = output->type == WICK_INT16 ? INT16_MAX : INT8_MAX;
    return shape->count <= 1 << 15 && (input->type == WICK_INT8 || input->type == WICK_INT16) &&
           (output->type == WICK_INT8 || output->type == WICK_INT16) && output->max == max &&
           output->min == -max - 1;
}

bool wick_dsp_softmax_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_softmax_params *p = params;
    return wick_portable_softmax_describe(params, footprint) &&
           takes(&p->shape, &p->input, &p->output) && p->input.type == WICK_INT8 && !p->lite;
}

bool wick_dsp_norm_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_norm_params *p = params;
    return wick_portable_norm_describe(params, footprint) &&
           takes(&p->shape, &p->input, &p->output) && p->shift > 0;
}

#include "backends/cortex_m/scalar/scalar.h"
#include "kernels/scalar/wick_scalar_strips.h"

bool is_code(const Operand *operand) {
    const TypeInfo *type = &type_info[operand->type];
    int zero = operand->quant.zero_point;
    return is_quantised(&operand->quant) &&
           (operand->type == I8 ? zero >= type->min && zero <= type->max
                                : operand->type == I16 && !zero);
}

bool make_layer(const Job *job, const Kernel *kernel, wick_layer *layer) {
    const wick_window *w = &job->window;
    int multiplier = job->kind == JOB_DEPTHWISE ? w->out.channels / w->in.channels : 1;
    if (!is_code(job->inputs) || !is_code(&job->output) || multiplier > UINT16_MAX) return false;
    layer->window = *w;
    layer->batch = 2;
    layer->multiplier = (uint16_t)multiplier;
    layer->padding = (int8_t)job->inputs->quant.zero_point;
    layer->min = (int16_t)job->filters.clamp.min;
    layer->max = (int16_t)job->filters.clamp.max;
    layer->in_bytes = element_bytes(job->inputs);
    layer->out_bytes = element_bytes(&job->output);
    return layer->min <= layer->max && kernel->describe(layer, &(wick_footprint){0});
}

void estimate_strips(const wick_layer *layer, StripCosts costs, Variant *variant) {
    const wick_window *w = &layer->window;
    bool turned = wick_strips_turned(w);
    int outputs = turned ? w->out.height : w->out.width;
    int phases = MIN(turned ? w->dilation_y : w->dilation_x, outputs);
    int strips_in_phase = CEIL_DIV(CEIL_DIV(outputs, phases), WICK_STRIP_WIDTH);
    double strips = phases * strips_in_phase;
    double channels = w->out.channels, spread = costs.input * wick_strips_span(w);
    double start = 260 + channels * costs.channel;
    if (turned) {
        variant->call_cycles = 150 + start * phases;
        strips /= outputs;
    } else {
        start += channels * spread * MAX(w->height - w->stride_y, 0);
        variant->call_cycles = 150 + start * strips;
        spread *= w->stride_y;
    }
    variant->row_cycles = strips * (channels * (costs.row + spread) + start / layer->batch) +
                          w->out.width * costs.pixel;
    variant->row_multiple = turned ? WICK_STRIP_WIDTH * w->dilation_y : 1;
}

uint16_t strip_batch(const wick_window *w, int plane_pitch, int scratch_bytes) {
    if (wick_strips_turned(w)) return (uint16_t)CLAMP(scratch_bytes / plane_pitch, 1, 8);
    int most = MAX((scratch_bytes / plane_pitch - w->height) / w->stride_y + 1, 2);
    int rows = CEIL_DIV(w->out.height, w->dilation_y);
    return (uint16_t)CEIL_DIV(rows, CEIL_DIV(rows, most));
}

static double inside_share(int in, int out, int taps, int stride, int dilation, int padding) {
    int64_t reach = (int64_t)in + padding - (int64_t)(taps - 1) * dilation;
    int64_t end = MIN(CEIL_DIV(MAX(reach, 0), stride), out);
    return (double)MAX(end - CEIL_DIV(padding, stride), 0) / out;
}

double padded_share(const wick_window *w) {
    return 1 - inside_share(w->in.height, w->out.height, w->height, w->stride_y, w->dilation_y,
                            w->pad_top) *
                   inside_share(w->in.width, w->out.width, w->width, w->stride_x, w->dilation_x,
                                w->pad_left);
}

double nonzero_share(const Job *job) {
    const Node *source = node_input(job->node, 0)->producer;
    while (source && source->op == OP_RESHAPE) source = node_input(source, 0)->producer;
    if (!source || job->inputs->type != I8 || job->inputs->quant.zero_point != INT8_MIN) return 1;
    switch (source->op) {
    case OP_CONV:
    case OP_CONV_TRANSPOSE:
    case OP_LINEAR: return 0.5;
    case OP_ADD:
    case OP_CONCAT: return 0.6;
    case OP_MAX_POOL: return 0.75;
    default: return 1;
    }
}

int64_t start_of(const Job *job, int channel, bool skips) {
    return skips ? job->filters.bias[channel] : filter_sums(job, channel).folded_bias;
}

// Integer convolution, pooling and resizing.
#include "backends/cortex_m/portable/portable.h"
#include "base/writer.h"
#include "kernels/portable/wick_portable_resize.h"
#include "kernels/portable/wick_portable_window.h"

bool propose_portable_conv(const Job *job, Variant *variant) {
    const wick_window *w = &job->window;
    const Filters *filters = &job->filters;
    if (filters->float_bias) return false;
    wick_portable_conv_params params = {*w, source_of(job->inputs), sink_of_job(job),
                                        filter_depth(job)};
    Writer constants = {job->pool};
    for (int c = 0; c < w->out.channels; c++) {
        wick_portable_channel channel = {filters->bias[c],
                                         device_rescale(filters->rescales[c], filters->rounding,
                                                        accumulator_is_wide(job->node))};
        write_bytes(&constants, &channel, sizeof channel);
    }
    size_t taps = (size_t)w->height * w->width;
    write_bytes(&constants, filters->weights, taps * params.depth * w->out.channels);
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant,
              (double)w->out.width * w->out.channels *
                  (130 + (double)taps * (50 + 10 * params.depth)));
    return true;
}

static int pool_kind(const Node *node) {
    if (node->op == OP_MAX_POOL) return WICK_POOL_MAX;
    return node->attributes.rounding == ROUND_DOUBLE ? WICK_POOL_DIVIDED : WICK_POOL_RESCALED;
}

bool propose_portable_pool(const Job *job, Variant *variant) {
    const wick_window *w = &job->window;
    int64_t taps = (int64_t)w->height * w->width;
    if (job->output.type == F32 || taps > MAX_ELEMENTS) return false;
    wick_portable_pool_params params = {*w, source_of(job->inputs), sink_of_job(job),
                                        pool_kind(job->node)};
    Writer constants = {job->pool};
    for (int count = 1; params.kind == WICK_POOL_RESCALED && count <= taps; count++) {
        wick_rescale rescale =
            device_rescale(average_rescale(job->node, count), ROUND_NEAREST, false);
        write_bytes(&constants, &rescale, sizeof rescale);
    }
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant, (double)w->out.width * w->out.channels * (100 + 40 * (double)taps));
    return true;
}

// The narrowest band around the line from corner to corner that holds every row read.
static void bound_rows_read(const Node *node, wick_portable_resize_params *params) {
    int in = params->images.in.height, out = params->images.out.height, above = 0, below = 0;
    for (int row = 0; row < out; row++) {
        BilinearTap tap = bilinear_tap(node, 1, row);
        int line = (int)((int64_t)row * in / out);
        above = MAX(above, line - tap.low);
        below = MAX(below, tap.high - line);
    }
    params->step = (uint32_t)in;
    params->divisor = (uint32_t)out;
    params->lead = (uint32_t)above * (uint32_t)out;
    params->window = (uint32_t)(above + below + 1);
}

// Serves float too, which the kernel's setting asks for.
bool propose_portable_resize(const Job *job, Variant *variant) {
    const Node *node = job->node;
    if ((job->output.type == F32) != variant->kernel->setting) return false;
    wick_portable_resize_params params = {job->window, .unit_y = bilinear_tap(node, 1, 0).unit,
                                          .unit_x = bilinear_tap(node, 2, 0).unit,
                                          .input = {job->inputs->type}, .output = sink_of_job(job)};
    params.output.zero_point = 0; // the blend is of raw codes
    params.rescale =
        node->attributes.rounding == ROUND_DOUBLE
            ? (wick_rescale){.multiplier = 1, .second_shift = 20, .wide = true}
            : device_rescale(bilinear_rescale(node), ROUND_NEAREST, accumulator_is_wide(node));
    bound_rows_read(node, &params);
    Writer constants = {job->pool};
    for (int axis = 1; axis <= 2; axis++) {
        for (int i = 0; i < node_result(node)->shape.dims[axis]; i++) {
            BilinearTap tap = bilinear_tap(node, axis, i);
            write_bytes(&constants, &(wick_blend){tap.low, tap.weight}, sizeof(wick_blend));
        }
    }
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant, job->window.out.width * (150 + 230.0 * job->window.out.channels));
    return true;
}

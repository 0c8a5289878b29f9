// Windows that run tap by tap: any depthwise convolution, and the pools.
#include "backends/cortex_m/helium/helium.h"
#include "ir/query.h"
#include "kernels/helium/wick_helium_taps.h"

static wick_helium_taps_params taps_params(const Job *job, wick_helium_rescale rescale, int most) {
    const wick_image *out = &job->window.out;
    bool turned = out->width == 1;
    return (wick_helium_taps_params){job->window,
                                     rescale,
                                     (int16_t)job->inputs->quant.zero_point,
                                     element_bytes(job->inputs),
                                     turned,
                                     (uint8_t)MIN(turned ? out->height : out->width, most)};
}

// The cycles of each run, of each pixel, of each row of its window, and of each tap.
static void set_taps_costs(const wick_helium_taps_params *p, Variant *variant, double run,
                           double pixel, double row, double tap) {
    wick_helium_axis outer, inner;
    wick_helium_whole_axes(&p->window, p->turned, &outer, &inner);
    run += 120;
    pixel += outer.taps * (row + inner.taps * tap);
    int edge_runs = 2 * MIN(CEIL_DIV(-inner.start, inner.stride), inner.taps);
    variant->call_cycles = 150 + (p->turned ? run : 0);
    variant->row_cycles =
        p->turned ? pixel + run / p->tile_width
                  : inner.count * pixel + (pieces(inner.count, p->tile_width) + edge_runs) * run;
}

bool propose_helium_depthwise(const Job *job, Variant *variant) {
    Finish finish;
    if (!weighted_finish(job, &finish)) return false;
    wick_helium_taps_params params = taps_params(job, finish.params, variant->kernel->setting);
    wick_helium_axis outer, inner;
    wick_helium_whole_axes(&job->window, params.turned, &outer, &inner);
    Writer out = {job->pool};
    for (int first = 0; first < finish.count; first += GROUP) {
        // This kernel takes the zero point from each tap itself.
        for (int i = first; i < first + GROUP; i++)
            write_u32(&out, i < finish.count ? (uint32_t)job->filters.bias[i] : 0);
        int8_t *to = write_zeros(&out, (size_t)filter_size(job) * GROUP);
        for (int tap = 0; tap < filter_size(job); tap++)
            for (int i = first; i < first + GROUP; i++)
                *to++ = turned_weight(job, params.turned, i, tap / inner.taps, tap % inner.taps);
        write_group_rescales(&out, &finish, first);
    }
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&out);
    double groups = pieces(finish.count, GROUP);
    double run = finish_cycles(&finish.params, finish.count, 0, 0);
    double pixel = finish_cycles(&finish.params, finish.count, 1, inner.out_step) - run;
    bool multiplies = finish.count > job->window.in.channels;
    set_taps_costs(&params, variant, run + groups * 20, pixel + groups * 18, groups * 6,
                   groups * (multiplies ? 11 : 8));
    return true;
}

// The kernels have no result for a window that lies wholly in the padding.
static bool every_window_meets_the_image(const wick_window *window) {
    wick_helium_axis axes[2];
    wick_helium_whole_axes(window, false, &axes[0], &axes[1]);
    for (const wick_helium_axis *axis = axes; axis < axes + 2; axis++) {
        int64_t last = axis->start + (axis->count - INT64_C(1)) * axis->stride;
        if (axis->start + (axis->taps - INT64_C(1)) * axis->dilation < 0 || last >= axis->limit ||
            axis->dilation > axis->limit)
            return false;
    }
    return true;
}

static bool pool_params(const Job *job, Op op, wick_helium_taps_params *params) {
    if (job->node->op != op || !has_vector_codes(job->inputs) || !has_vector_codes(&job->output) ||
        job->inputs->type != job->output.type || !every_window_meets_the_image(&job->window))
        return false;
    *params = taps_params(job, result_range(&job->output, clamp_codes(job->node)), UINT8_MAX);
    return true;
}

bool propose_helium_max_pool(const Job *job, Variant *variant) {
    wick_helium_taps_params params;
    if (!pool_params(job, OP_MAX_POOL, &params)) return false;
    variant->params = PARAMS(job, params);
    double vectors = pieces(job->window.in.channels * params.element_bytes, VECTOR_BYTES);
    set_taps_costs(&params, variant, vectors * 14, vectors * 12,
                   job->window.width > 3 ? vectors * 5 : 0, vectors * 3);
    return true;
}

// The greatest along an axis is a pool whose window is a whole row.
bool propose_helium_reduce_max(const Job *job, Variant *variant) {
    if ((job->node->op != OP_MAX_POOL && job->node->op != OP_REDUCE_MAX) ||
        !has_vector_codes(job->inputs))
        return false;
    const Block *block = &job->block;
    int pixel_bytes = block->inner * type_info[job->inputs->type].bytes;
    Node node = *job->node;
    node.op = OP_MAX_POOL;
    Job pool = *job;
    pool.node = &node;
    pool.window = (wick_window){
        {block->outer, block->count, block->inner, pixel_bytes, block->count * pixel_bytes},
        {block->outer, 1, block->inner, pixel_bytes, pixel_bytes},
        .height = 1,
        .width = block->count,
        1,
        1,
        1,
        1};
    return propose_helium_max_pool(&pool, variant);
}

bool propose_helium_average_pool(const Job *job, Variant *variant) {
    enum { MOST_TAPS = INT16_MAX / UINT8_MAX };
    wick_helium_taps_params params;
    if (!pool_params(job, OP_AVERAGE_POOL, &params)) return false;
    int64_t taps = (int64_t)job->window.height * job->window.width;
    bool raw = job->node->attributes.rounding == ROUND_DOUBLE;
    if (taps > MOST_TAPS || (raw && job->inputs->quant.scale != job->output.quant.scale))
        return false;
    if (raw) params.rescale.zero_point = params.input_zero_point = 0;
    params.counts_vary = has_padding(job->node);
    Writer out = {job->pool};
    for (int count = params.counts_vary ? 0 : (int)taps; count <= taps; count++) {
        Rescale rescale = average_rescale(job->node, MAX(count, 1));
        int shift = rescale.shift + WICK_HELIUM_AVERAGE_SHIFT - 31;
        if (shift < 1 || shift > 31) return false;
        wick_helium_average average = {-count * params.input_zero_point,
                                       {rescale.multiplier, 1 << (31 - shift)}};
        write_bytes(&out, &average, sizeof average);
    }
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&out);
    double groups = pieces(job->window.in.channels, GROUP);
    set_taps_costs(&params, variant, groups * 14, groups * 28, groups * 5, groups * 3);
    return true;
}

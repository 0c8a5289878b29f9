// Depthwise convolution and pools.
#include "backends/cortex_m/helium/helium.h"
#include "ir/query.h"
#include "kernels/helium/wick_helium_planes.h"
#include "kernels/helium/wick_helium_taps.h"

static int8_t weight_at(const Job *job, bool turned, int channel, int outer_tap, int inner_tap) {
    if (channel >= job->window.out.channels) return 0;
    int y = turned ? inner_tap : outer_tap, x = turned ? outer_tap : inner_tap;
    return filter_weights(job, channel)[y * job->window.width + x];
}

// A column of a window takes `column_bytes`.
static Bytes planes_constants(const Job *job, bool turned, int vectors, int column_bytes,
                              const Finish *finish) {
    wick_helium_axis outer, inner;
    wick_helium_whole_axes(&job->window, turned, &outer, &inner);
    Writer out = {job->pool};
    for (int channel = 0; channel < ROUND_UP(finish->count, GROUP); channel++) {
        if (channel % 2 == 0) write_biases(&out, finish, channel, 2);
        int8_t *window = write_zeros(&out, (size_t)vectors * VECTOR_BYTES);
        for (int y = 0; y < outer.taps; y++)
            for (int x = 0; x < inner.taps; x++)
                window[x * inner.dilation * column_bytes + y * outer.dilation] =
                    weight_at(job, turned, channel, y, x);
        if (channel % GROUP == GROUP - 1) write_group_rescales(&out, finish, channel + 1 - GROUP);
    }
    return written_bytes(&out);
}

static int window_vectors(const Kernel *kernel) {
    if (kernel->describe == wick_helium_depthwise_small_describe) return 1;
    return kernel->describe == wick_helium_depthwise_medium_describe ? 3 : 4;
}

static double planes_tile_cycles(const wick_helium_planes_params *p, const wick_helium_axis *inner,
                                 int vectors, int rows, int width) {
    if (!rows || !width) return 0;
    int columns =
        MIN((width - 1) * inner->stride + (inner->taps - 1) * inner->dilation + 1, inner->limit);
    double group = 2 * (17 + 17.0 * columns) +
                   4 * (22 + rows * (vectors == 3 ? 16 + 14.0 * width : 30 + 20.0 * width));
    if (vectors == 1 && rows == 1) group = 20 + 14.0 * columns + 4 * (9 + 6.0 * width);
    if (vectors == 1 && rows == 2) group = 22 + 17.0 * columns + 4 * (13 + 10.0 * width);
    int channels = p->window.out.channels;
    return 170 + pieces(channels, GROUP) * group +
           finish_cycles(&p->rescale, channels, rows * width, inner->out_step);
}

static double planes_cycles(const Variant *variant, int rows) {
    const wick_helium_planes_params *p = (const void *)variant->params.data;
    wick_helium_axis outer, inner;
    wick_helium_whole_axes(&p->window, p->turned, &outer, &inner);
    int height = p->turned ? outer.count : rows, width = p->turned ? rows : inner.count;
    int bands = height / p->tile_rows, tiles = width / p->tile_width;
    int vectors = window_vectors(variant->kernel);
    double cycles = 150;
    for (int last = 0; last < 2; last++) {
        int tile_rows = last ? height % p->tile_rows : p->tile_rows;
        cycles += (last ? 1 : bands) *
                  (tiles * planes_tile_cycles(p, &inner, vectors, tile_rows, p->tile_width) +
                   planes_tile_cycles(p, &inner, vectors, tile_rows, width % p->tile_width));
    }
    return cycles;
}

// A kernel row's `setting` is the widest tile. It is negative to turn the image.
bool propose_helium_planes(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    int vectors = window_vectors(kernel);
    bool turned = kernel->setting < 0;
    wick_helium_axis outer, inner;
    wick_helium_whole_axes(&job->window, turned, &outer, &inner);
    Finish finish;
    if (job->inputs->type != I8 || !weighted_finish(job, &finish)) return false;
    wick_helium_planes_params params = {
        job->window,
        finish.params,
        (uint8_t)MIN(outer.count, 8),
        (uint8_t)even_tile(inner.count, turned ? -kernel->setting : kernel->setting),
        (int8_t)job->inputs->quant.zero_point,
        turned};
    while (!kernel->describe(&params, &(wick_footprint){0}))
        if (!--params.tile_rows) return false;
    variant->params = PARAMS(job, params);
    variant->constants = planes_constants(job, turned, vectors, vectors == 1 ? 4 : 8, &finish);
    variant->row_multiple = vectors == 1 && !turned ? params.tile_rows : 1;
    set_call_costs(variant, planes_cycles, job->window.out.height);
    return true;
}

bool propose_helium_sequence(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    const wick_window *window = &job->window;
    Finish finish;
    if (job->inputs->type != I8 || !weighted_finish(job, &finish)) return false;
    int tile = ROUND_UP(even_tile(window->out.height, kernel->setting), 4);
    wick_helium_planes_params params = {*window, finish.params, 1, (uint8_t)tile,
                                        (int8_t)job->inputs->quant.zero_point};
    if (!kernel->describe(&params, &(wick_footprint){0})) params.tile_rows = 3;
    if (!kernel->describe(&params, &(wick_footprint){0})) return false;
    variant->params = PARAMS(job, params);
    variant->constants = planes_constants(job, false, params.tile_rows, 0, &finish);
    int channels = ROUND_UP(finish.count, GROUP);
    double per_tile =
        150 + channels * (24.0 + 8 * params.tile_rows + window->height * window->dilation_y);
    variant->call_cycles = 100 + per_tile;
    variant->row_cycles = channels * (0.9 * window->stride_y + 1 + 2 * params.tile_rows) +
                          (per_tile + finish_cycles(&finish.params, finish.count, tile, 0)) / tile;
    return true;
}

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
                *to++ = weight_at(job, params.turned, i, tap / inner.taps, tap % inner.taps);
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

// Depthwise convolution with a plane for each channel.
#include "backends/cortex_m/helium/helium.h"
#include "kernels/helium/wick_helium_planes.h"

int8_t turned_weight(const Job *job, bool turned, int channel, int outer_tap, int inner_tap) {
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
                    turned_weight(job, turned, channel, y, x);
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

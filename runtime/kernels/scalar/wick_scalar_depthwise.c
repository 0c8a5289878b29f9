#include "wick_scalar_depthwise.h"

#if !WICK_HAS_THUMB
static void spread(const wick_strip *strip, const int8_t *in, int32_t *plane, int32_t bytes) {
    for (int32_t y = 0; y < strip->down.inputs; y++)
        for (int32_t x = 0; x < strip->across.inputs; x++)
            plane[y * strip->plane_pitch / 4 + x] =
                wick_load(in + y * strip->down.in_step + x * strip->across.in_step, bytes);
}

void wick_scalar_spread(const wick_strip *strip, const int8_t *in, int32_t *plane) {
    spread(strip, in, plane, 1);
}

void wick_scalar_spread_int16(const wick_strip *strip, const int8_t *in, int32_t *plane) {
    spread(strip, in, plane, 2);
}

void wick_scalar_filter(const wick_strip *strip, const int32_t *filter, int32_t *sums) {
    int32_t pitch = strip->plane_pitch / 4, taps = strip->across.taps;
    for (int32_t y = 0; y < strip->down.outputs; y++) {
        for (int32_t x = 0; x < strip->across.outputs; x++) {
            const int32_t *plane = strip->planes;
            plane += y * strip->down.stride * pitch + x * strip->across.stride;
            uint32_t sum = (uint32_t)*filter;
            for (int32_t i = 0; i < strip->down.taps * taps; i++)
                sum += (uint32_t)(plane[i / taps * pitch + i % taps] *
                                  ((const int8_t *)(filter + 1))[i]);
            *sums++ = (int32_t)sum;
        }
    }
}
#endif

static uint32_t channel_bytes(const wick_window *w, uint32_t record_bytes) {
    return record_bytes + 4 + (((uint32_t)(w->height * w->width) + 3) & ~3U);
}

static uint32_t plane_pitch(const wick_window *w) {
    return (4 * wick_strips_span(w) + 15) & ~15U;
}

/* Inlined, so that a model of int8 layers links nothing for int16. */
static WICK_INLINE void filter_strip(const wick_strip *strip, wick_requantiser *requantise,
                                     uint32_t record_bytes, int32_t code_bytes) {
    const wick_layer *layer = strip->layer;
    uint32_t bytes = channel_bytes(&layer->window, record_bytes);
    int32_t *plane = strip->planes, pitch = strip->plane_pitch / 4;
    int32_t *all_sums = plane + wick_strips_plane_rows(layer) * (uint32_t)pitch;
    plane += strip->down.skipped * pitch + strip->across.skipped;
    wick_sums sums;
    sums.count = strip->across.outputs;
    sums.records = strip->constants, sums.record_step = 0;
    sums.out_step = strip->across.out_step;
    sums.min = layer->min, sums.max = layer->max;
    for (int32_t channel = 0; channel < strip->channels; channel++) {
        const char *record = sums.records;
        if (strip->down.inputs && strip->across.inputs)
            (code_bytes == 1 ? wick_scalar_spread : wick_scalar_spread_int16)(
                strip, strip->in + channel * code_bytes, plane);
        wick_scalar_filter(strip, (const void *)(record + record_bytes), all_sums);
        sums.sums = all_sums;
        sums.out = strip->out + channel * strip->out_channel_step;
        for (int32_t rows = strip->down.outputs; rows; rows--) {
            requantise(&sums);
            sums.sums += sums.count;
            sums.out += strip->down.out_step;
        }
        sums.records = record + bytes;
    }
}

static void filter_bytes(const wick_strip *strip, wick_requantiser *requantise,
                         uint32_t record_bytes) {
    filter_strip(strip, requantise, record_bytes, 1);
}

static void filter_int16(const wick_strip *strip) {
    filter_strip(strip, wick_scalar_requantise_int16, sizeof(wick_exact_record), 2);
}

static void filter_line(const wick_strip *strip) {
    filter_bytes(strip, wick_scalar_requantise_line, sizeof(wick_line_record));
}

static void filter_exact(const wick_strip *strip) {
    filter_bytes(strip, wick_scalar_requantise_exact, sizeof(wick_exact_record));
}

static int run(const wick_call *call, void (*filter)(const wick_strip *), uint32_t record_bytes) {
    const wick_layer *layer = call->params;
    wick_strip_format format = {filter, plane_pitch(&layer->window), (uint32_t)layer->padding,
                                channel_bytes(&layer->window, record_bytes)};
    wick_strips_run(call, &format);
    return 0;
}

static bool describe(const wick_layer *layer, wick_footprint *footprint, uint32_t record_bytes,
                     uint32_t code_bytes) {
    const wick_window *w = &layer->window;
    if (!wick_strips_describe(layer, code_bytes, footprint)) return false;
    footprint->constant_bytes =
        wick_size_product((uint32_t)w->out.channels, channel_bytes(w, record_bytes));
    footprint->scratch_bytes =
        wick_size_sum(wick_size_product(wick_strips_plane_rows(layer), plane_pitch(w)),
                      4U * WICK_STRIP_WIDTH * layer->batch);
    return true;
}

WICK_DEFINE_RUN(scalar_depthwise_line, run, filter_line, sizeof(wick_line_record))
WICK_DEFINE_RUN(scalar_depthwise_exact, run, filter_exact, sizeof(wick_exact_record))
WICK_DEFINE_RUN(scalar_depthwise_int16, run, filter_int16, sizeof(wick_exact_record))
WICK_DEFINE_DESCRIBE(scalar_depthwise_line, describe, sizeof(wick_line_record), 1)
WICK_DEFINE_DESCRIBE(scalar_depthwise_exact, describe, sizeof(wick_exact_record), 1)
WICK_DEFINE_DESCRIBE(scalar_depthwise_int16, describe, sizeof(wick_exact_record), 2)

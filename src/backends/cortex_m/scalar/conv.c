#include "backends/cortex_m/scalar/scalar.h"
#include "kernels/scalar/wick_scalar_conv.h"
#include "kernels/scalar/wick_scalar_depthwise.h"

// Sets `pivot` to what the kernel must take from the sum before it applies the record.
static bool write_record(Writer *out, const Staircase *staircase, int setting, int64_t *pivot) {
    if (setting == EXACT_RECORDS) {
        wick_exact_record record;
        if (!make_exact_record(staircase, &record, pivot)) return false;
        write_bytes(out, &record, sizeof record);
        return true;
    }
    Line line;
    if (!fit_line(staircase, WICK_LINE_SHIFT, &line)) return false;
    int64_t low = line.first - line.pivot, high = line.last - line.pivot;
    wick_line_record record = {(int32_t)low,
                               (int32_t)high,
                               (uint32_t)(line.slope >> WICK_LINE_FRACTION_BITS),
                               (uint16_t)(line.slope % (1 << WICK_LINE_FRACTION_BITS)),
                               (int8_t)line.code,
                               (int8_t)(line.code + (low * line.slope >> WICK_LINE_SHIFT))};
    write_bytes(out, &record, sizeof record);
    *pivot = line.pivot;

    return MAX(-low, high) * record.fraction <= INT32_MAX;
}

double requantise_cycles(const Job *job, int setting) {
    return setting == LINE_RECORDS ? 23 : job->target->cpu->baseline ? 62 : 32;
}

static void write_tile(Writer *out, const Job *job, int first, const int64_t *pivots, bool skips) {
    int count = MIN(WICK_SCALAR_TILE, job->window.out.channels - first), depth = filter_size(job);
    uint32_t starts[WICK_SCALAR_TILE] = {0};
    for (int i = count - 1; i >= 0; i--)
        starts[i] = (uint32_t)(start_of(job, first + i, skips) - pivots[first + i]) +
                    (i % 4 == 3 ? 0 : starts[i + 1] << 8);
    write_bytes(out, starts, sizeof starts);
    uint8_t *words = write_zeros(out, (size_t)depth * WICK_SCALAR_TILE);
    for (int i = 0; i < WICK_SCALAR_TILE; i++) {
        const int8_t *weights = i < count ? filter_weights(job, first + i) : NULL;
        for (int k = 0; k < depth; k++)
            words[k * WICK_SCALAR_TILE + i] =
                (uint8_t)((weights ? weights[k] : 0) + (i % 4 == 3 ? 0 : 128));
    }
}

bool propose_scalar_conv(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    const wick_window *w = &job->window;
    wick_layer *layer = NEW(job->pool, wick_layer);
    if (!make_layer(job, kernel, layer)) return false;
    Writer out = {job->pool};
    int channels = w->out.channels, depth = filter_size(job);
    int64_t *pivots = NEW_ARRAY(job->pool, int64_t, channels);
    double density = nonzero_share(job);
    layer->skips = density < 1;
    Staircase staircase;
    layer->shared_record = shared_staircase(job, &staircase);
    for (int i = 0; i < channels; i++) {
        if (!layer->shared_record) staircase = staircase_of(job, i);
        if (layer->shared_record && i)
            pivots[i] = pivots[0];
        else if (!write_record(&out, &staircase, kernel->setting, &pivots[i]))
            return false;
    }
    for (int i = 0; i < channels; i += WICK_SCALAR_TILE)
        write_tile(&out, job, i, pivots, layer->skips);
    variant->params = PARAMS(job, *layer);
    variant->constants = written_bytes(&out);

    int tiles = CEIL_DIV(channels, WICK_SCALAR_TILE);
    bool aligned = w->in.channels % 4 == 0, single = w->height * w->width == 1;
    double copy = single ? 0 : 150 + 45.0 * w->height + depth * (aligned ? 1.0 : 5.5);
    double pixel = 80 + copy + (layer->in_bytes == 1 ? 3.6 : 8) * depth +
                   tiles * (165 + depth * (layer->skips ? 7 + 25 * density : 29)) +
                   channels * requantise_cycles(job, kernel->setting);
    variant->call_cycles = 120;
    variant->row_cycles = pixel * w->out.width;
    return true;
}

bool propose_scalar_depthwise(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    enum { SCRATCH_BYTES = 480 };
    const wick_window *w = &job->window;
    wick_layer *layer = NEW(job->pool, wick_layer);
    if (!make_layer(job, kernel, layer)) return false;
    int taps = filter_size(job), span = (int)wick_strips_span(w);
    layer->batch = strip_batch(w, ROUND_UP(4 * span, 16), SCRATCH_BYTES);
    Writer out = {job->pool};
    for (int i = 0; i < w->out.channels; i++) {
        int channel = i % w->in.channels * layer->multiplier + i / w->in.channels;
        Staircase staircase = staircase_of(job, channel);
        int64_t pivot;
        if (!write_record(&out, &staircase, kernel->setting, &pivot)) return false;
        write_u32(&out, (uint32_t)(filter_sums(job, channel).folded_bias - pivot));
        write_bytes(&out, filter_weights(job, channel), (size_t)taps);
        write_align(&out, 4);
    }
    variant->params = PARAMS(job, *layer);
    variant->constants = written_bytes(&out);

    double row = 110 + 9.0 * wick_strips_tap_rows(w) + taps * (wick_strips_stride(w) > 1 ? 36 : 26);
    estimate_strips(
        layer, (StripCosts){170, 8, row, w->out.channels * requantise_cycles(job, kernel->setting)},
        variant);
    return true;
}

bool propose_scalar_recurrent(const Job *job, Variant *variant) {
    static const Kernel linear = {.describe = wick_scalar_conv_general_describe,
                                  .propose = propose_scalar_conv,
                                  .setting = EXACT_RECORDS};
    return propose_gates(job, &linear, variant);
}

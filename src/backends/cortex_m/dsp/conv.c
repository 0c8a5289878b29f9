#include "backends/cortex_m/dsp/dsp.h"
#include "kernels/dsp/wick_dsp_conv.h"
#include "kernels/dsp/wick_dsp_linear.h"

enum { CONV_TILE = 4, LINEAR_TILE = 8, NO_TAP = -1 };

// One of a tile's channels. Those past the layer's last have no weights.
typedef struct {
    const int8_t *weights;
    uint32_t start;
    wick_exact_record exact;
    wick_dsp_line_record line;
} Lane;

// An odd lane's sum is kept times 256, unless the weights are split.
static bool make_lane(const Job *job, int channel, int setting, bool odd, Lane *lane) {
    *lane = (Lane){0};
    if (channel >= job->window.out.channels) return true;
    Staircase staircase = staircase_of(job, channel);
    Line line = {0};
    if (setting == LINE_RECORDS) {
        int bits = WICK_DSP_CONV_FRACTION_BITS;
        if (!fit_line(&staircase, 32 + bits, &line) || line.slope > INT32_MAX) return false;
        lane->line =
            (wick_dsp_line_record){(int32_t)line.slope, line.code * (1 << (bits + 8 * odd))};
    } else if (!make_exact_record(&staircase, &lane->exact, &line.pivot) ||
               (lane->exact.extra && setting != GENERAL && setting != TO_INT16)) {
        return false;
    }
    lane->weights = filter_weights(job, channel);
    lane->start = (uint32_t)(start_of(job, channel, setting == SKIPPING) - line.pivot);
    // A constant channel ignores its sum, unless it shares the record of a linear layer.
    bool constant = !lane->line.multiplier && !lane->exact.multiplier &&
                    (job->window.out.width > 1 || !shared_staircase(job, &(Staircase){0}));
    return !odd || setting >= SPLIT_WEIGHTS || constant ||
           MAX(line.pivot - staircase.low, staircase.high - line.pivot) < 1 << 23;
}

static int weight_at(const Lane *lane, int tap) {
    return lane->weights && tap != NO_TAP ? lane->weights[tap] : 0;
}

// `taps` says which weights each step's pair holds.
static bool write_sums(Writer *out, const Lane *lanes, int count, const int *taps, int steps,
                       int setting) {
    bool split = setting >= SPLIT_WEIGHTS;
    for (int i = 0; i < count; i++)
        write_u32(out,
                  i % 2 && !split ? lanes[i - 1].start + (lanes[i].start << 8) : lanes[i].start);
    int16_t *halves = write_zeros(out, (size_t)steps * count * 2);
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < count; i++) {
            // A word is a pair of taps, except where taps are picked one by one.
            const Lane *pair = lanes + (setting == SKIPPING ? 2 * i % count : i - i % 2);
            int tap = taps[2 * step + (setting == SKIPPING ? 2 * i / count : i % 2)],
                even = weight_at(pair, tap);
            int half = (split ? (uint8_t)even : even) + 256 * weight_at(pair + 1, tap);
            if (half < INT16_MIN) return false;
            *halves++ = (int16_t)half;
        }
    }
    return true;
}

// The order in which widening leaves a window. In a row, the elements before `whole` go by words.
static int *tap_order(Pool *pool, wick_dsp_layout layout, int rows, int whole) {
    int *taps = NEW_ARRAY(pool, int, 2 * layout.steps), length = layout.row_elements;
    int padded = MAX(whole, ROUND_UP(length, 2)), count = 0;
    for (int part = 0; part < layout.parts; part++) {
        for (int row = 0; row < rows; row++) {
            for (int i = 0; i < padded; i++) {
                static const int in_word[] = {0, 2, 1, 3};
                int at = i < whole ? i - i % 4 + in_word[i % 4] : i;
                taps[count++] = at < length ? (row * layout.parts + part) * length + at : NO_TAP;
            }
        }
    }
    while (count < 2 * layout.steps) taps[count++] = NO_TAP;
    return taps;
}

double clamp_cycles(const wick_layer *layer) {
    bool whole = layer->max - layer->min == (1 << 8 * layer->out_bytes) - 1;
    return whole ? 0 : 13.0 * layer->window.out.channels;
}

static void estimate_conv(const wick_layer *layer, wick_dsp_layout layout, int setting,
                          Variant *variant) {
    static const int finish_cycles[] = {
        [EXACT_RECORDS] = 94, [LINE_RECORDS] = 58, [SPLIT_WEIGHTS] = 90, [GENERAL] = 136};
    const wick_window *w = &layer->window;
    int tiles = CEIL_DIV(w->out.channels, CONV_TILE), steps = layout.steps,
        rows = layout.parts * w->height;
    double tile = steps * (setting >= SPLIT_WEIGHTS ? 18.5 : 15.5) + finish_cycles[setting];
    double copy = 220 + rows * (40 + layout.row_elements * (w->in.channels % 4 ? 5 : 1.4));
    int columns = rows * CEIL_DIV(layout.row_elements, 16);
    double widen = 2.7 * steps + 7.0 * columns,
           start = 50 + 55.0 * layout.parts + 9.0 * columns + 14.0 * rows;
    double pixel = (tiles * tile + 40) / 2 + widen + padded_share(w) * (copy + start) +
                   (start + 90) / layer->batch + (setting == GENERAL ? 0 : clamp_cycles(layer));
    variant->call_cycles = 230;
    variant->row_cycles = pixel * w->out.width;
    variant->row_multiple = 1 + w->out.width % 2;
}

// Enough pixels to hide the cost of starting a batch, within a small scratch.
static uint16_t conv_batch(const wick_window *w, int steps) {
    enum { SCRATCH_BYTES = 1024, BATCH_CYCLES = 24000 };
    double pair_cycles = w->out.channels * (4.0 * steps + 16);
    int pairs = MIN(SCRATCH_BYTES / (8 * steps), (int)ceil(BATCH_CYCLES / pair_cycles));
    return (uint16_t)(2 * CLAMP(pairs, 1, CEIL_DIV(w->out.width * w->out.height, 2)));
}

bool propose_dsp_conv(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    const wick_window *w = &job->window;
    wick_layer *layer = NEW(job->pool, wick_layer);
    if (!make_layer(job, kernel, layer) || (job->kind == JOB_DEPTHWISE && w->in.channels > 1))
        return false;
    wick_dsp_layout layout = wick_dsp_conv_layout(layer);
    int whole = layer->in_bytes == 1 ? (layout.row_elements + 1) / 4 * 4 : 0;
    int steps = layout.steps, setting = kernel->setting;
    const int *taps = tap_order(job->pool, layout, w->height, whole);
    Writer out = {job->pool};
    for (int first = 0; first < w->out.channels; first += CONV_TILE) {
        Lane lanes[CONV_TILE];
        int from = MAX(MIN(first, w->out.channels - CONV_TILE), 0);
        for (int i = 0; i < CONV_TILE; i++)
            if (!make_lane(job, from + i, setting, i % 2, &lanes[i])) return false;
        if (!write_sums(&out, lanes, CONV_TILE, taps, steps, setting)) return false;
        for (int i = 0; i < CONV_TILE; i++) {
            if (setting == LINE_RECORDS)
                write_bytes(&out, &lanes[i].line, sizeof lanes[i].line);
            else
                write_bytes(&out, &lanes[i].exact, sizeof lanes[i].exact);
        }
    }
    layer->batch = conv_batch(w, steps);
    variant->params = PARAMS(job, *layer);
    variant->constants = written_bytes(&out);
    estimate_conv(layer, layout, kernel->setting, variant);
    return true;
}

bool propose_dsp_linear(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    const wick_window *w = &job->window;
    wick_layer *layer = NEW(job->pool, wick_layer);
    if (!make_layer(job, kernel, layer)) return false;
    bool split = kernel->setting == SPLIT_WEIGHTS, skips = kernel->setting == SKIPPING;
    if (skips && nonzero_share(job) == 1) return false;
    int count = ROUND_UP(w->out.channels, LINEAR_TILE), words = CEIL_DIV(w->in.channels, 4);
    Lane *lanes = NEW_ARRAY(job->pool, Lane, count);
    for (int i = 0; i < count; i++)
        if (!make_lane(job, i, kernel->setting, i % 2, &lanes[i])) return false;
    Writer out = {job->pool};
    Staircase all;
    wick_exact_record shared;
    layer->shared_record = kernel->setting != TO_INT16 && shared_staircase(job, &all) &&
                           make_exact_record(&all, &shared, NULL) && !shared.extra;
    // Where one record serves all, no channel needed a pivot.
    if (layer->shared_record) lanes->exact = shared;
    for (int i = 0; i < (layer->shared_record ? 1 : count); i++)
        write_bytes(&out, &lanes[i].exact, sizeof lanes[i].exact);
    const int *taps = tap_order(job->pool, (wick_dsp_layout){1, w->in.channels, 2 * words}, 1,
                                skips ? 0 : 4 * words);
    for (int i = 0; i < count; i += LINEAR_TILE)
        if (!write_sums(&out, lanes + i, LINEAR_TILE, taps, 2 * words, kernel->setting))
            return false;
    variant->params = PARAMS(job, *layer);
    variant->constants = written_bytes(&out);
    double tile = (skips ? 40 + 61.0 * words * nonzero_share(job) : words * (split ? 52.0 : 40.0)) +
                  (layer->shared_record          ? 100
                   : kernel->setting == TO_INT16 ? 152
                                                 : 132);
    variant->call_cycles = 70;
    variant->row_cycles =
        70 + 30.0 * words * skips + tile * count / LINEAR_TILE + clamp_cycles(layer);
    return true;
}

bool propose_dsp_recurrent(const Job *job, Variant *variant) {
    static const Kernel linear = {.describe = wick_dsp_linear_to_int16_describe,
                                  .propose = propose_dsp_linear,
                                  .setting = TO_INT16},
                        general = {.describe = wick_dsp_conv_general_describe,
                                   .propose = propose_dsp_conv,
                                   .setting = GENERAL};
    return propose_gates(job, variant->kernel->setting == GENERAL ? &general : &linear, variant);
}

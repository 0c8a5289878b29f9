#include "backends/cortex_m/dsp/dsp.h"
#include "kernels/dsp/wick_dsp_conv.h"
#include "kernels/dsp/wick_dsp_depthwise.h"

enum { MOST_SHIFT = 8 }; // that keeps a weight within 16 bits

typedef struct {
    int size, stride;
    bool line;
} Form;

static void write_pair(Writer *out, const int8_t *row, int taps, int first, int scale) {
    for (int tap = first; tap < first + 2; tap++) {
        int16_t weight = (int16_t)(tap >= 0 && tap < taps ? row[tap] * scale : 0);
        write_bytes(out, &weight, sizeof weight);
    }
}

static void write_filter(Writer *out, const Job *job, int channel, Form form, int64_t pivot,
                         int scale) {
    const wick_window *w = &job->window;
    int taps = wick_strips_taps(w), words = (int)wick_dsp_depthwise_row_words(w, form.size);
    write_u32(out, (uint32_t)(filter_sums(job, channel).folded_bias - pivot) * (uint32_t)scale);
    for (int row = 0; row < wick_strips_tap_rows(w); row++) {
        for (int word = 0; word < words; word++) {
            int first = form.stride == 2 ? 2 * word : form.size == 3 ? word : word - 2 * (word % 2);
            write_pair(out, filter_weights(job, channel) + row * taps, taps, first, scale);
        }
    }
}

// The weights take the power of two that the multiplier has no room for.
static bool write_line_channel(Writer *out, const Job *job, int channel, Form form) {
    enum { BITS = WICK_DSP_DEPTHWISE_FRACTION_BITS };
    Staircase staircase = staircase_of(job, channel);
    int shift = CLAMP(32 + BITS - staircase.rescale.shift, 0, MOST_SHIFT);
    Line line;
    if (!fit_line(&staircase, 32 + BITS - shift, &line) || line.slope > INT32_MAX ||
        (line.slope &&
         MAX(line.pivot - staircase.low, staircase.high - line.pivot) > INT32_MAX >> shift))
        return false;
    write_filter(out, job, channel, form, line.pivot, 1 << shift);
    wick_dsp_line_record record = {(int32_t)line.slope, line.code * (1 << BITS)};
    write_bytes(out, &record, sizeof record);
    return true;
}

static bool write_exact_channel(Writer *out, const Job *job, int channel, Form form) {
    Staircase staircase = staircase_of(job, channel);
    wick_exact_record record;
    int64_t pivot;
    if (!make_exact_record(&staircase, &record, &pivot) || 2 + record.extra > MOST_SHIFT)
        return false;
    write_filter(out, job, channel, form, pivot, 1 << (2 + record.extra));
    record.extra = 0;
    write_bytes(out, &record, sizeof record);
    return true;
}

static void estimate(const wick_layer *layer, Form form, Variant *variant) {
    const wick_window *w = &layer->window;
    int pairs = wick_strips_taps(w) / 2 + 1;
    double tap_row = form.size == 3   ? 14 + 5.0 * form.stride
                     : form.size == 5 ? 25 + 7.0 * form.stride
                                      : 8 + pairs * (15 + 3.0 * form.stride);
    double row = tap_row * wick_strips_tap_rows(w) + (form.size ? 20 : 42);
    double pixel = w->out.channels * (form.line ? 4.0 : 7.0) + clamp_cycles(layer);
    estimate_strips(layer, (StripCosts){32, 2.2, row, pixel}, variant);
}

bool propose_dsp_depthwise(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    enum { SCRATCH_BYTES = 1024 };
    const wick_window *w = &job->window;
    Form form = {kernel->setting / 4, kernel->setting / 2 % 2 + 1, kernel->setting % 2};
    wick_layer *layer = NEW(job->pool, wick_layer);
    if (!make_layer(job, kernel, layer)) return false;
    layer->batch = strip_batch(w, 8 * ROUND_UP((int)wick_strips_span(w), 2), SCRATCH_BYTES);

    Writer out = {job->pool};
    for (int i = 0; i < w->out.channels; i++) {
        int channel = i % w->in.channels * layer->multiplier + i / w->in.channels;
        if (!(form.line ? write_line_channel : write_exact_channel)(&out, job, channel, form))
            return false;
    }
    variant->params = PARAMS(job, *layer);
    variant->constants = written_bytes(&out);
    estimate(layer, form, variant);
    return true;
}

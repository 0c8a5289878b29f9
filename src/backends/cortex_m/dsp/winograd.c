#include "backends/cortex_m/dsp/dsp.h"
#include "kernels/dsp/wick_dsp_winograd.h"

enum { TILE = 2, SIDE = WICK_WINOGRAD_SIDE };

static void write_weights(Writer *out, const Job *job, int first) {
    int depth = job->window.in.channels;
    int8_t *to = write_zeros(out, (size_t)ROUND_UP(depth, 4) * 9 * TILE);
    for (int channel = 0; channel < TILE; channel++) {
        const int8_t *weights = filter_weights(job, first + channel);
        for (int tap = 0; tap < 9; tap++) {
            int word = (tap / 3 * TILE + channel) * 3 + tap % 3;
            for (int k = 0; k < depth; k++) to[(k / 4 * 9 * TILE + word) * 4 + k % 4] = *weights++;
        }
    }
}

static bool write_record(Writer *out, const Job *job, int channel) {
    // One sum is halved before the others cancel its wrapping, so it must not wrap.
    enum { MOST_REACH = 1 << 26 };
    Staircase staircase = staircase_of(job, channel);
    wick_exact_record record;
    int64_t pivot;
    if (!make_exact_record(&staircase, &record, &pivot) || record.extra ||
        staircase.high - staircase.low > MOST_REACH)
        return false;
    write_u32(out, (uint32_t)(filter_sums(job, channel).folded_bias - pivot) * 4);
    write_bytes(out, &record, sizeof record);
    return true;
}

// A batch is an even share of a row of blocks, or whole rows of them.
static int batch_of(const wick_window *w, int most) {
    int across = CEIL_DIV(w->out.width, SIDE);
    if (most < across) return CEIL_DIV(across, CEIL_DIV(across, MAX(most, 1)));
    return across * MIN(most / across, CEIL_DIV(w->out.height, SIDE));
}

static void estimate(const wick_layer *layer, int words, Variant *variant) {
    const wick_window *w = &layer->window;
    int across = CEIL_DIV(w->out.width, SIDE), groups = CEIL_DIV(w->out.channels, TILE);
    double block = 6 * (170 + 83.0 * words) + groups * (940 + 6 * 90.0 * words);
    double weights = groups * (50 + 258.0 * words), batches = (double)across / layer->batch;
    variant->call_cycles = 100 + weights * MAX(1 - batches, 0);
    variant->row_cycles =
        (across * block + batches * weights) / SIDE + w->out.width * clamp_cycles(layer);
    variant->row_multiple = SIDE;
}

bool propose_dsp_winograd(const Job *job, Variant *variant) {
    const wick_window *w = &job->window;
    wick_layer *layer = NEW(job->pool, wick_layer);
    if (!make_layer(job, variant->kernel, layer)) return false;
    int words = CEIL_DIV(w->in.channels, 4);
    layer->batch = (uint16_t)batch_of(w, variant->kernel->setting);
    Writer out = {job->pool};
    for (int first = 0; first < w->out.channels; first += TILE) {
        int from = MIN(first, w->out.channels - TILE);
        write_weights(&out, job, from);
        for (int i = 0; i < TILE; i++)
            if (!write_record(&out, job, from + i)) return false;
    }
    variant->params = PARAMS(job, *layer);
    variant->constants = written_bytes(&out);
    estimate(layer, words, variant);
    return true;
}

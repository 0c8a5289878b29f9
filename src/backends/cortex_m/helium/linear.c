// Linear layers on single vectors, and the recurrent layers that are made of them.
#include <string.h>

#include "backends/cortex_m/helium/helium.h"
#include "backends/cortex_m/portable/portable.h"
#include "ir/arithmetic_recurrent.h"
#include "kernels/helium/wick_helium_recurrent.h"

static int lanes_of(const Job *job) {
    return VECTOR_BYTES / type_info[job->inputs->type].bytes;
}

static void write_linear_pass(Writer *out, const Job *job, int first, int fours, int from,
                              int vectors) {
    int depth = job->window.in.channels;
    for (int four = 0; four < fours; four++) {
        bool swaps = vectors == 8 && (fours - four) % 2;
        for (int i = 0; i < 4 * vectors; i++) {
            int vector = i / 4, channel = first + 4 * four + i % 4;
            int at = (from + (swaps && vector >= 6 ? 13 - vector : vector)) * lanes_of(job);
            int8_t *to = write_zeros(out, lanes_of(job));
            if (channel < job->window.out.channels)
                memcpy(to, filter_weights(job, channel) + at, MIN(depth - at, lanes_of(job)));
        }
    }
}

static Bytes linear_constants(const Job *job, const wick_helium_linear_params *p,
                              const Finish *finish) {
    int vectors = CEIL_DIV(job->window.in.channels, lanes_of(job));
    Writer out = {job->pool};
    for (int first = 0; first < (p->per_channel ? finish->count : 1); first += GROUP)
        write_group_rescales(&out, finish, first);
    for (int first = 0; first < finish->count; first += p->chunk) {
        int fours = CEIL_DIV(MIN(finish->count - first, p->chunk), 4), from = 0;
        write_biases(&out, finish, first, 4 * fours);
        for (int pass = 8; pass; pass /= 2)
            for (; vectors - from >= pass; from += pass)
                write_linear_pass(&out, job, first, fours, from, pass);
    }
    return written_bytes(&out);
}

static bool has_few_vectors(const wick_window *window) {
    enum { MOST_ROWS = 8 };
    return window->height == 1 && window->width == 1 && window->out.width == 1 &&
           !window->pad_top && !window->pad_left && window->stride_y == 1 &&
           window->out.height <= MIN(window->in.height, MOST_ROWS);
}

static wick_helium_linear_params linear_params(const wick_window *window, const Finish *finish,
                                               int chunk) {
    return (wick_helium_linear_params){
        window->out.height, window->in.row_stride, window->out.row_stride, window->in.channels,
        finish->count,      finish->params,        (uint16_t)chunk};
}

bool propose_helium_linear_wide(const Job *job, Variant *variant) {
    Finish finish;
    if (!has_few_vectors(&job->window) || !wide_finish(job, &finish)) return false;
    wick_helium_linear_params params = linear_params(&job->window, &finish, GROUP);
    int vectors = CEIL_DIV(job->window.in.channels, lanes_of(job));
    Writer out = {job->pool};
    for (int first = 0; first < finish.count; first += 4) {
        for (int vector = 0; vector < vectors; vector++)
            write_linear_pass(&out, job, first, 1, vector, 1);
        write_wide_channels(&out, job, first, 4);
    }
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&out);
    variant->row_cycles = 50 + 4 * pieces(finish.count, 4) * (60 + 2.5 * vectors);
    return true;
}

// A kernel row's `setting` is the most channels in a chunk.
bool propose_helium_linear(const Job *job, Variant *variant) {
    const wick_window *window = &job->window;
    Finish finish;
    if (!has_few_vectors(window) ||
        (job->inputs->type == I8) != (variant->kernel->describe == wick_helium_linear_describe) ||
        !weighted_finish(job, &finish))
        return false;
    int channels = finish.count,
        chunk = ROUND_UP(even_tile(channels, variant->kernel->setting), GROUP);
    wick_helium_linear_params params = linear_params(window, &finish, chunk);
    params.per_channel = !finish_is_uniform(&finish);
    variant->params = PARAMS(job, params);
    variant->constants = linear_constants(job, &params, &finish);
    int vectors = CEIL_DIV(window->in.channels, lanes_of(job)), chunks = CEIL_DIV(channels, chunk);
    int passes = vectors / 8 + __builtin_popcount(vectors % 8);
    bool fast = !finish.params.clamps && finish.params.form <= WICK_HELIUM_NEAREST_16;
    double finishing = params.per_channel && !fast
                           ? finish_cycles(&finish.params, channels, 1, GROUP)
                           : chunks * finish_cycles(&finish.params, GROUP, chunk / 8.0, GROUP) +
                                 params.per_channel * channels;
    variant->call_cycles = 40;
    variant->row_cycles = 50 + 4 * pieces(channels, 4) * (vectors * 2.06 + passes) +
                          chunks * (15.0 + 2 * vectors + 6 * passes) + finishing;
    return true;
}

bool propose_helium_recurrent(const Job *job, Variant *variant) {
    static const Kernel narrow = {.describe = wick_helium_linear_describe,
                                  .propose = propose_helium_linear,
                                  .setting = 64},
                        wide = {.describe = wick_helium_linear_i16_describe,
                                .propose = propose_helium_linear,
                                .setting = 64};
    const Node *node = job->node;
    Variant shares;
    if (job->output.quant.zero_point != job->inputs[1].quant.zero_point ||
        !propose_shares(job, job->inputs[1].type == I8 ? &narrow : &wide, &shares))
        return false;
    RecurrentConstants k = {0};
    recurrent_constants(node, &k);
    bool lite = node->attributes.rounding == ROUND_DOUBLE;
    wick_helium_recurrent_params params = {.cell_limit = k.cell_limit,
                                           job->output.quant.zero_point,
                                           recurrence_of(job),
                                           .h_bytes = element_bytes(&job->output),
                                           lite};
    memcpy(&params.shares, shares.params.data, sizeof params.shares);
    any_form_words(&(Channel){k.input, lite}, params.input);
    any_form_words(&(Channel){k.keep, lite}, params.keep);
    any_form_words(&(Channel){k.add, lite}, params.add);
    any_form_words(&(Channel){k.cell, false}, params.cell);
    any_form_words(&(Channel){k.hidden, lite}, params.hidden);
    variant->params = PARAMS(job, params);
    variant->constants = recurrent_constant_bytes(job, &k, &shares);
    double step = 200 + shares.row_cycles + (lite ? 24.0 : 16.0) * params.shares.channels;
    variant->row_cycles = step * params.shape.steps * params.shape.batch;
    return true;
}

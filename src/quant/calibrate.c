// Runs the float program on the user's data, and records what each value holds.
#include <string.h>

#include "eval/patches.h"
#include "eval/vectors.h"
#include "quant/draft.h"

enum { BLOCK = 1024, MANTISSA_SHIFT = 18, FIRST_BIN = (127 - OCTAVES / 2) * BINS_PER_OCTAVE };
enum { MAX_SURVEYED_CHANNELS = 1 << 16, FEWEST_SURVEYED = 8 };

typedef struct {
    Draft *draft;
    bool survey;   // only each channel's extremes
    Range *clamps; // by value id: those that a survey applies itself, after it has looked
} Job;

typedef struct {
    const Job *job;
    Pool *pool;
    Runner *runner;
    const Sample *sample;
    Statistics *statistics;             // by value id. `sums` hold the current sample alone.
    uint32_t counts[2 * BINS_PER_SIGN]; // the current value's histogram
} Worker;

double bin_edge(int bin) {
    int mantissa = BINS_PER_OCTAVE + bin % BINS_PER_OCTAVE;
    return ldexp((double)mantissa / BINS_PER_OCTAVE, bin / BINS_PER_OCTAVE - OCTAVES / 2);
}

static bool feeds(const Value *value, bool (*is_wanted)(const Node *)) {
    for (int i = 0; i < value->users.count; i++)
        if (is_wanted(value->users.items[i])) return true;
    return false;
}

static bool is_softmax(const Node *node) {
    return node->op == OP_SOFTMAX;
}

static void start_statistics(Pool *pool, Statistics *s, const Job *job, int id) {
    const Value *value = job->draft->values.items[id];
    int channels = shape_last(&value->shape);
    *s = (Statistics){.first = NAN, .least_row_top = INFINITY};
    if (!is_activation(value)) return;
    if (!job->survey && feeds(value, is_filter)) s->sums = NEW_ARRAY(pool, double, channels);
    if (channels > MAX_SURVEYED_CHANNELS || !(job->survey || job->draft->facts[id].part_of)) return;
    s->lows = NEW_ARRAY(pool, float, channels);
    s->highs = NEW_ARRAY(pool, float, channels);
    for (int c = 0; c < channels; c++) s->lows[c] = INFINITY, s->highs[c] = -INFINITY;
}

static void widen_channels(float *restrict lows, float *restrict highs, const float *low,
                           const float *high, int channels) {
    for (int c = 0; c < channels; c++) {
        lows[c] = low[c] < lows[c] ? low[c] : lows[c];
        highs[c] = high[c] > highs[c] ? high[c] : highs[c];
    }
}

static void note_number(Statistics *s, float number) {
    if (isfinite(number))
        s->extremes = (Range){MIN(s->extremes.low, number), MAX(s->extremes.high, number)};
    else if (number < 0)
        s->masked = true;
    else
        s->invalid = true;
}

// Written so that it vectorises: floats of one sign are ordered as their bits are. Zeros take turns
// among the unread bins, so that a run of them does not wait on one counter.
WIDE_VECTORS static void count_block(Statistics *s, uint32_t *counts, const float *data,
                                     int count) {
    int32_t bits[BLOCK], bins[BLOCK], tops[2] = {0};
    memcpy(bits, data, count * sizeof *data);
    for (int i = 0; i < count; i++) {
        int32_t size = bits[i] & INT32_MAX, negative = bits[i] >> 31;
        int32_t bin = MAX((size >> MANTISSA_SHIFT) - FIRST_BIN, i & (UNREAD_BINS - 1));
        bins[i] = MIN(bin, BINS_PER_SIGN - 1) + (negative & BINS_PER_SIGN);
        tops[0] = MAX(tops[0], size & ~negative);
        tops[1] = MAX(tops[1], size & negative);
    }
    float top[2];
    memcpy(top, tops, sizeof top);
    bool finite = isfinite(top[0]) && isfinite(top[1]);
    if (finite) s->extremes = range_hull(s->extremes, (Range){-top[1], top[0]});
    for (int i = 0; !finite && i < count; i++) {
        note_number(s, data[i]);
        if (!isfinite(data[i])) bins[i] = 0;
    }
    for (int i = 0; i < count; i++) counts[bins[i]]++;
}

// Histograms are large, so the workers share them.
WIDE_VECTORS static void move_counts(uint32_t *counts, uint64_t *histogram) {
    for (int first = 0; first < 2 * BINS_PER_SIGN; first += BINS_PER_OCTAVE) {
        uint32_t any = 0;
        for (int i = 0; i < BINS_PER_OCTAVE; i++) any |= counts[first + i];
        for (int bin = first; any && bin < first + BINS_PER_OCTAVE; bin++) {
            if (counts[bin]) __atomic_fetch_add(&histogram[bin], counts[bin], __ATOMIC_RELAXED);
            counts[bin] = 0;
        }
    }
}

static void note_row_tops(Statistics *s, const float *data, int count, int channels) {
    for (int first = 0; first < count; first += channels) {
        float top = -INFINITY;
        for (int c = 0; c < channels; c++) top = MAX(top, data[first + c]);
        if (top > MASK_LEVEL) s->least_row_top = MIN(s->least_row_top, top);
    }
}

WIDE_VECTORS static void add_rows(Statistics *s, const float *data, int count, int channels) {
    for (int first = 0; first < count; first += channels)
        for (int c = 0; c < channels; c++) s->sums[c] += data[first + c];
}

static uint32_t scrambled(uint32_t number) {
    number = (number ^ number >> 15) * 0x9e3779b1U;
    return number ^ number >> 13;
}

// Each sample fills rows of its own, with one patch from each of as many equal stretches.
static void sample_patches(const Worker *w, const Node *node, const PatchSample *sample) {
    int64_t index = w->sample->index, count = w->sample->count;
    int first = (int)(index * sample->rows / count),
        end = (int)((index + 1) * sample->rows / count);
    const void *x =
        evaluator_data(runner_evaluator(w->runner, w->sample->method), node_input(node, 0));
    Pool *pool = pool_new(w->pool->cx);
    Patches patches = patches_of(pool, node);
    for (int row = first; row < end; row++) {
        int from = (int)((int64_t)(row - first) * patches.positions / (end - first));
        int to = (int)((int64_t)(row - first + 1) * patches.positions / (end - first));
        window_move(&patches.window, from + (int)(scrambled(row) % (to - from)));
        for (size_t group = 0; group < (size_t)patches.groups; group++)
            gather_patch(&patches, x, sizeof(float), (int)group,
                         sample->data + (group * sample->rows + row) * patches.length);
    }
    pool_free(pool);
}

WIDE_VECTORS static void survey_rows(Statistics *s, const float *numbers, int count, int channels) {
    for (int first = 0; first < count; first += channels)
        widen_channels(s->lows, s->highs, numbers + first, numbers + first, channels);
}

WIDE_VECTORS static void clamp_in_place(float *numbers, int count, Range clamp) {
    for (int i = 0; clamp.low < clamp.high && i < count; i++)
        numbers[i] = CLAMP(numbers[i], clamp.low, clamp.high);
}

static void observe(void *user, const Value *value, const void *data) {
    Worker *w = user;
    Statistics *s = &w->statistics[value->id];
    const float *numbers = data;
    int count = value_elements(value), channels = shape_last(&value->shape);
    s->rows += count / channels;
    if (s->lows) survey_rows(s, numbers, count, channels);
    if (w->job->survey) {
        clamp_in_place((float *)data, count, w->job->clamps[value->id]); // the runner's own buffer
        return;
    }
    s->seen = true;
    for (int i = 0; !value->producer && !s->varies && i < count; i++) {
        double number = element_get(value->type, data, i);
        if (isnan(s->first)) s->first = number;
        s->varies |= number != s->first;
    }
    if (!is_activation(value)) return;
    for (int first = 0; first < count; first += BLOCK)
        count_block(s, w->counts, numbers + first, MIN(count - first, BLOCK));
    move_counts(w->counts, facts_of(w->job->draft, value)->statistics.histogram);
    if (feeds(value, is_softmax)) note_row_tops(s, numbers, count, channels);
    if (s->sums) add_rows(s, numbers, count, channels);
    const PatchSample *patches = &facts_of(w->job->draft, value)->patches;
    if (patches->rows) sample_patches(w, value->producer, patches);
}

static void *start(void *user, Pool *pool) {
    const Job *job = user;
    const Values *values = &job->draft->values;
    Worker *w = NEW(pool, Worker);
    *w = (Worker){job, pool, runner_new(pool, job->draft->program)};
    w->statistics = NEW_ARRAY(pool, Statistics, values->count);
    for (int id = 0; id < values->count; id++) start_statistics(pool, &w->statistics[id], job, id);
    return w;
}

static void run(void *state, const Sample *sample) {
    Worker *w = state;
    w->sample = sample;
    run_sample(w->pool->cx, w->runner, w->job->draft->program->methods.items[sample->method],
               sample, observe, w);
}

// Sums of floats depend on their order, so they join the total sample by sample.
static void collect_sums(void *state, const Sample *sample) {
    (void)sample;
    Worker *w = state;
    const Draft *draft = w->job->draft;
    for (int id = 0; id < draft->values.count; id++) {
        Statistics *part = &w->statistics[id], *total = &draft->facts[id].statistics;
        for (int c = 0; part->sums && part->rows && c < shape_last(&draft->values.items[id]->shape);
             c++) {
            total->sums[c] += part->sums[c];
            part->sums[c] = 0;
        }
        total->rows += part->rows;
        part->rows = 0;
    }
}

static void finish(void *state) {
    const Worker *w = state;
    const Draft *draft = w->job->draft;
    for (int id = 0; id < draft->values.count; id++) {
        Statistics *part = &w->statistics[id], *total = &draft->facts[id].statistics;
        if (part->lows)
            widen_channels(total->lows, total->highs, part->lows, part->highs,
                           shape_last(&draft->values.items[id]->shape));
        if (!part->seen) continue;
        total->varies |= part->varies || (total->seen && total->first != part->first);
        total->first = part->first;
        total->seen = true;
        total->invalid |= part->invalid;
        total->masked |= part->masked;
        total->extremes = range_hull(total->extremes, part->extremes);
        total->least_row_top = MIN(total->least_row_top, part->least_row_top);
    }
}

static void gather_statistics(Job job, const char *task, int limit) {
    Draft *draft = job.draft;
    for (int id = 0; id < draft->values.count; id++) {
        Statistics *s = &draft->facts[id].statistics;
        start_statistics(draft->pool, s, &job, id);
        if (!job.survey && is_activation(draft->values.items[id]))
            s->histogram = NEW_ARRAY(draft->pool, uint64_t, 2 * BINS_PER_SIGN);
    }
    visit_samples(draft->program, draft_sampling(draft, task, limit),
                  (Visitor){&job, start, run, collect_sums, finish});
}

void survey_channels(Draft *draft) {
    Range *clamps = NEW_ARRAY(draft->pool, Range, draft->values.count);
    FOR_EACH_DRAFT_NODE (node, draft) {
        Attributes *a = &node->attributes;
        bool clamps_floats =
            node_result(node)->type == F32 && (isfinite(a->min) || isfinite(a->max));
        if (!clamps_floats || a->min == a->max) continue;
        clamps[node_result(node)->id] = (Range){a->min, a->max};
        a->min = -INFINITY, a->max = INFINITY;
    }
    int limit = affordable_samples(draft, FEWEST_SURVEYED);
    gather_statistics((Job){draft, true, clamps}, "surveying channels", limit);
    FOR_EACH_DRAFT_NODE (node, draft) {
        Range clamp = clamps[node_result(node)->id];
        if (clamp.low < clamp.high)
            node->attributes.min = clamp.low, node->attributes.max = clamp.high;
    }
}

void calibrate(Draft *draft) {
    gather_statistics((Job){draft}, "calibrating", 0);
}

#include "backends/cortex_m/scalar/requantise.h"

Staircase staircase_of(const Job *job, int channel) {
    FilterSums sums = filter_sums(job, channel);
    // A wide rescale rounds once, and the low half of its multiplier is 0.
    Rounding rounding = accumulator_is_wide(job->node) ? ROUND_NEAREST : job->filters.rounding;
    return (Staircase){job->filters.rescales[channel],
                       rounding,
                       job->output.quant.zero_point,
                       job->filters.clamp,
                       sums.low,
                       sums.high};
}

bool shared_staircase(const Job *job, Staircase *staircase) {
    const Rescale *rescales = job->filters.rescales;
    int channels = job->window.out.channels;
    for (int i = 1; i < channels; i++)
        if (rescales[i].multiplier != rescales->multiplier || rescales[i].shift != rescales->shift)
            return false;
    *staircase = staircase_of(job, 0);
    for (int i = 1; i < channels; i++) {
        FilterSums sums = filter_sums(job, i);
        staircase->low = MIN(staircase->low, sums.low);
        staircase->high = MAX(staircase->high, sums.high);
    }
    return true;
}

static int code_at(const Staircase *s, int64_t sum) {
    int64_t code = rescale_apply(sum, s->rescale, s->rounding, false) + s->zero_point;
    return (int)CLAMP(code, s->clamp.min, s->clamp.max);
}

static bool fits(const Staircase *s, int64_t pivot, int left_shift) {
    return left_shift < 31 && MAX(pivot - s->low, s->high - pivot) < INT64_C(1)
                                                                         << (31 - left_shift);
}

// The least sum that gives `code` or more, where `step` is the sums to one code.
static int64_t threshold_of(const Staircase *s, int code, double step) {
    int64_t sum = (int64_t)((code - s->zero_point - 0.5) * step) + (code > s->zero_point);
    sum = CLAMP(sum, s->low, s->high);
    while (code_at(s, sum) < code) sum++;
    while (code_at(s, sum - 1) >= code) sum--;
    return sum;
}

// Of the lines with this slope that reach every threshold in time, the lowest passes exactly
// through one of them. If that line reaches any threshold early, so do all the others.
static bool fit_slope(const int64_t *thresholds, int count, int shift, Line *line) {
    int64_t least_slack = INT64_MAX, most_slack = INT64_MIN;
    int pivot = 0;
    for (int i = 0; i < count; i++) {
        int64_t slack = (thresholds[i] - thresholds[0]) * line->slope - ((int64_t)i << shift);
        if (slack < least_slack) least_slack = slack, pivot = i;
        most_slack = MAX(most_slack, slack);
    }
    if (most_slack - least_slack >= line->slope) return false;
    line->pivot = thresholds[pivot];
    line->code += pivot + 1;
    return true;
}

static bool agrees_at(const Staircase *s, const Line *line, int shift, int64_t sum) {
    int64_t distance = sum - line->pivot, far = (INT64_C(1) << 60) / line->slope;
    int64_t code = line->code + (CLAMP(distance, -far, far) * line->slope >> shift);
    return CLAMP(code, s->clamp.min, s->clamp.max) == code_at(s, sum);
}

bool fit_line(const Staircase *s, int shift, Line *line) {
    if (!fits(s, 0, 0) || s->clamp.max - s->clamp.min > UINT8_MAX) return false;
    int lowest = code_at(s, s->low), count = code_at(s, s->high) - lowest;
    *line = (Line){.code = lowest};
    if (!count) return true;
    if (s->rescale.shift < 31) return false;

    int64_t thresholds[UINT8_MAX] = {0};
    double factor = ldexp(s->rescale.multiplier, -s->rescale.shift), step = 1 / factor;
    for (int i = 0; i < count; i++) thresholds[i] = threshold_of(s, lowest + 1 + i, step);
    static const int nudges[] = {0, -1, 1};
    for (int i = 0; i < COUNT_OF(nudges); i++) {
        *line = (Line){llround(ldexp(factor, shift)) + nudges[i], 0, thresholds[0] - 1,
                       thresholds[count - 1], lowest};
        if (line->slope > 0 && fit_slope(thresholds, count, shift, line) &&
            agrees_at(s, line, shift, s->low) && agrees_at(s, line, shift, s->high))
            return true;
    }
    return false;
}

enum { MOST_SHIFT = 23 }; // that leaves room for an 8-bit offset above it

// Filters that training has all but switched off have a tiny factor and a huge bias.
static bool make_pivoted_record(const Staircase *s, wick_exact_record *record, int64_t *pivot) {
    int shift = MIN(s->rescale.shift - 30, MOST_SHIFT);
    Line line;
    if (!pivot || !fit_line(s, shift + 30, &line) || line.slope > INT32_MAX ||
        !fits(s, line.pivot, 2))
        return false;
    *record = (wick_exact_record){(int32_t)line.slope, line.code * (1 << shift), (uint8_t)shift};
    *pivot = line.pivot;
    return true;
}

bool make_exact_record(const Staircase *s, wick_exact_record *record, int64_t *pivot) {
    if (pivot) *pivot = 0;
    if (!fits(s, 0, 0)) return false;
    *record = (wick_exact_record){.offset = code_at(s, s->low)};
    if (record->offset == code_at(s, s->high)) return true;
    bool twice = s->rounding == ROUND_DOUBLE && s->rescale.shift > 31;
    int left = MAX(33 - s->rescale.shift, twice || fits(s, 0, 2) ? 2 : 0);
    int shift = s->rescale.shift - 32 + left;
    if (!fits(s, 0, left) || shift > (s->zero_point ? MOST_SHIFT : 30))
        return make_pivoted_record(s, record, pivot);
    *record = (wick_exact_record){s->rescale.multiplier,
                                  s->zero_point * (1 << shift) + (1 << (shift - 1)) + twice,
                                  (uint8_t)shift, twice ? 2 : 0, (int8_t)(left - 2)};
    return true;
}

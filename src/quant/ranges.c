// Chooses the range of each value: the one with the least error from rounding and clipping
// together.
#include "quant/curves.h"
#include "quant/draft.h"

enum { STEPS_PER_OCTAVE = 24, CANDIDATES = 5 * STEPS_PER_OCTAVE, TAIL_POINTS = 12 };
enum { MAX_POINTS = 2 * (BINS_PER_SIGN + TAIL_POINTS) };

// A value's numbers in brief, and the ends that its range might have on each side.
typedef struct {
    int count;
    float at[MAX_POINTS], effect[MAX_POINTS]; // the effect is what the only user makes of it
    double weight[MAX_POINTS];
    float ends[2][CANDIDATES];
    double clipping[2][CANDIDATES];
    double rounding; // the error for a step of 1
} Distribution;

static void add_point(Distribution *d, double at, double weight) {
    d->at[d->count] = (float)at;
    d->weight[d->count++] = weight;
}

// New data will pass the greatest number seen about once in as many samples. By how much follows
// from the spacing of the greatest few, as for an exponential tail.
static double tail_scale(const uint64_t *bins, double extreme) {
    const double wanted = 16;
    double count = 0, excess = 0, edge = extreme;
    for (int bin = BINS_PER_SIGN - 1; bin >= UNREAD_BINS && count < wanted; bin--) {
        if (!bins[bin]) continue;
        double middle = fmin((bin_edge(bin) + bin_edge(bin + 1)) / 2, extreme);
        excess += count * (edge - middle);
        count += (double)bins[bin];
        edge = middle;
    }
    // One outlier is no reason to make room for a greater one.
    return count ? fmin(excess / count, 0.06 * extreme) : 0;
}

// `extreme` and `bound` are magnitudes: the greatest seen, and the greatest possible.
static void add_side(Distribution *d, const Statistics *s, int side, double extreme, double bound) {
    const uint64_t *bins = s->histogram + side * BINS_PER_SIGN;
    double sign = side ? -1 : 1, tail = extreme > 0 ? tail_scale(bins, extreme) : 0;
    for (int bin = UNREAD_BINS; bin < BINS_PER_SIGN; bin++)
        if (bins[bin])
            add_point(d, sign * fmin((bin_edge(bin) + bin_edge(bin + 1)) / 2, extreme),
                      (double)bins[bin]);
    for (int i = 0; tail > 0 && i < TAIL_POINTS; i++)
        add_point(d, sign * fmin(extreme + (i + 0.5) * tail, bound), exp(-i) - exp(-i - 1));
    double widest = fmin(extreme + TAIL_POINTS * tail, bound);
    for (int i = 0; i < CANDIDATES; i++)
        d->ends[side][i] = (float)(sign * widest * exp2(-(double)i / STEPS_PER_OCTAVE));
}

static void apply_effect(Context *cx, const Curve *curve, const float *x, float *y, int count) {
    for (int i = 0; i < count; i++) y[i] = x[i];
    if (curve && count) curve_evaluate(cx, curve, x, y, count);
}

// Where a function has no value, nothing is known of the error.
static double squared(double error) {
    return isfinite(error) ? error * error : 0;
}

static void weigh_errors(Context *cx, Distribution *d, const Curve *curve, float step) {
    float shifted[MAX_POINTS], effects[MAX_POINTS];
    apply_effect(cx, curve, d->at, d->effect, d->count);
    for (int i = 0; i < d->count; i++) shifted[i] = d->at[i] + step;
    apply_effect(cx, curve, shifted, effects, d->count);
    for (int i = 0; i < d->count; i++)
        d->rounding += d->weight[i] * squared((effects[i] - d->effect[i]) / (double)step) / 12;
    for (int side = 0; side < 2; side++) {
        const float *ends = d->ends[side];
        apply_effect(cx, curve, ends, effects, CANDIDATES);
        for (int i = 0; i < d->count; i++) {
            if ((d->at[i] < 0) != side) continue;
            for (int k = CANDIDATES - 1; k >= 0 && fabsf(ends[k]) < fabsf(d->at[i]); k--)
                d->clipping[side][k] += d->weight[i] * squared((double)d->effect[i] - effects[k]);
        }
    }
}

static Range best_range(const Distribution *d, Type type) {
    // Clipping hits the same few features again and again, where rounding errors average out.
    const double clipping_cost = 2;
    Range best = {d->ends[1][0], d->ends[0][0]};
    double least = INFINITY;
    for (int i = 0; i < CANDIDATES; i++) {
        for (int j = 0; j < CANDIDATES; j++) {
            Range range = {d->ends[1][j], d->ends[0][i]};
            double step = type == I8 ? ((double)range.high - range.low) / 255
                                     : MAX(range.high, -range.low) / 32767.0;
            double error =
                d->rounding * step * step + clipping_cost * (d->clipping[0][i] + d->clipping[1][j]);
            if (error < least) least = error, best = range;
        }
    }
    return best;
}

static Range bounds_of(const Value *value) {
    const Node *node = value->producer;
    if (!node) return (Range){-INFINITY, INFINITY};
    if (node->op == OP_SOFTMAX) return (Range){0, 1};
    return (Range){MIN(node->attributes.min, 0), MAX(node->attributes.max, 0)};
}

// 16 bits have one to spare for data unlike the calibration's, but a table's 513 entries have not.
static Range with_headroom(Range range, Range bounds) {
    return (Range){MAX(2 * range.low, bounds.low), MIN(2 * range.high, bounds.high)};
}

static bool is_whole_count(const Value *value) {
    const Node *node = value->producer;
    return node && node->op == OP_CONVERT && !is_quantised(&node_input(node, 0)->quant);
}

static void choose_range(const Draft *draft, const Value *value) {
    Facts *facts = facts_of(draft, value);
    const Statistics *s = &facts->statistics;
    Range seen = s->extremes, bounds = bounds_of(value);
    bool floored =
        isfinite(facts->floor) && (s->masked || facts->may_be_masked || seen.low < facts->floor);
    if (floored) seen.low = facts->floor;
    facts->ranges[0] = facts->ranges[1] = seen;
    if (!refines(draft, REFINE_RANGES) || is_whole_count(value) || seen.low == seen.high) return;
    Pool *pool = pool_new(draft->pool->cx);
    Distribution *d = NEW(pool, Distribution);
    add_side(d, s, 0, seen.high, bounds.high);
    add_side(d, s, 1, -seen.low, floored ? -seen.low : -bounds.low);
    const Curve *curve = curve_of(value_only_user(value));
    weigh_errors(pool->cx, d, curve, (seen.high - seen.low) / 255);
    for (int wide = 0; wide < 2; wide++) {
        facts->ranges[wide] = best_range(d, wide ? I16 : I8);
        if (wide && !curve) facts->ranges[wide] = with_headroom(facts->ranges[wide], bounds);
        // The greatest scores are those that a softmax keeps.
        if (isfinite(facts->floor))
            facts->ranges[wide].high = MAX(facts->ranges[wide].high, seen.high);
        if (floored) facts->ranges[wide].low = seen.low;
    }
    pool_free(pool);
}

Range constant_range(const Draft *draft, const Value *constant) {
    const float *numbers = constant->data, floor = facts_of(draft, constant)->floor;
    Range range = {0, 0};
    for (int i = 0, count = value_elements(constant); i < count; i++) {
        float number = MAX(numbers[i], floor);
        if (isfinite(number)) range = range_hull(range, (Range){number, number});
    }
    return range;
}

static float greatest(const Draft *draft, const Value *value) {
    if (value->data) return constant_range(draft, value).high;
    const Statistics *s = &facts_of(draft, value)->statistics;
    return s->seen ? s->extremes.high : INFINITY;
}

// The floor that one user allows one of its inputs.
static float allowed_floor(const Draft *draft, const Node *node, int input) {
    const float negligible = 10; // exp(-10) is under 2^-14
    const Statistics *s = &facts_of(draft, node_input(node, input))->statistics;
    float floor = node_facts(draft, node)->floor, alpha = node->attributes.alpha;
    if (node->op == OP_SOFTMAX && s->seen && alpha >= 0)
        return MIN(s->least_row_top, 0) - negligible / (alpha > 0 ? alpha : 1);
    if (!isfinite(floor)) return -INFINITY;
    if (commutes_with_saturation(node)) return floor;
    if (node->op != OP_ADD && node->op != OP_MUL) return -INFINITY;
    const Value *other = node_input(node, !input);
    if (node->op == OP_ADD) return floor - greatest(draft, other);
    float factor = other->data && value_elements(other) == 1 ? *(const float *)other->data : 0;
    return factor > 0 ? floor / factor : -INFINITY;
}

static void find_floors(Draft *draft) {
    for (int id = 0; id < draft->values.count; id++) {
        const Value *value = draft->values.items[id];
        bool open = value->type == F32 && value->users.count && !value->output_uses;
        draft->facts[id].floor = open ? 0 : -INFINITY;
    }
    for (int at = draft->nodes.count - 1; at >= 0; at--) {
        const Node *node = draft->nodes.items[at];
        for (int i = 0; i < node->inputs.count; i++) {
            Facts *facts = facts_of(draft, node_input(node, i));
            if (isfinite(facts->floor))
                facts->floor = fminf(facts->floor, allowed_floor(draft, node, i));
        }
    }
}

static bool may_mask(const Draft *draft, const Node *node, const Value *input) {
    const Facts *facts = facts_of(draft, input);
    if (!isfinite(facts->floor)) return false;
    if (!input->data) return facts->may_be_masked;
    return node->op == OP_WHERE && constant_range(draft, input).low <= facts->floor;
}

// Calibration data may have no padding, yet a range needs room for a mask: the filler that a node
// can choose, or an added input that was all zero.
static void find_masks(Draft *draft) {
    for (int id = 0; id < draft->values.count; id++) {
        const Value *value = draft->values.items[id];
        Facts *facts = &draft->facts[id];
        const Statistics *s = &facts->statistics;
        facts->may_be_masked =
            !value->producer && s->seen && !s->varies && s->first == 0 && isfinite(facts->floor);
    }
    FOR_EACH_DRAFT_NODE (node, draft)
        for (int i = 0; i < node->inputs.count && node->op != OP_SOFTMAX; i++)
            node_facts(draft, node)->may_be_masked |= may_mask(draft, node, node_input(node, i));
}

void choose_ranges(Draft *draft) {
    find_floors(draft);
    find_masks(draft);
    for (int id = 0; id < draft->values.count; id++)
        if (is_activation(draft->values.items[id]) && draft->facts[id].statistics.seen)
            choose_range(draft, draft->values.items[id]);
}

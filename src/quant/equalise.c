// Cross-layer equalisation. A tensor has one scale, so its quiet channels get few codes. Where a
// channel runs from weighted layers to weighted layers through nothing but operators that commute
// with a gain, the first can make it louder and the last undo that, at no cost on the device.
#include "base/sets.h"
#include "quant/compare.h"
#include "quant/draft.h"

// The channels of every value, which are the indices of its last axis, in sets that share a gain.
typedef struct {
    Draft *draft;
    int *first; // by value id: the index of its first channel, or 0
    int *sets;  // channel 0 stands for those that must stay as they are
    float *gains;
    int count;
} Channels;

enum { MAX_CHANNELS = 1 << 14 };

static int channel_count(const Value *value) {
    return shape_last(&value->shape);
}

static int channel_at(const Channels *ch, const Value *value, int index) {
    return ch->first[value->id] ? ch->first[value->id] + index % channel_count(value) : 0;
}

static void join(const Channels *ch, int a, int b) {
    a = set_of(ch->sets, a), b = set_of(ch->sets, b);
    ch->sets[MAX(a, b)] = MIN(a, b);
}

static void fix(const Channels *ch, const Value *value) {
    for (int c = 0; ch->first[value->id] && c < channel_count(value); c++)
        join(ch, channel_at(ch, value, c), 0);
}

static void join_runs(const Channels *ch, const Value *a, int from_a, const Value *b, int from_b,
                      int count) {
    if (!ch->first[a->id] || !ch->first[b->id]) {
        fix(ch, a), fix(ch, b);
        return;
    }
    for (int c = 0; c < count; c++)
        join(ch, channel_at(ch, a, from_a + c), channel_at(ch, b, from_b + c));
}

static bool has_free_weights(const Draft *draft, const Node *node) {
    if (op_info[node->op].quant != QUANT_WEIGHTED || is_recurrent(node) ||
        node_result(node)->type != F32)
        return false;
    const Facts *weights = facts_of(draft, node_input(node, 1));
    return node_facts(draft, node)->precision != F32 && !weights->shared && !weights->codes;
}

// Whether the result's channels are the first input's, repeated or folded at most.
static bool keeps_channels(const Node *node) {
    const Attributes *a = &node->attributes;
    const Value *x = node_input(node, 0);
    int last = MAX(x->shape.rank - 1, 0), in = channel_count(x),
        out = channel_count(node_result(node));
    switch (node->op) {
    case OP_MAX_POOL:
    case OP_AVERAGE_POOL:
    case OP_RESIZE_NEAREST:
    case OP_RESIZE_BILINEAR:
    case OP_BROADCAST:
    case OP_CLAMP:
    case OP_PRELU:
    case OP_MUL: return true;
    case OP_MEAN:
    case OP_SUM:
    case OP_REDUCE_MAX:
    case OP_REDUCE_MIN: return in == out;
    case OP_RESHAPE: return in % out == 0 || out % in == 0;
    case OP_PERMUTE: return a->perm[last] == last;
    case OP_SLICE: return in == out && a->step[last] == 1;
    case OP_PAD: return in == out && a->alpha == 0;
    default: return false;
    }
}

static void join_through(const Channels *ch, const Node *node) {
    const Value *result = node_result(node);
    int joined = 0, width = channel_count(result); // inputs before `joined` are free to change
    if (node->attributes.min > 0 || node->attributes.max < 0) fix(ch, result);
    if (has_free_weights(ch->draft, node)) {
        if (is_filter(node)) return;
    } else if (node->op == OP_CONCAT || node->op == OP_ADD || node->op == OP_SUB) {
        bool side_by_side =
            node->op == OP_CONCAT && node->attributes.axis == result->shape.rank - 1;
        for (int at = 0; joined < node->inputs.count; joined++) {
            const Value *input = node_input(node, joined);
            join_runs(ch, input, 0, result, at, side_by_side ? channel_count(input) : width);
            if (side_by_side) at += channel_count(input);
        }
    } else if (keeps_channels(node)) {
        joined = 1;
        join_runs(ch, node_input(node, 0), 0, result, 0,
                  MAX(width, channel_count(node_input(node, 0))));
    } else {
        for (int i = 0; i < node->outputs.count; i++) fix(ch, node->outputs.items[i]);
    }
    for (int i = joined; i < node->inputs.count; i++) fix(ch, node_input(node, i));
}

static Channels find_channels(Draft *draft, Pool *pool) {
    Channels ch = {draft, NEW_ARRAY(pool, int, draft->values.count), .count = 1};
    for (int id = 0; id < draft->values.count; id++) {
        const Value *value = draft->values.items[id];
        if (!is_activation(value) || !value->producer || value->output_uses ||
            channel_count(value) > MAX_CHANNELS || ch.count > MAX_ELEMENTS)
            continue;
        ch.first[id] = ch.count;
        ch.count += channel_count(value);
    }
    ch.sets = sets_new(pool, ch.count);
    FOR_EACH_DRAFT_NODE (node, draft) join_through(&ch, node);
    return ch;
}

static Range clamped_range(const Value *value, const Statistics *s, int channel) {
    const Attributes *a = &value->producer->attributes;
    return (Range){MAX(s->lows[channel], a->min), MIN(s->highs[channel], a->max)};
}

// A channel may grow until it is as loud as the loudest, so no range widens and no clamp bites
// more. One that a ReLU mostly silences is not quiet: other data may set it off. Its span tells
// them apart.
static void limit_gains(const Channels *ch, const Value *value) {
    const Statistics *s = &facts_of(ch->draft, value)->statistics;
    // Every encoding holds zero.
    for (int c = 0; c < channel_count(value); c++)
        s->lows[c] = fminf(s->lows[c], 0), s->highs[c] = fmaxf(s->highs[c], 0);
    Range room = {0, 0};
    float widest = 0;
    for (int c = 0; c < channel_count(value); c++) {
        room = range_hull(room, clamped_range(value, s, c));
        widest = fmaxf(widest, s->highs[c] - s->lows[c]);
    }
    // A channel that was seen only a few times may be louder than it seemed.
    float doubt = 1 / sqrtf((float)s->rows);
    if (is_absorbed(value))
        room = (Range){value->producer->attributes.min, value->producer->attributes.max};
    for (int c = 0; c < channel_count(value); c++) {
        Range own = clamped_range(value, s, c);
        float share = fmaxf(own.high / room.high, own.low / room.low);
        if (!is_absorbed(value) || own.low > s->lows[c])
            share = fmaxf(share, (s->highs[c] - s->lows[c]) / widest) + doubt;
        float *gain = &ch->gains[set_of(ch->sets, channel_at(ch, value, c))];
        if (share > 0) *gain = fminf(*gain, 1 / share);
    }
}

// Part of the way only: the next layer's weights spread by as much, and new data needs room.
static void choose_gains(Channels *ch, Pool *pool) {
    const float most = 64;
    ch->gains = NEW_ARRAY(pool, float, ch->count);
    for (int i = 0; i < ch->count; i++) ch->gains[i] = INFINITY;
    for (int id = 0; id < ch->draft->values.count; id++)
        if (ch->first[id]) limit_gains(ch, ch->draft->values.items[id]);
    ch->gains[0] = 1;
    for (int i = 0; i < ch->count; i++)
        ch->gains[i] = isfinite(ch->gains[i]) ? powf(CLAMP(ch->gains[i], 1, most), 0.5) : 1;
}

static float gain_at(const Channels *ch, const Value *value, int index) {
    return ch->gains[set_of(ch->sets, channel_at(ch, value, index))];
}

static bool has_gain(const Channels *ch, const Value *value) {
    for (int c = 0; ch->first[value->id] && c < channel_count(value); c++)
        if (gain_at(ch, value, c) != 1) return true;
    return false;
}

static float *writable(Pool *pool, Value *constant) {
    float *copy = pool_copy(pool, constant->data, value_bytes(constant));
    constant->data = copy;
    return copy;
}

static void apply_gains(const Channels *ch, Pool *scratch, const Node *node) {
    const Value *x = node_input(node, 0), *result = node_result(node);
    if (!has_gain(ch, x) && !has_gain(ch, result)) return;
    int filters = channel_count(result), length = value_elements(node_input(node, 1)) / filters;
    int depth = is_filter(node) ? shape_last(&node_input(node, 1)->shape) : 1;
    float *losses = NEW_ARRAY(scratch, float, channel_count(x));
    for (int c = 0; c < channel_count(x); c++) losses[c] = 1 / gain_at(ch, x, c);
    float *weights = writable(ch->draft->pool, node_input(node, 1));
    float *bias = writable(ch->draft->pool, node_input(node, 2));
    for (int filter = 0; filter < filters; filter++) {
        float gain = gain_at(ch, result, filter);
        const float *loss = losses + filter / (filters / node->attributes.groups) * depth;
        bias[filter] *= gain;
        for (int tap = 0; tap < length / depth; tap++)
            for (int c = 0; c < depth; c++) *weights++ *= gain * loss[c];
    }
}

void equalise(Draft *draft) {
    Pool *pool = pool_new(draft->pool->cx);
    Channels ch = find_channels(draft, pool);
    bool any_free = false;
    for (int i = 1; i < ch.count; i++) any_free |= set_of(ch.sets, i) != 0;
    if (any_free) {
        survey_channels(draft);
        choose_gains(&ch, pool);
        FOR_EACH_DRAFT_NODE (node, draft) {
            if (has_free_weights(draft, node)) apply_gains(&ch, pool, node);
            Value *result = node_result(node);
            if (result->name && has_gain(&ch, result))
                result->name = pool_format(draft->pool, "%s" EQUALISED_SUFFIX, result->name);
        }
    }
    pool_free(pool);
}

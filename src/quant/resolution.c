// Finds numbers that their tensor's one scale would drown, and gives them more bits. A
// signal-to-noise ratio misses these, since the large numbers beside them count as signal.
#include "quant/curves.h"
#include "quant/draft.h"

// Outputs with few channels hold quantities, each of which matters. More channels are features.
// In between, a few quiet ones are taken for idle features, such as the corners of a picture.
enum { FEW_QUANTITIES = 16, MOST_QUANTITIES = 64, QUIET_ONE_IN = 4 };
enum { FEWEST_ROWS = 16, QUIETER = 32, FILLER_GAP = 256 };
enum { ORDINARY_BIASES = 8 }; // the most that an untrained classifier's scores lie apart

static bool joins_parts(const Node *node) {
    return node->op == OP_CONCAT || node->op == OP_RESHAPE || node->op == OP_PERMUTE;
}

void find_output_parts(Draft *draft) {
    for (int method = 0; method < draft->program->methods.count; method++) {
        const Ports *outputs = &draft->program->methods.items[method]->outputs;
        for (int i = 0; i < user_port_count(outputs); i++) {
            const Value *value = outputs->items[i].value;
            if (is_activation(value)) facts_of(draft, value)->part_of = value;
        }
    }
    for (int at = draft->nodes.count - 1; at >= 0; at--) {
        const Node *node = draft->nodes.items[at];
        const Value *output = node_facts(draft, node)->part_of;
        for (int i = 0; output && joins_parts(node) && i < node->inputs.count; i++)
            facts_of(draft, node_input(node, i))->part_of = output;
    }
}

// The narrowest type in which numbers that vary by `span` have the ratio that the user asks for.
static Type type_to_resolve(const Draft *draft, float span, const Value *holder) {
    const Type types[] = {I8, I16};
    for (int wide = 0; wide < 2; wide++) {
        Range range = facts_of(draft, holder)->ranges[wide];
        double step = encoding_of_range(range, types[wide]).quant.scale;
        double ratio = (span / 6) / (step / sqrt(12)); // of the standard deviations
        // Once it is widened, it should leave room for the noise of the layers before.
        if (20 * log10(ratio) >= draft->options->min_sqnr + 6 * wide) return types[wide];
    }
    return F32;
}

// Or the like, which is near zero because the answer is no, and not because of its units.
static bool is_probability(const Draft *draft, const Value *part) {
    Range seen = facts_of(draft, part)->statistics.extremes;
    const Node *node = part->producer;
    return node && (node->op == OP_SOFTMAX || curve_of(node)) && seen.low >= -1 && seen.high <= 1;
}

static bool may_have_units(const Value *part, const Statistics *s) {
    const Node *node = part->producer;
    if (!node || shape_last(&part->shape) > MOST_QUANTITIES) return false;
    bool scales = is_filter(node) || op_info[node->op].axes == AXES_POINTWISE;
    bool log_probabilities = node->op == OP_SUB && s->extremes.high <= 0;
    return scales && !log_probabilities && !isfinite(node->attributes.min) &&
           !isfinite(node->attributes.max);
}

// By how much the part varies, or its quietest quantity does. 0 if that is not known.
static float least_span(const Draft *draft, const Value *part) {
    const Statistics *s = &facts_of(draft, part)->statistics;
    if (!s->lows || s->rows < FEWEST_ROWS || s->masked) return 0;
    int channels = shape_last(&part->shape), quiet = 0;
    Range all = {INFINITY, -INFINITY};
    float widest = 0, least = INFINITY;
    for (int c = 0; c < channels; c++) {
        all = range_hull(all, (Range){s->lows[c], s->highs[c]});
        widest = fmaxf(widest, s->highs[c] - s->lows[c]);
    }
    float whole = all.high - all.low;
    if (!may_have_units(part, s)) return whole;
    for (int c = 0; c < channels; c++) {
        float span = s->highs[c] - s->lows[c];
        bool pruned = span <= widest * 1e-7f;
        if (!pruned && span < widest / QUIETER) least = fminf(least, span), quiet++;
    }
    if (channels > FEW_QUANTITIES) return quiet * QUIET_ONE_IN >= channels ? least : whole;
    bool offsets_differ = whole > ORDINARY_BIASES && widest < whole / QUIETER;
    return fminf(least, offsets_differ ? widest : whole);
}

static void need(const Draft *draft, const Value *value, Type type) {
    Facts *facts = facts_of(draft, value);
    if (type == F32 || (type == I16 && facts->needed != F32)) facts->needed = type;
}

static void resolve_part(const Draft *draft, const Value *part) {
    const Value *output = facts_of(draft, part)->part_of;
    float span = least_span(draft, part);
    bool probability = is_probability(draft, part);
    if (!(span > 0) || (probability && value_elements(part) == value_elements(output))) return;
    if (part->producer && !probability) need(draft, part, type_to_resolve(draft, span, part));
    Type type = type_to_resolve(draft, span, output);
    if (type == F32 && probability && type_to_resolve(draft, 1, output) != F32) type = I16;
    for (int i = 0; i < part->users.count; i++) {
        const Node *user = part->users.items[i];
        if (joins_parts(user) && node_facts(draft, user)->part_of)
            need(draft, node_result(user), type);
    }
}

static void resolve_outputs(const Draft *draft) {
    for (int id = 0; id < draft->values.count; id++) {
        const Value *value = draft->values.items[id];
        if (draft->facts[id].part_of && !(value->producer && joins_parts(value->producer)))
            resolve_part(draft, value);
    }
    FOR_EACH_DRAFT_NODE (node, draft) {
        if (!node_facts(draft, node)->part_of || !joins_parts(node)) continue;
        for (int i = 0; i < node->inputs.count; i++)
            need(draft, node_result(node), facts_of(draft, node_input(node, i))->needed);
    }
}

// Whether a mask's filler, such as -1e9, lies far below some numbers that are not zero.
static bool has_filler(const Statistics *s) {
    double ordinary = s->extremes.high;
    for (int bin = UNREAD_BINS; s->extremes.low <= MASK_LEVEL && bin < BINS_PER_SIGN; bin++) {
        if (!s->histogram[BINS_PER_SIGN + bin]) continue;
        double size = bin_edge(bin + 1);
        if (-size <= MASK_LEVEL && ordinary > 0 && size > FILLER_GAP * ordinary) return true;
        ordinary = fmax(ordinary, size);
    }
    return false;
}

// The lowest code can stand for -infinity only where it is passed on or compared.
static bool needs_infinity(const Draft *draft, const Value *value) {
    bool needed = value->output_uses;
    for (int i = 0; i < value->users.count; i++) {
        const Node *user = value->users.items[i];
        bool orders = commutes_with_saturation(user) || op_info[user->op].quant == QUANT_COMPARED;
        needed |= !orders || node_facts(draft, user)->needed == F32;
    }
    return needed;
}

// Masks that do not end in a softmax, which would give them a floor.
static void resolve_masks(const Draft *draft) {
    for (int at = draft->nodes.count - 1; at >= 0; at--) {
        const Value *value = node_result(draft->nodes.items[at]);
        const Facts *facts = facts_of(draft, value);
        const Statistics *s = &facts->statistics;
        if (!s->histogram || isfinite(facts->floor)) continue;
        if (!has_filler(s) && !(s->masked && needs_infinity(draft, value))) continue;
        need(draft, value, F32);
        for (int i = 0; i < value->users.count; i++)
            need(draft, node_result(value->users.items[i]), F32);
    }
}

static void note_layers(const Draft *draft, Type type, bool pinned, const char *outcome) {
    LayerNames names = {{draft->pool}};
    FOR_EACH_DRAFT_NODE (node, draft) {
        const Facts *facts = node_facts(draft, node);
        bool lacks = facts->precision != F32 && facts->precision != type;
        if (facts->needed == type && facts->pinned == pinned && lacks)
            name_layer(&names, node_label(node));
    }
    if (names.count)
        note(draft->pool->cx,
             "one scale cannot hold both the small and the large numbers of %s, so %s %s",
             written_text(&names.text), outcome, type == F32 ? "float32" : "int16");
}

void keep_drowned_numbers(Draft *draft) {
    for (int id = 0; id < draft->values.count; id++) draft->facts[id].needed = I8;
    if (draft->has_given || draft->options->min_sqnr < 0) return;
    resolve_masks(draft);
    resolve_outputs(draft);
    for (int wide = 0; wide < 2; wide++) {
        note_layers(draft, wide ? F32 : I16, false, "those layers take");
        note_layers(draft, wide ? F32 : I16, true, "the small are lost unless --precision gives");
    }
    FOR_EACH_DRAFT_NODE (node, draft) {
        Facts *facts = node_facts(draft, node);
        if (facts->needed == F32 && !facts->pinned) facts->precision = F32;
    }
}

// Finds the values that share an encoding, so that operators which only move or select codes need
// no conversion.
#include <string.h>

#include "base/map.h"
#include "base/sets.h"
#include "quant/draft.h"

typedef struct {
    Draft *draft;
    int *sets;
    Group *groups;  // by the id that stands for a set
    bool *observed; // likewise: some user of the set needs its whole range
} Grouping;

static void cover(Group *group, Range range) {
    for (int wide = 0; wide < 2; wide++)
        group->ranges[wide] = range_hull(group->ranges[wide], range);
}

static Group *group_of(const Grouping *g, const Value *value) {
    return &g->groups[set_of(g->sets, value->id)];
}

static void start_group(const Grouping *g, const Value *value) {
    const Facts *facts = facts_of(g->draft, value);
    Group *group = &g->groups[value->id];
    *group = (Group){facts->given, facts->given.type != F32 || facts->statistics.seen};
    bool absorbed =
        is_absorbed(value) && node_facts(g->draft, value_only_user(value))->precision != F32;
    g->observed[value->id] = !absorbed || facts->given.type != F32;
    if (facts->given.type != F32)
        cover(group, range_of_encoding(facts->given));
    else if (g->observed[value->id])
        for (int wide = 0; wide < 2; wide++) group->ranges[wide] = facts->ranges[wide];
}

static void merge(const Grouping *g, const Value *a, const Value *b) {
    int kept = set_of(g->sets, a->id), other = set_of(g->sets, b->id);
    Group *group = &g->groups[kept], *from = &g->groups[other];
    if (group->given.type == F32) group->given = from->given;
    group->known |= from->known;
    for (int wide = 0; wide < 2; wide++)
        group->ranges[wide] = range_hull(group->ranges[wide], from->ranges[wide]);
    g->observed[kept] |= g->observed[other];
    g->sets[other] = kept;
}

static bool may_share(const Grouping *g, const Value *a, const Value *b) {
    if (!is_activation(a) || !is_activation(b)) return false;
    Encoding first = group_of(g, a)->given, second = group_of(g, b)->given;
    return first.type == F32 || second.type == F32 || encoding_equal(first, second);
}

static bool is_made_in_float(const Draft *draft, const Value *value) {
    const Node *node = value->producer;
    return node && !is_dequantiser(node) && node_facts(draft, node)->precision == F32;
}

// An input that others read too takes on the result's wider range only if that costs it little.
static bool is_worth_sharing(const Grouping *g, const Value *input, const Value *result) {
    const float tolerance = 1.5;
    const Group *group = group_of(g, input);
    if (!g->observed[set_of(g->sets, input->id)]) return true;
    if (group->given.type != F32) return false;
    Range own = group->ranges[0], joint = range_hull(own, facts_of(g->draft, result)->ranges[0]);
    return group_of(g, result)->given.type == F32 &&
           joint.high - joint.low <= tolerance * (own.high - own.low);
}

static bool has_one_source(const Grouping *g, const Node *node) {
    const Group *first = NULL;
    for (int i = node->op == OP_WHERE; i < (node->op == OP_GATHER ? 1 : node->inputs.count); i++) {
        const Value *input = node_input(node, i);
        if (input->data) return false;
        const Group *group = group_of(g, input);
        if (first && first != group &&
            (group->given.type == F32 || !encoding_equal(first->given, group->given)))
            return false;
        first = group;
    }
    return true;
}

static bool keeps_scale(const Grouping *g, const Node *node) {
    // An NPU divides by a window's true size only between equal scales.
    if (node->op == OP_AVERAGE_POOL && group_of(g, node_result(node))->given.type == F32)
        return has_padding(node);
    return op_info[node->op].quant == QUANT_SAME;
}

static void share_through(const Grouping *g, const Node *node) {
    const Value *result = node_result(node);
    bool inherits = has_one_source(g, node);
    for (int i = 0; i < node->inputs.count; i++) {
        const Value *input = node_input(node, i);
        // Calibration need not have met every row of an embedding.
        if (input->data && input->type == F32 && node->op == OP_GATHER) {
            cover(group_of(g, result), constant_range(g->draft, input));
            group_of(g, result)->known = true;
        }
        if (!may_share(g, input, result) || is_made_in_float(g->draft, input)) {
            if (is_activation(input))
                cover(group_of(g, input), facts_of(g->draft, input)->ranges[0]);
            continue;
        }
        // A scale that the source gives the result may not fit what others read of the input.
        bool imposed =
            group_of(g, result)->given.type != F32 && group_of(g, input)->given.type == F32;
        if ((inherits && !imposed) || is_worth_sharing(g, input, result)) merge(g, input, result);
    }
}

static void share_recurrent_state(const Grouping *g, const Node *node) {
    Value *const *results = node->outputs.items;
    for (int i = 1; i < node->outputs.count; i++) {
        const Value *before = node_input(node, 2 + i), *after = results[i];
        Range last = facts_of(g->draft, after)->ranges[1];
        // Calibration sees only the last step's cell, and 16 bits have room to spare.
        float cell = MAX(8, 4 * MAX(last.high, -last.low));
        cover(group_of(g, after),
              i == 2 ? (Range){-cell, cell} : facts_of(g->draft, results[0])->ranges[0]);
        cover(group_of(g, after), before->data ? constant_range(g->draft, before)
                                               : facts_of(g->draft, before)->ranges[0]);
        if (may_share(g, before, after)) merge(g, after, before);
    }
    merge(g, results[0], results[1]);
}

// State has one encoding in every method, before and after each call.
static void share_state(const Grouping *g, const Graph *graph, Map *firsts) {
    for (int i = user_port_count(&graph->inputs); i < graph->inputs.count; i++) {
        const Port *port = &graph->inputs.items[i];
        if (port->value->type != F32) continue;
        const Value *first = map_get(firsts, port->name);
        if (first)
            merge(g, first, port->value);
        else
            map_put(firsts, port->name, port->value);
        cover(group_of(g, port->value), constant_range(g->draft, port->initial));
    }
    for (int i = user_port_count(&graph->outputs); i < graph->outputs.count; i++) {
        const Port *port = &graph->outputs.items[i];
        const Value *first = map_get(firsts, port->name);
        if (first && port->value->data)
            cover(group_of(g, first), constant_range(g->draft, port->value));
        if (first && may_share(g, first, port->value)) merge(g, first, port->value);
    }
}

static bool costs_at_most_a_bit(const Grouping *g, const Value *a, const Value *b) {
    if (!is_activation(a) || !is_activation(b)) return false;
    const Group *first = group_of(g, a), *second = group_of(g, b);
    Range x = first->ranges[0], y = second->ranges[0], joint = range_hull(x, y);
    return first->given.type == F32 && second->given.type == F32 &&
           joint.high - joint.low <= 2 * MIN(x.high - x.low, y.high - y.low);
}

static bool are_twins(const Grouping *g, const Node *a, const Node *b) {
    const Value *bias = node_input(a, 2), *other = node_input(b, 2);
    return node_facts(g->draft, a)->precision == node_facts(g->draft, b)->precision &&
           value_bytes(bias) == value_bytes(other) &&
           !memcmp(bias->data, other->data, value_bytes(bias)) &&
           costs_at_most_a_bit(g, node_input(a, 0), node_input(b, 0)) &&
           costs_at_most_a_bit(g, node_result(a), node_result(b));
}

static bool has_shared_weights(const Draft *draft, const Node *node) {
    return is_filter(node) && facts_of(draft, node_input(node, 1))->shared &&
           node_facts(draft, node)->adjusted;
}

static Bytes weights_of(const Node *node) {
    return (Bytes){node_input(node, 1)->data, value_bytes(node_input(node, 1))};
}

// Kernels pack weights together with biases and scales. For flash to hold a layer once, those must
// be the same in every method that has it.
static void share_layers(const Grouping *g, const Graph *graph, Map *earlier) {
    FOR_EACH_NODE (node, graph) {
        if (!has_shared_weights(g->draft, node)) continue;
        const Node *twin = map_get_bytes(earlier, weights_of(node));
        if (!twin || !are_twins(g, twin, node)) continue;
        merge(g, node_input(twin, 0), node_input(node, 0));
        merge(g, node_result(twin), node_result(node));
        node_facts(g->draft, node)->adjusted = node_facts(g->draft, twin)->adjusted;
    }
    FOR_EACH_NODE (node, graph)
        if (has_shared_weights(g->draft, node) && !map_get_bytes(earlier, weights_of(node)))
            map_put_bytes(earlier, weights_of(node), node);
}

void group_values(Draft *draft) {
    Pool *pool = draft->pool;
    int count = draft->values.count;
    Grouping g = {draft, sets_new(pool, count), NEW_ARRAY(pool, Group, count),
                  NEW_ARRAY(pool, bool, count)};
    for (int id = 0; id < count; id++)
        if (is_activation(draft->values.items[id])) start_group(&g, draft->values.items[id]);
    FOR_EACH_DRAFT_NODE (node, draft) {
        if (node_result(node)->type != F32 || node_facts(draft, node)->precision == F32) continue;
        if (keeps_scale(&g, node)) share_through(&g, node);
        if (is_recurrent(node)) share_recurrent_state(&g, node);
        // A norm's arithmetic holds an epsilon up to the square of its input's range.
        if ((node->op == OP_LAYER_NORM || node->op == OP_RMS_NORM) &&
            is_activation(node_input(node, 0)))
            cover(group_of(&g, node_input(node, 0)),
                  (Range){0, 2 * sqrtf(fmaxf(node->attributes.alpha, 0))});
    }
    Map firsts = {pool}, layers = {pool};
    for (int i = 0; i < draft->program->methods.count; i++) {
        share_state(&g, draft->program->methods.items[i], &firsts);
        share_layers(&g, draft->program->methods.items[i], &layers);
    }
    for (int id = 0; id < count; id++)
        if (is_activation(draft->values.items[id]))
            draft->facts[id].group = group_of(&g, draft->values.items[id]);
}

// Removes the channels that no output depends on, with the filters that make them and the weights
// that read them.
#include <string.h>

#include "base/sets.h"
#include "passes/channels.h"
#include "passes/passes.h"

enum { CHANNEL_MULTIPLE = 4 }; // kernels work on whole words of codes

// Values that must keep the same channels form a family, which is a union-find tree.
typedef struct Member {
    Value *value;
    bool *read; // for each channel
    struct Member *parent;
    // Of a family:
    bool pinned;
    int period; // the fewest channels of a member. Others repeat these.
    bool *kept;
    int kept_count;
} Member;

typedef struct {
    Graph *graph;
    Pool *scratch;
    Member *members; // by value id; constants have none
    int member_count;
} Pruner;

static int channels_of(const Value *value) {
    return shape_last(&value->shape);
}

static Member *member_of(const Pruner *p, Value *value) {
    Member *member = &p->members[value->id];
    if (!member->value)
        *member = (Member){value, NEW_ARRAY(p->scratch, bool, channels_of(value)),
                           .pinned = value->data != NULL, .period = channels_of(value)};
    return member;
}

static Member *family_of(Member *member) {
    CLIMB_TO_ROOT(member);
    return member;
}

static void join(Member *a, Member *b) {
    a = family_of(a), b = family_of(b);
    if (a == b) return;
    b->parent = a;
    a->pinned |= b->pinned || MAX(a->period, b->period) % MIN(a->period, b->period);
    a->period = MIN(a->period, b->period);
}

static void pin(const Pruner *p, Value *value) {
    family_of(member_of(p, value))->pinned = true;
}

static void read_whole(const Pruner *p, Value *value) {
    pin(p, value);
    memset(member_of(p, value)->read, true, channels_of(value));
}

static bool is_depthwise(const Node *layer) {
    Filters filters = filters_of(layer);
    return layer->attributes.groups > 1 && filters.group_inputs == 1 && filters.group_filters == 1;
}

static void trace_layer(const Pruner *p, const Node *layer) {
    Member *x = member_of(p, node_input(layer, 0)), *y = member_of(p, node_result(layer));
    Filters filters = filters_of(layer);
    const int8_t *weights = node_input(layer, 1)->data;
    for (int f = 0; f < filters.count; f++) {
        bool *read = x->read + first_input(&filters, f);
        for (int tap = 0; y->read[f] && tap < filters.depth; tap += filters.group_inputs)
            for (int c = 0; c < filters.group_inputs; c++)
                read[c] |= weights[f * filters.depth + tap + c] != 0;
    }
    if (layer->attributes.groups > 1) join(y, x);
    if (layer->attributes.groups > 1 && !is_depthwise(layer)) pin(p, y->value);
}

static void trace_channels(const Pruner *p, const Node *node) {
    Member *y = member_of(p, node_result(node));
    int count = channels_of(y->value);
    for (int i = 0; i < node->inputs.count; i++) {
        if (node_input(node, i)->data && node->op != OP_RESHAPE) continue;
        Member *x = member_of(p, node_input(node, i));
        int own = channels_of(x->value);
        for (int c = 0; c < MAX(own, count); c++) x->read[c % own] |= y->read[c % count];
        if (own == count || node->op == OP_RESHAPE) join(y, x);
    }
}

static void trace_reads(const Pruner *p) {
    const Graph *graph = p->graph;
    for (int i = 0; i < graph->inputs.count; i++) pin(p, graph->inputs.items[i].value);
    for (int i = 0; i < graph->outputs.count; i++) read_whole(p, graph->outputs.items[i].value);
    for (const Node *node = graph->last; node; node = node->previous) {
        if (has_int8_filters(node)) {
            trace_layer(p, node);
        } else if (keeps_channels(node)) {
            trace_channels(p, node);
        } else {
            for (int i = 0; i < node->inputs.count; i++) read_whole(p, node_input(node, i));
            for (int i = 0; i < node->outputs.count; i++) pin(p, node->outputs.items[i]);
        }
    }
}

// Channels that fill up a multiple may hold anything: every weight that reads them is zero.
static void round_up_kept(Member *family) {
    for (int c = 0; c < family->period; c++) family->kept_count += family->kept[c];
    for (int c = 0; c < family->period; c++) {
        if (family->kept[c] || (family->kept_count && family->kept_count % CHANNEL_MULTIPLE == 0))
            continue;
        family->kept[c] = true;
        family->kept_count++;
    }
}

static void choose_kept(const Pruner *p) {
    Member *end = p->members + p->member_count;
    for (Member *member = p->members; member < end; member++) {
        Member *family = family_of(member);
        if (!member->value || family->pinned) continue;
        if (!family->kept) family->kept = NEW_ARRAY(p->scratch, bool, family->period);
        for (int c = 0; c < channels_of(member->value); c++)
            family->kept[c % family->period] |= member->read[c];
    }
    for (Member *member = p->members; member < end; member++)
        if (member->kept) round_up_kept(member);
}

// Null if the value keeps all its channels.
static const Member *pruned_family(const Pruner *p, const Value *value) {
    const Member *family = value->data ? NULL : family_of(&p->members[value->id]);
    return family && family->kept && family->kept_count < family->period ? family : NULL;
}

static void *kept_items(Pool *pool, const Member *family, const char *items, int count,
                        size_t bytes) {
    char *kept = pool_alloc(pool, count / family->period * family->kept_count, bytes), *to = kept;
    for (int i = 0; i < count; i++)
        if (family->kept[i % family->period])
            to = (char *)memcpy(to, items + i * bytes, bytes) + bytes;
    return kept;
}

static void prune_axis(Shape *shape, int axis, const Member *family) {
    shape->dims[axis] = shape->dims[axis] / family->period * family->kept_count;
}

static void prune_constant(Graph *graph, Node *node, int index, int axis, const Member *family) {
    const Value *old = node_input(node, index);
    Shape shape = old->shape;
    Quant quant = old->quant;
    int count = shape_product(&shape, 0, axis + 1);
    const void *data = kept_items(graph->pool, family, old->data, count, value_bytes(old) / count);
    if (quant.scales && quant.axis == axis)
        quant.scales = kept_items(graph->pool, family, (const char *)quant.scales, shape.dims[axis],
                                  sizeof(float));
    prune_axis(&shape, axis, family);
    node_set_input(graph, node, index, build_constant(graph, old->type, shape, quant, data));
}

static void prune_node(const Pruner *p, Node *node) {
    Value *y = node_result(node);
    const Member *in = pruned_family(p, node_input(node, 0)), *out = pruned_family(p, y);
    bool depthwise = is_layer(node) && is_depthwise(node);
    if (is_layer(node) && in && !depthwise)
        prune_constant(p->graph, node, 1, node_input(node, 1)->shape.rank - 1, in);
    if (!out) return;
    for (int i = 0; i < node->inputs.count; i++) {
        const Value *x = node_input(node, i);
        if (is_layer(node) && i)
            prune_constant(p->graph, node, i, 0, out);
        else if (x->data && !is_layer(node) && op_input_is_data(node->op, i) && channels_of(x) > 1)
            prune_constant(p->graph, node, i, x->shape.rank - 1, out);
    }
    Rescales *given = &node->attributes.rescales;
    if (is_layer(node) && given->count > 1)
        *given = (Rescales){kept_items(p->graph->pool, out, (const char *)given->items,
                                       given->count, sizeof(Rescale)),
                            given->count / out->period * out->kept_count};
    prune_axis(&y->shape, y->shape.rank - 1, out);
    if (depthwise) node->attributes.groups = channels_of(y);
    if (op_has_attribute(node->op, "shape")) node->attributes.shape = y->shape;
}

void prune_channels(const PassCall *call, Graph *graph) {
    Pruner p = {graph, call->scratch, NEW_ARRAY(call->scratch, Member, graph->value_ids),
                graph->value_ids};
    trace_reads(&p);
    choose_kept(&p);
    // A channel that nothing reads is gone, or may have lost its inputs.
    for (const Member *member = p.members; member < p.members + p.member_count; member++)
        if (member->value && memchr(member->read, false, channels_of(member->value)))
            member->value->name = NULL;
    FOR_EACH_NODE (node, graph) prune_node(&p, node);
}

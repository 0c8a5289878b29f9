#include "passes/layout/regions.h"

#include <string.h>

#include "base/sets.h"
#include "passes/rewrite.h"

static bool is_copy(const LayoutPolicy *policy, const Node *node) {
    if (node->op != OP_PERMUTE) return false;
    if (!policy->copy_operators) return !node->attributes.name;
    for (const char *const *name = policy->copy_operators; *name; name++)
        if (!strcmp(*name, node_op_name(node))) return true;
    return false;
}

bool is_link(const LayoutPolicy *policy, const Node *node) {
    return (node->op == OP_RESHAPE || is_copy(policy, node)) &&
           (node_input(node, 0)->data || !node_input(node, 0)->quant.scales);
}

Reorder link_reorder(const Node *node) {
    if (node->op == OP_RESHAPE) return (Reorder){0};
    return reorder_of(&node_input(node, 0)->shape, node->attributes.perm);
}

bool movable_frame(const LayoutPolicy *policy, Node *node, bool exact, Frame *frame) {
    return frame_of(node, exact, frame) &&
           (!policy->can_propagate || policy->can_propagate(policy->user, node));
}

static Region *root_of(Region *region) {
    if (!region) return NULL;
    CLIMB_TO_ROOT(region);
    return region;
}

static void add_copy(Region *region, const Node *copy) {
    if (!region->copy)
        region->copy = copy;
    else if (copy)
        region->mixed |= strcmp(node_op_name(region->copy), node_op_name(copy)) != 0;
}

static Region *joined(Region *kept, Region *other) {
    if (!kept || !other || kept == other) return kept ? kept : other;
    other->parent = kept;
    kept->has_links |= other->has_links;
    kept->mixed |= other->mixed;
    add_copy(kept, other->copy);
    return kept;
}

static void connect(Pool *pool, Region **of_value, const LayoutPolicy *policy, Node *node,
                    bool exact) {
    Region *region = NULL;
    Frame frame;
    bool link = is_link(policy, node);
    if (link || movable_frame(policy, node, exact, &frame))
        for (int i = 0; i < node->inputs.count; i++)
            region = joined(region, root_of(of_value[node_input(node, i)->id]));
    if (link && region) {
        region->has_links = true;
        if (node->op == OP_PERMUTE) add_copy(region, node);
    }
    for (int i = 0; i < node->outputs.count; i++)
        if (!is_constant(node->outputs.items[i]))
            of_value[node->outputs.items[i]->id] = region ? region : NEW(pool, Region);
}

static void enlist(Pool *pool, Regions *regions, Node *node, const Value *value) {
    Region *region = regions->of_value[value->id] = root_of(regions->of_value[value->id]);
    if (!region) return;
    int count = region->nodes.count;
    if (!count) VEC_PUSH(pool, &regions->all, region);
    if (!count || region->nodes.items[count - 1] != node) VEC_PUSH(pool, &region->nodes, node);
}

Regions regions_of(Pool *pool, const Graph *graph, const LayoutPolicy *policy, bool exact) {
    Regions regions = {.of_value = NEW_ARRAY(pool, Region *, graph->value_ids)};
    for (int i = 0; i < graph->inputs.count; i++)
        regions.of_value[graph->inputs.items[i].value->id] = NEW(pool, Region);
    FOR_EACH_NODE (node, graph) connect(pool, regions.of_value, policy, node, exact);
    FOR_EACH_NODE (node, graph) {
        for (int i = 0; i < node->inputs.count; i++)
            enlist(pool, &regions, node, node_input(node, i));
        for (int i = 0; i < node->outputs.count; i++)
            enlist(pool, &regions, node, node->outputs.items[i]);
    }
    for (int i = 0; i < graph->outputs.count; i++) {
        Region *region = regions.of_value[graph->outputs.items[i].value->id];
        if (region) VEC_PUSH(pool, &region->outputs, i);
    }
    return regions;
}

// Lists `node` with the new nodes on each side of it, unless the list ends with it already.
static void add_run(Pool *pool, Region *list, Node *node, int first_new) {
    const Node *listed = list->nodes.count ? list->nodes.items[list->nodes.count - 1] : NULL;
    if (node == listed) return;
    Node *at = node;
    while (at->previous && at->previous != listed && at->previous->id >= first_new)
        at = at->previous;
    for (; at && (at == node || at->id >= first_new); at = at->next)
        VEC_PUSH(pool, &list->nodes, at);
}

void region_update(Pool *pool, Graph *graph, Region *region, int first_new) {
    Region list = {0};
    for (int i = 0; i < region->nodes.count; i++)
        add_run(pool, &list, region->nodes.items[i], first_new);
    if (graph->last->id >= first_new) add_run(pool, &list, graph->last, first_new);
    for (int i = list.nodes.count - 1; i >= 0; i--) {
        Node *node = list.nodes.items[i];
        if (node->outputs.count == 1 && !value_use_count(node_result(node)))
            node_remove(graph, node);
    }
    region->nodes.count = 0;
    for (int i = 0; i < list.nodes.count; i++)
        if (!list.nodes.items[i]->removed) VEC_PUSH(pool, &region->nodes, list.nodes.items[i]);
}

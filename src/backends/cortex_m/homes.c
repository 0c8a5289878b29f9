// Where each value lives. The parts of a concat or a pad are written straight into its result, and
// so is a matrix product that is permuted.
#include "backends/cortex_m/lowering.h"
#include "ir/query.h"

static bool shares_its_input(const Node *node) {
    return node->op == OP_SLICE || node->op == OP_BROADCAST;
}

static bool is_homeless_result(const Lowering *l, const Value *value) {
    return value->producer && !shares_its_input(value->producer) &&
           value->producer->outputs.count == 1 && !l->homes[value->id].whole;
}

static bool reads_strides(const Node *node) {
    return op_info[node->op].axes == AXES_POINTWISE || node->op == OP_CONV ||
           node->op == OP_LINEAR || node->op == OP_MAX_POOL || node->op == OP_AVERAGE_POOL ||
           node->op == OP_CONCAT;
}

static bool differ_only_along(const Shape *a, const Shape *b, int free_axis) {
    for (int axis = 0; axis < a->rank; axis++)
        if (axis != free_axis && a->dims[axis] != b->dims[axis]) return false;
    return a->rank == b->rank;
}

// The whole result lives for as long as any part does. That costs little if the part's other
// readers come before the concat, and the layers between can stream with it. Across a change of
// resolution, as for a U-Net's skip, a copy takes less memory.
static bool is_read_on_the_way(const Value *part, const Node *concat) {
    enum { FARTHEST = 64 };
    int readers = 0, distance = 0;
    for (const Node *node = concat; node != part->producer; node = node->previous) {
        if (++distance > FARTHEST ||
            !differ_only_along(&node_result(node)->shape, &part->shape, concat->attributes.axis))
            return false;
        for (int i = 0; i < node->inputs.count; i++)
            readers += node_input(node, i) == part && reads_strides(node);
    }
    return readers == value_use_count(part);
}

static bool can_move_in(const Lowering *l, const Value *part, const Node *reader) {
    return is_homeless_result(l, part) &&
           (value_use_count(part) == 1 ||
            (l->shares_parts && reader->op == OP_CONCAT && part->producer->op != OP_RESHAPE &&
             is_read_on_the_way(part, reader)));
}

static void house_parts(Lowering *l, const Node *node) {
    Home home = {node_result(node)};
    for (int axis = 0; node->op == OP_PAD && axis < home.whole->shape.rank; axis++)
        home.begin[axis] = node->attributes.before[axis];
    for (int i = 0; i < node->inputs.count; i++) {
        const Value *part = node_input(node, i);
        if (can_move_in(l, part, node)) {
            l->homes[part->id] = home;
            l->has_shared_a_part |= value_use_count(part) > 1;
        }
        home.begin[node->attributes.axis] += part->shape.dims[node->attributes.axis];
    }
}

static bool is_a_product(const Value *value) {
    while (made_by(value, OP_RESHAPE)) value = node_input(value->producer, 0);
    return made_by(value, OP_MATMUL) != NULL;
}

void find_homes(Lowering *l) {
    const Graph *graph = l->method->graph;
    l->homes = NEW_ARRAY(l->pool, Home, graph->value_ids);
    for (const Node *node = graph->last; node; node = node->previous) {
        const Value *x = node_input(node, 0), *result = node_result(node);
        if (node->op == OP_CONCAT ||
            (node->op == OP_PAD && node->attributes.pad_mode == PAD_CONSTANT))
            house_parts(l, node);
        else if (((node->op == OP_PERMUTE && is_a_product(x)) ||
                  (node->op == OP_RESHAPE && l->homes[result->id].whole)) &&
                 can_move_in(l, x, node))
            l->homes[x->id] = (Home){result, .link = node};
    }
}

static Slab recorded(const Lowering *l, const Value *value) {
    return (Slab){value->type, value->quant, value->shape, l->method->views[value->id]};
}

static bool a_matmul_can_write(const Value *value, Slab slab) {
    while (value->producer && value_use_count(value) == 1) {
        const Node *node = value->producer;
        if (node->op == OP_MATMUL) return matmul_can_write(node, &slab);
        value = node_input(node, 0);
        if (node->op != OP_RESHAPE || !slab_reshape(&slab, value->shape)) break;
    }
    return false;
}

// Turns the slab of the home's whole into that of the value, if the value can be written there.
static bool move_in(const Home *home, const Value *value, Slab *slab) {
    if (!home->link) {
        for (int axis = 0; axis < value->shape.rank; axis++)
            *slab = slab_part(*slab, axis, home->begin[axis], value->shape.dims[axis], 1);
        return true;
    }
    if (home->link->op == OP_RESHAPE) return slab_reshape(slab, value->shape);
    int inverse[MAX_RANK] = {0};
    for (int axis = 0; axis < value->shape.rank; axis++)
        inverse[home->link->attributes.perm[axis]] = axis;
    *slab = slab_permuted(*slab, inverse);
    return a_matmul_can_write(value, *slab);
}

// The value's home, if it has one, has its memory.
static void place(Lowering *l, const Value *value) {
    const Home *home = &l->homes[value->id];
    Slab slab = recorded(l, home->whole ? home->whole : value);
    if (value->data)
        slab = slab_constant(l, value->type, value->shape, value->data);
    else if (!home->whole || !move_in(home, value, &slab))
        slab = slab_new(l, &slab, value->shape);
    l->method->views[value->id] = slab.view;
}

static bool is_placed(const Lowering *l, const Value *value) {
    return l->method->views[value->id].place.buffer;
}

Slab slab_of(Lowering *l, const Value *value) {
    while (!is_placed(l, value)) {
        const Value *outermost = value;
        while (l->homes[outermost->id].whole && !is_placed(l, l->homes[outermost->id].whole))
            outermost = l->homes[outermost->id].whole;
        place(l, outermost);
    }
    return recorded(l, value);
}

Slab input_slab(Lowering *l, int index) {
    return slab_of(l, node_input(l->node, index));
}

Slab result_slab(Lowering *l) {
    return slab_of(l, node_result(l->node));
}

void result_is(Lowering *l, const Slab *slab) {
    const Value *result = node_result(l->node);
    if (!is_placed(l, result)) l->method->views[result->id] = slab->view;
    Slab home = result_slab(l);
    add_copy(l, &home, slab);
}

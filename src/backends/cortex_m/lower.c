#include "backends/cortex_m/lowering.h"
#include "base/map.h"
#include "base/writer.h"

static void (*const lowerings[OP_COUNT])(Lowering *) = {
    [OP_CONV] = lower_conv,
    [OP_CONV_TRANSPOSE] = lower_conv_transpose,
    [OP_LINEAR] = lower_linear,
    [OP_MATMUL] = lower_matmul,
    [OP_MAX_POOL] = lower_pool,
    [OP_AVERAGE_POOL] = lower_pool,
    [OP_RESIZE_NEAREST] = lower_resize_nearest,
    [OP_RESIZE_BILINEAR] = lower_resize_bilinear,
    [OP_MEAN] = lower_reduce,
    [OP_SUM] = lower_reduce,
    [OP_REDUCE_MAX] = lower_reduce,
    [OP_REDUCE_MIN] = lower_reduce,
    [OP_ARGMAX] = lower_reduce,
    [OP_TOP_K] = lower_top_k,
    [OP_SOFTMAX] = lower_normalise,
    [OP_LAYER_NORM] = lower_normalise,
    [OP_RMS_NORM] = lower_normalise,
    [OP_LSTM] = lower_recurrent,
    [OP_GRU] = lower_recurrent,
    [OP_RESHAPE] = lower_reshape,
    [OP_PERMUTE] = lower_permute,
    [OP_BROADCAST] = lower_broadcast,
    [OP_SLICE] = lower_slice,
    [OP_CONCAT] = lower_concat,
    [OP_PAD] = lower_pad,
    [OP_GATHER] = lower_gather,
    [OP_CUSTOM] = lower_custom,
    [OP_NPU] = lower_npu,
};

static void lower_node(Lowering *l, const Node *node) {
    Context *cx = l->pool->cx;
    subject_push(cx, node_label(node));
    l->node = node;
    if (op_info[node->op].axes == AXES_POINTWISE)
        lower_pointwise(l);
    else if (lowerings[node->op])
        lowerings[node->op](l);
    else
        fail(cx, "the CPU cannot run %s", node_op_name(node));
    subject_pop(cx);
}

// The block that the caller keeps between calls, and where each state lies in it.
typedef struct {
    Writer initial;
    Map offsets;
} StateBlock;

static void add_states(StateBlock *block, const Graph *graph) {
    for (int i = user_port_count(&graph->inputs); i < graph->inputs.count; i++) {
        const Port *port = &graph->inputs.items[i];
        if (map_get(&block->offsets, port->name)) continue;
        size_t *offset = NEW(block->offsets.pool, size_t);
        *offset = block->initial.size;
        map_put(&block->offsets, port->name, offset);
        write_bytes(&block->initial, port->initial->data, value_bytes(port->initial));
        write_align(&block->initial, 4);
    }
}

static Slab state_slab(const StateBlock *block, Buffer *buffer, const Port *port) {
    const size_t *offset = map_get(&block->offsets, port->name);
    return slab_at((Place){buffer, *offset}, port->value->type, port->value->quant,
                   port->value->shape);
}

static Slab copied(Lowering *l, const Slab *slab) {
    Slab copy = slab_new(l, slab, slab->shape);
    add_copy(l, &copy, slab);
    return copy;
}

static void settle_output(Lowering *l, const Value *value) {
    Slab slab = slab_of(l, value);
    const Buffer *buffer = slab.view.place.buffer;
    l->node = value->producer;
    bool has_its_buffer = buffer->bytes == value_bytes(value) || buffer->whole;
    if (buffer->kind != BUFFER_ARENA || !has_its_buffer || !slab_is_dense(&slab))
        l->method->views[value->id] = copied(l, &slab).view;
}

// New state that is a view of old state is set aside before any of it is overwritten.
static void store_states(Lowering *l, const StateBlock *block, Buffer *buffer) {
    const Ports *outputs = &l->method->graph->outputs;
    Slab *sources = NEW_ARRAY(l->pool, Slab, outputs->count);
    for (int i = user_port_count(outputs); i < outputs->count; i++) {
        Slab state = state_slab(block, buffer, &outputs->items[i]);
        l->node = outputs->items[i].value->producer;
        sources[i] = slab_of(l, outputs->items[i].value);
        if (sources[i].view.place.buffer == buffer && !slab_same_place(&sources[i], &state))
            sources[i] = copied(l, &sources[i]);
    }
    for (int i = user_port_count(outputs); i < outputs->count; i++) {
        Slab state = state_slab(block, buffer, &outputs->items[i]);
        l->node = outputs->items[i].value->producer;
        add_copy(l, &state, &sources[i]);
    }
}

static void lower_method(Lowering *l, const StateBlock *block) {
    const Graph *graph = l->method->graph;
    l->method->views = NEW_ARRAY(l->pool, View, graph->value_ids);
    find_homes(l);
    FOR_EACH_NODE (node, graph)
        if (node->op == OP_NPU) house_npu_operands(l, node);
    Buffer *state = block->initial.size ? buffer_new(l, BUFFER_STATE, block->initial.size) : NULL;
    for (int i = 0; i < graph->inputs.count; i++) {
        const Port *port = &graph->inputs.items[i];
        l->method->views[port->value->id] =
            (port->is_state ? state_slab(block, state, port) : slab_of(l, port->value)).view;
    }
    FOR_EACH_NODE (node, graph) lower_node(l, node);
    for (int i = 0; i < user_port_count(&graph->outputs); i++)
        settle_output(l, graph->outputs.items[i].value);
    store_states(l, block, state);
}

static double method_cycles(const LoweredMethod *method) {
    double cycles = 0;
    for (int i = 0; i < method->layers.count; i++) cycles += layer_cycles(method->layers.items[i]);
    return cycles;
}

// A shared part saves a copy, but its readers meet strides, which can cost them more than that.
static LoweredMethod fastest_lowering(Lowering l, const Graph *graph, const StateBlock *block) {
    LoweredMethod shared = {graph}, copied = {graph};
    l.method = &shared, l.shares_parts = true;
    lower_method(&l, block);
    if (!l.has_shared_a_part || l.options->favoured) return shared;
    l.method = &copied, l.shares_parts = false;
    lower_method(&l, block);
    return method_cycles(&shared) < method_cycles(&copied) ? shared : copied;
}

Lowered *lower_program(Pool *pool, const Program *program, const LowerOptions *options) {
    Lowered *lowered = NEW(pool, Lowered);
    *lowered = (Lowered){options->target, program};
    StateBlock block = {{pool}, {pool}};
    for (int i = 0; i < program->methods.count; i++) add_states(&block, program->methods.items[i]);
    lowered->initial_state = written_bytes(&block.initial);

    Lowering l = {pool, options, kernels_for(pool, options->target.isa)};
    Slab bytes = {.type = I8};
    Job move = job_new(&l, JOB_MOVE, &bytes, &bytes, 1);
    lowered->mover = layer_for(&l, &move)->variants.items[0];
    for (int i = 0; i < program->methods.count; i++)
        VEC_PUSH(pool, &lowered->methods, fastest_lowering(l, program->methods.items[i], &block));
    return lowered;
}

// Deep copies of graphs and programs.
#include "base/map.h"
#include "ir/program.h"

typedef struct {
    Graph *graph;
    Value **copies; // by the original's id
    Map *data;      // from an original's address and size, so that shared data stays shared
} Cloner;

static const void *clone_data(Pool *pool, Map *copies, const void *data, size_t bytes) {
    if (!data) return NULL;
    Bytes original = {data, bytes};
    Bytes key = {pool_copy(copies->pool, &original, sizeof original), sizeof original};
    void *copy = map_get_bytes(copies, key);
    if (!copy) map_put_bytes(copies, key, copy = pool_copy(pool, data, bytes));
    return copy;
}

static Value *clone_value(Cloner *cloner, const Value *value) {
    if (cloner->copies[value->id]) return cloner->copies[value->id];
    Pool *pool = cloner->graph->pool;
    Value *copy = cloner->copies[value->id] = value_like(cloner->graph, value);
    copy->name = pool_string(pool, value->name);
    copy->data = clone_data(pool, cloner->data, value->data, value_bytes(value));
    if (value->quant.scales)
        copy->quant.scales = clone_data(pool, cloner->data, value->quant.scales,
                                        sizeof(float) * value->shape.dims[value->quant.axis]);
    return copy;
}

static Graph *clone_graph(Pool *pool, const Graph *graph, Map *data);

static NpuRegion *clone_region(Cloner *cloner, const Node *node) {
    Pool *pool = cloner->graph->pool;
    NpuRegion *copy = pool_copy(pool, node->npu, sizeof *copy);
    if (copy->source) copy->source = clone_graph(pool, copy->source, cloner->data);
    copy->commands.data = clone_data(pool, cloner->data, copy->commands.data, copy->commands.size);
    copy->weights.data = clone_data(pool, cloner->data, copy->weights.data, copy->weights.size);
    copy->input_offsets = pool_copy(pool, copy->input_offsets, sizeof(int) * node->inputs.count);
    copy->output_offsets = pool_copy(pool, copy->output_offsets, sizeof(int) * node->outputs.count);
    return copy;
}

static void clone_node(Cloner *cloner, const Node *node) {
    Graph *graph = cloner->graph;
    Pool *pool = graph->pool;
    Node *copy = node_insert(graph, NULL, node->op, node->attributes);
    copy->attributes.name = pool_string(pool, node->attributes.name);
    Rescales *rescales = &copy->attributes.rescales;
    rescales->items =
        clone_data(pool, cloner->data, rescales->items, sizeof(Rescale) * rescales->count);
    copy->origin =
        (Origin){pool_string(pool, node->origin.name), pool_string(pool, node->origin.path),
                 pool_string(pool, node->origin.types)};
    copy->custom = node->custom;
    if (node->npu) copy->npu = clone_region(cloner, node);
    for (int i = 0; i < node->inputs.count; i++)
        node_add_input(graph, copy, clone_value(cloner, node_input(node, i)));
    for (int i = 0; i < node->outputs.count; i++)
        node_add_output(graph, copy, clone_value(cloner, node->outputs.items[i]));
}

static void clone_ports(Cloner *cloner, const Ports *ports,
                        Port *(*add)(Graph *, const char *, Value *)) {
    for (const Port *port = ports->items; port && port < ports->items + ports->count; port++) {
        Port *copy = add(cloner->graph, port->name, clone_value(cloner, port->value));
        copy->source_type = port->source_type;
        copy->channels_last = port->channels_last;
        copy->rounding = port->rounding;
        copy->camera = port->camera;
        copy->is_state = port->is_state;
        if (port->initial) copy->initial = clone_value(cloner, port->initial);
    }
}

static Graph *clone_graph(Pool *pool, const Graph *graph, Map *data) {
    Value **copies = NEW_ARRAY(data->pool, Value *, graph->value_ids);
    Cloner cloner = {graph_new(pool, graph->name), copies, data};
    clone_ports(&cloner, &graph->inputs, graph_add_input);
    FOR_EACH_NODE (node, graph) clone_node(&cloner, node);
    clone_ports(&cloner, &graph->outputs, graph_add_output);
    return cloner.graph;
}

Graph *graph_clone(Pool *pool, const Graph *graph) {
    Map data = {pool_new(pool->cx)};
    Graph *copy = clone_graph(pool, graph, &data);
    pool_free(data.pool);
    return copy;
}

Program *program_clone(const Program *program) {
    Program *copy = program_new(program->pool->cx);
    Pool *pool = copy->pool;
    copy->source_path = pool_string(pool, program->source_path);
    copy->source_hash = pool_string(pool, program->source_hash);
    copy->image_options = pool_string(pool, program->image_options);
    copy->quantised = program->quantised;
    Map data = {pool_new(pool->cx)};
    for (int i = 0; i < program->methods.count; i++)
        VEC_PUSH(pool, &copy->methods, clone_graph(pool, program->methods.items[i], &data));
    pool_free(data.pool);
    return copy;
}

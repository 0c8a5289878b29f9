#include "emit/metadata.h"

#include <string.h>

json_t *ports_json(const Ports *ports) {
    json_t *list = json_array();
    for (int i = 0; i < user_port_count(ports); i++) {
        const Port *port = &ports->items[i];
        const Value *value = port->value;
        json_array_append_new(
            list, json_pack("{so so ss sf si sI ss sb}", "name", json_name(port->name), "shape",
                            json_ints(value->shape.dims, value->shape.rank), "type",
                            type_info[value->type].long_name, "scale",
                            is_quantised(&value->quant) ? quant_scale(&value->quant, 0) : 1.0,
                            "zero_point", value->quant.zero_point, "bytes",
                            (json_int_t)value_bytes(value), "source_type",
                            type_info[port->source_type].long_name, "channels_last",
                            port->channels_last));
    }
    return list;
}

// A conversion is where two precisions meet, and has neither. The gates that feed a recurrent layer
// have 16 bits at every precision.
static const Value *telling_value(const Node *node) {
    if (node->op == OP_CONVERT || node->op == OP_NPU) return NULL;
    bool feeds_gates = node->op == OP_LINEAR && node_result(node)->type == I16;
    return feeds_gates || op_info[node->op].quant == QUANT_COMPARED ? node_input(node, 0)
                                                                    : node_result(node);
}

const char *node_precision(const Node *node) {
    const Value *value = telling_value(node);
    if (!value || (value->type != F32 && !is_quantised(&value->quant))) return NULL;
    return type_info[value->type == U8 ? I8 : value->type].long_name;
}

static bool uses_precision(const Program *program, const char *precision) {
    for (int i = 0; i < program->methods.count; i++) {
        FOR_EACH_NODE (node, program->methods.items[i]) {
            const char *own = op_info[node->op].quant == QUANT_SAME ? NULL : node_precision(node);
            if (own && !strcmp(own, precision)) return true;
        }
    }
    return false;
}

static json_t *precisions_json(const Program *program) {
    json_t *list = json_array();
    const Type types[] = {I8, I16, F32};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (uses_precision(program, type_info[types[i]].long_name))
            json_array_append_new(list, json_string(type_info[types[i]].long_name));
    if (!json_array_size(list)) json_array_append_new(list, json_string("int8"));
    return list;
}

static void set_int(json_t *object, const char *key, double number) {
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *layer_json(const Plan *plan, const PlannedLayer *planned) {
    const Node *node = planned_node(planned);
    json_t *layer = json_pack(
        "{so so ss}", "layer", json_name(node ? node_label(node) : "(buffers)"), "operator",
        json_name(node ? node_op_name(node) : "copy"), "kernel", planned->variant->kernel->name);
    if (planned->method >= 0)
        json_object_set_new(layer, "method",
                            json_name(plan->lowered->methods.items[planned->method].graph->name));
    if (node) {
        const Shape *shape = &node_result(node)->shape;
        json_object_set_new(layer, "sources", json_name(node->origin.name));
        json_object_set_new(layer, "result", json_name(node_result(node)->name));
        json_object_set_new(layer, "shape", json_ints(shape->dims, shape->rank));
        json_object_set_new(layer, "precision", json_name(node_precision(node)));
        set_int(layer, "macs", (double)planned->layer->macs);
    }
    set_int(layer, "calls", planned->calls);
    set_int(layer, "estimated_cycles", planned->cycles);
    set_int(layer, "ram_bytes", (double)planned->ram);
    set_int(layer, "flash_bytes", (double)planned->flash);
    set_int(layer, "weight_traffic_bytes", (double)planned->weight_traffic);
    return layer;
}

// `runs` tells by node id which copies got a layer, and is null for a region of the NPU.
static void add_copies(Pool *pool, json_t *list, const Graph *graph, const bool *runs,
                       const LayoutPolicy *policy) {
    FOR_EACH_NODE (node, graph)
        if (node->npu && node->npu->source) add_copies(pool, list, node->npu->source, NULL, policy);
    LayoutCopies copies = layout_copies(pool, graph, policy);
    for (int i = 0; i < copies.count; i++) {
        const LayoutCopy *copy = &copies.items[i];
        if (runs && !runs[copy->node->id]) continue;
        json_array_append_new(list, json_pack("{so so sI so}", "method", json_name(graph->name),
                                              "layer", json_name(node_label(copy->node)), "bytes",
                                              (json_int_t)copy->bytes, "blocked_by",
                                              json_name(copy->blocked_by)));
    }
}

static const bool *nodes_with_layers(Pool *pool, const LoweredMethod *method) {
    bool *runs = NEW_ARRAY(pool, bool, method->graph->node_ids);
    for (int i = 0; i < method->layers.count; i++)
        if (method->layers.items[i]->node) runs[method->layers.items[i]->node->id] = true;
    return runs;
}

static void add_operator_counts(json_t *root, const Plan *plan) {
    int npu_regions = 0, cpu_operators = 0;
    const Node *previous = NULL;
    for (int i = 0; i < plan->layers.count; i++) {
        const Node *node = planned_node(&plan->layers.items[i]);
        if (!node || node == previous) continue;
        previous = node;
        ++*(node->op == OP_NPU ? &npu_regions : &cpu_operators);
    }
    set_int(root, "npu_regions", npu_regions);
    set_int(root, "cpu_operators", cpu_operators);
}

static json_t *method_json(const Graph *graph, const PlannedMethod *planned) {
    json_t *method = json_pack("{so so so}", "name", json_name(graph->name), "inputs",
                               ports_json(&graph->inputs), "outputs", ports_json(&graph->outputs));
    set_int(method, "steps", planned->steps.count);
    set_int(method, "estimated_cycles", planned->cycles);
    set_int(method, "weight_traffic_bytes", (double)planned->weight_traffic);
    return method;
}

static void add_memory(json_t *root, const Plan *plan) {
    set_int(root, "arena_bytes", (double)plan->arena_bytes);
    set_int(root, "stack_bytes", (double)plan->stack_bytes);
    set_int(root, "state_bytes", (double)plan->state_bytes);
    set_int(root, "flash_bytes", (double)plan->flash_bytes);
    json_t *memories = json_object();
    json_object_set_new(root, "memories", memories);
    for (int i = 0; i < plan->further.count; i++)
        set_int(memories, plan->further.items[i].name, (double)plan->further.items[i].bytes);
}

json_t *emit_metadata(Pool *pool, const Plan *plan, const Program *stored, const char *name,
                      const LayoutPolicy *policy) {
    const Program *program = plan->lowered->program;
    const Target *target = &plan->lowered->target;
    const Graph *first = program->methods.items[0];
    json_t *methods = json_array(), *layers = json_array(), *copies = json_array();
    json_t *root = json_owned(
        pool, json_pack("{ss ss s{so so} ss ss ss? so so so}", "wick", WICK_VERSION, "name", name,
                        "source", "path", json_name(program->source_path), "sha256",
                        json_name(program->source_hash), "target", target->cpu->name, "isa",
                        isa_names[target->isa], "npu", target->npu ? target->npu->name : NULL,
                        "inputs", ports_json(&first->inputs), "outputs",
                        ports_json(&first->outputs), "precisions", precisions_json(stored)));
    add_memory(root, plan);
    add_operator_counts(root, plan);
    json_object_set_new(root, "copies", copies);
    json_object_set_new(root, "methods", methods);
    json_object_set_new(root, "layers", layers);
    for (int i = 0; i < program->methods.count; i++) {
        json_array_append_new(methods,
                              method_json(program->methods.items[i], &plan->methods.items[i]));
        add_copies(pool, copies, program->methods.items[i],
                   nodes_with_layers(pool, &plan->lowered->methods.items[i]), policy);
    }
    set_int(root, "layout_copies", (double)json_array_size(copies));
    for (int i = 0; i < plan->layers.count; i++)
        json_array_append_new(layers, layer_json(plan, &plan->layers.items[i]));
    return root;
}

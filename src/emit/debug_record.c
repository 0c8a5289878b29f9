#include "emit/debug_record.h"

#include <stdlib.h>

#include "formats/json.h"

static void add_origin(json_t *record, const Node *node) {
    json_object_set_new(record, "operator", json_name(node_op_name(node)));
    json_object_set_new(record, "source_nodes", json_name(node->origin.name));
    json_object_set_new(record, "path", json_name(node->origin.path));
}

static json_t *layer_record(const PlannedLayer *planned) {
    json_t *record = json_pack("{ss}", "kernel", planned->variant->kernel->name);
    const Layer *layer = planned->layer;
    if (!layer) return record;
    if (layer->node) add_origin(record, layer->node);
    const wick_access *out = &planned->variant->footprint.output;
    const int access[] = {out->rows, out->row_stride, out->row_bytes, out->step,
                          out->lead, out->divisor,    out->window};
    json_object_set_new(record, "writes",
                        json_pack("{si si si so}", "buffer", layer->output.buffer->id,
                                  "buffer_bytes", (int)layer->output.buffer->bytes, "offset",
                                  (int)layer->output.offset, "access",
                                  json_ints(access, COUNT_OF(access))));
    return record;
}

static json_t *value_record(const LoweredMethod *method, const Value *value, int layer) {
    const View *view = &method->views[value->id];
    return json_pack("{so so si si si sb si so so}", "name", json_name(value->name), "label",
                     json_name(node_label(value->producer)), "layer", layer, "buffer",
                     view->place.buffer->id, "offset", (int)view->place.offset, "overwritten",
                     view->place.buffer->whole, "element_bytes", type_info[value->type].bytes,
                     "shape", json_ints(value->shape.dims, value->shape.rank), "strides",
                     json_ints(view->strides, value->shape.rank));
}

// Where the results of each node appear, once its last layer has run.
static json_t *value_records(Pool *pool, const Plan *plan, int number) {
    const LoweredMethod *method = &plan->lowered->methods.items[number];
    int *layers_end = NEW_ARRAY(pool, int, method->graph->node_ids);
    for (int i = 0; i < plan->layers.count; i++) {
        const PlannedLayer *planned = &plan->layers.items[i];
        if (planned->method == number && planned->layer->node)
            layers_end[planned->layer->node->id] = i + 1;
    }
    json_t *values = json_array();
    FOR_EACH_NODE (node, method->graph) {
        for (int i = 0; layers_end[node->id] && i < node->outputs.count; i++) {
            const Value *value = node->outputs.items[i];
            const Buffer *buffer = method->views[value->id].place.buffer;
            if (buffer && buffer->kind == BUFFER_ARENA)
                json_array_append_new(values,
                                      value_record(method, value, layers_end[node->id] - 1));
        }
    }
    return values;
}

const char *debug_record_text(Pool *pool, const Plan *plan, const Program *stored,
                              const char *name) {
    const Target *target = &plan->lowered->target;
    json_t *layers = json_array(), *methods = json_array();
    for (int i = 0; i < plan->layers.count; i++)
        json_array_append_new(layers, layer_record(&plan->layers.items[i]));
    for (int m = 0; m < plan->methods.count; m++)
        json_array_append_new(methods, json_pack("{so}", "values", value_records(pool, plan, m)));
    json_t *record =
        json_pack("{ss ss ss ss ss? so so ss? so so}", "wick", WICK_VERSION, "name", name, "cpu",
                  target->cpu->name, "isa", isa_names[target->isa], "npu",
                  target->npu ? target->npu->name : NULL, "source_path",
                  json_name(stored->source_path), "source_hash", json_name(stored->source_hash),
                  "image_options", stored->image_options, "layers", layers, "methods", methods);
    char *text = json_dumps(record, JSON_COMPACT);
    json_decref(record);
    if (!text) fail(pool->cx, "out of memory while writing the debug record");
    pool_defer(pool, free, text);
    return text;
}

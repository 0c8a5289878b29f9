#include "base/map.h"
#include "ir/text.h"

enum { LONGEST_INLINE_CONSTANT = 16 };

typedef struct {
    Writer *out, *blob;
    Map *stored;  // a constant's bytes, to its offset in the blob
    int *numbers; // by value id: 1 + the number that it was printed with
    int printed;
} Printer;

static void print_string(Writer *out, const char *text) {
    write_text(out, " \"");
    for (const char *at = text ? text : ""; *at; at++) {
        unsigned char c = (unsigned char)*at;
        write_text(out, c < ' ' || c == '"' || c == '\\' ? "\\%02x" : "%c", c);
    }
    write_text(out, "\"");
}

static void print_numbers(Writer *out, Type type, const void *data, int count) {
    for (int i = 0; i < count; i++)
        write_text(out, type == F32 ? "%s%.9g" : "%s%.0f", i ? "," : "",
                   element_get(type, data, i));
}

static void print_name(Printer *p, const Value *value, const char *space) {
    if (!p->numbers[value->id]) p->numbers[value->id] = ++p->printed;
    write_text(p->out, "%s%%%d", space, p->numbers[value->id] - 1);
}

static void print_type(Printer *p, const Value *value) {
    const Quant *quant = &value->quant;
    write_text(p->out, " : %s%s", type_info[value->type].name,
               shape_text(p->stored->pool, &value->shape));
    if (quant->scales) {
        write_text(p->out, " scales=");
        print_numbers(p->out, F32, quant->scales, value->shape.dims[quant->axis]);
        write_text(p->out, " along=%d", quant->axis);
    } else if (is_quantised(quant)) {
        write_text(p->out, " scale=%.9g", quant->scale);
    }
    if (quant->zero_point) write_text(p->out, " zero=%d", quant->zero_point);
    if (!value->name) return;
    write_text(p->out, " named");
    print_string(p->out, value->name);
}

static size_t store(Printer *p, Bytes data) {
    size_t *offset = map_get_bytes(p->stored, data);
    if (offset) return *offset;
    offset = NEW(p->stored->pool, size_t);
    *offset = p->blob->size;
    write_bytes(p->blob, data.data, data.size);
    map_put_bytes(p->stored, data, offset);
    return *offset;
}

static void print_if_new_constant(Printer *p, const Value *value) {
    if (!value || !value->data || p->numbers[value->id]) return;
    print_name(p, value, "");
    write_text(p->out, " = constant ");
    int count = value_elements(value);
    if (p->blob) {
        write_text(p->out, "@%zu", store(p, (Bytes){value->data, value_bytes(value)}));
    } else {
        print_numbers(p->out, value->type, value->data, MIN(count, LONGEST_INLINE_CONSTANT));
        if (count > LONGEST_INLINE_CONSTANT) write_text(p->out, ",...");
    }
    print_type(p, value);
    write_text(p->out, "\n");
}

static void print_attribute(Writer *out, const Node *node, const Field *field) {
    const Attributes *a = &node->attributes;
    const void *at = (const char *)a + field->offset;
    write_text(out, " %s=", field->name);
    switch (field->kind) {
    case FIELD_INTS: print_numbers(out, I32, at, (int)(field->bytes / sizeof(int))); break;
    case FIELD_PER_AXIS: print_numbers(out, I32, at, node_input(node, 0)->shape.rank); break;
    case FIELD_SHAPE: print_numbers(out, I32, a->shape.dims, a->shape.rank); break;
    case FIELD_REAL: print_numbers(out, F32, at, 1); break;
    case FIELD_CHOICE: write_text(out, "%s", field->choices[*(const int *)at]); break;
    case FIELD_RESCALES: print_numbers(out, I32, a->rescales.items, 2 * a->rescales.count); break;
    case FIELD_TEXT: print_string(out, a->name);
    }
}

// A precompiled region is all that there is of its part of the model, so it must be kept.
static void print_region(Printer *p, const Node *node) {
    const NpuRegion *npu = node->npu;
    write_text(p->out, " region %zu,%zu,%zu,%zu,%d,%d,", p->blob ? store(p, npu->commands) : 0,
               npu->commands.size, p->blob ? store(p, npu->weights) : 0, npu->weights.size,
               npu->block_bytes, npu->fast_bytes);
    print_numbers(p->out, I32, npu->input_offsets, node->inputs.count);
    write_text(p->out, ",");
    print_numbers(p->out, I32, npu->output_offsets, node->outputs.count);
}

static void print_node(Printer *p, const Node *node) {
    for (int i = 0; i < node->inputs.count; i++) print_if_new_constant(p, node_input(node, i));
    for (int i = 0; i < node->outputs.count; i++)
        print_name(p, node->outputs.items[i], i ? " " : "");
    write_text(p->out, " = %s", op_info[node->op].name);
    for (int i = 0; i < node->inputs.count; i++) print_name(p, node_input(node, i), " ");
    for (const Field *field = attribute_fields; field->name; field++)
        if (!field_equal(field, &node->attributes, &ATTRIBUTES(),
                         node_input(node, 0)->shape.rank) &&
            op_has_attribute(node->op, field->name))
            print_attribute(p->out, node, field);
    for (int i = 0; i < node->outputs.count; i++) print_type(p, node->outputs.items[i]);
    if (node->npu) print_region(p, node);
    if (node->origin.name || node->origin.path || node->origin.types) {
        write_text(p->out, " from");
        print_string(p->out, node->origin.name);
        print_string(p->out, node->origin.path);
        print_string(p->out, node->origin.types);
    }
    write_text(p->out, "\n");
}

static void print_camera(Writer *out, const Camera *camera) {
    write_text(out, " camera along=%d mean=", camera->axis);
    print_numbers(out, F32, camera->mean, camera->channels);
    write_text(out, " std=");
    print_numbers(out, F32, camera->std, camera->channels);
}

static void print_port(Printer *p, const Port *port, bool is_input) {
    print_if_new_constant(p, is_input ? port->initial : port->value);
    write_text(p->out, is_input ? "input" : "output");
    print_string(p->out, port->name);
    print_name(p, port->value, " ");
    if (is_input) print_type(p, port->value);
    if (port->source_type != port->value->type)
        write_text(p->out, " source=%s", type_info[port->source_type].name);
    if (port->channels_last) write_text(p->out, " channels_last");
    if (port->rounding == ROUND_DOUBLE) write_text(p->out, " rounding=double");
    if (port->camera.channels) print_camera(p->out, &port->camera);
    if (port->is_state) write_text(p->out, " state");
    if (port->initial) print_name(p, port->initial, " ");
    write_text(p->out, "\n");
}

static void print_graph(Writer *out, const Graph *graph, Writer *blob, Map *stored) {
    Printer p = {out, blob, stored, NEW_ARRAY(stored->pool, int, graph->value_ids)};
    for (int i = 0; i < graph->inputs.count; i++) print_port(&p, &graph->inputs.items[i], true);
    FOR_EACH_NODE (node, graph) print_node(&p, node);
    for (int i = 0; i < graph->outputs.count; i++) print_port(&p, &graph->outputs.items[i], false);
}

void program_print(Writer *out, const Program *program, Writer *blob) {
    Map stored = {pool_new(out->pool->cx)};
    for (int i = 0; i < program->methods.count; i++) {
        write_text(out, "method");
        print_string(out, program->methods.items[i]->name);
        write_text(out, "\n");
        print_graph(out, program->methods.items[i], blob, &stored);
    }
    pool_free(stored.pool);
}

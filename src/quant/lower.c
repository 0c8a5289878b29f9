#include "quant/lower.h"

#include <string.h>

#include "eval/table.h"
#include "ir/build.h"
#include "quant/curves.h"

typedef struct {
    const Draft *draft;
    Builder builder;
    Values *forms; // by the draft's value id: as it was made, and then each conversion of that
} Lowering;

static Encoding encoding_of(const Value *value) {
    return (Encoding){value->type, value->quant};
}

static Encoding home_of(const Lowering *l, const Value *value) {
    const Group *group = facts_of(l->draft, value)->group;
    return group ? group->home : encoding_of(value);
}

static Value *add_form(Lowering *l, const Value *value, Value *form) {
    VEC_PUSH(l->builder.graph->pool, &l->forms[value->id], form);
    return form;
}

static Value *define(Lowering *l, const Value *value, Encoding encoding) {
    Value *made = value_new(l->builder.graph, encoding.type, value->shape, encoding.quant);
    made->name = value->name;
    return add_form(l, value, made);
}

static Rounding rounding_for(const Lowering *l, const Value *value) {
    const Group *group = facts_of(l->draft, value)->group;
    return group && group->given.type == F32 ? ROUND_SHORT : ROUND_NEAREST;
}

static Value *operand(Lowering *l, const Value *value, Encoding encoding) {
    const Values *forms = &l->forms[value->id];
    for (int i = 0; i < forms->count; i++)
        if (encoding_equal(encoding_of(forms->items[i]), encoding)) return forms->items[i];
    if (value->data) return add_form(l, value, encode_constant(l->builder.graph, value, encoding));
    Value *from = forms->items[0];
    return add_form(
        l, value,
        build_convert(&l->builder, from, encoding.type, encoding.quant, rounding_for(l, value)));
}

static Value *operand_as(Lowering *l, const Value *value, Type type) {
    return operand(l, value,
                   value->type == F32 ? encoding_as(l->draft, value, type) : encoding_of(value));
}

static Node *add_node(Lowering *l, const Node *source, Op op, Value *const *inputs, int count) {
    Graph *graph = l->builder.graph;
    Node *node = node_insert(graph, NULL, op, op == source->op ? source->attributes : ATTRIBUTES());
    node->origin = source->origin;
    for (int i = 0; i < count; i++) node_add_input(graph, node, inputs[i]);
    return node;
}

// As it is: in float, or in the integers that it came in.
static void copy_node(Lowering *l, const Node *source) {
    Graph *graph = l->builder.graph;
    Value **inputs = NEW_ARRAY(graph->pool, Value *, source->inputs.count);
    for (int i = 0; i < source->inputs.count; i++)
        inputs[i] = operand_as(l, node_input(source, i), F32);
    Node *node = add_node(l, source, source->op, inputs, source->inputs.count);
    node->custom = source->custom;
    node->npu = source->npu;
    for (int i = 0; i < source->outputs.count; i++) {
        const Value *result = source->outputs.items[i];
        node_add_output(graph, node, define(l, result, encoding_of(result)));
    }
}

static void lower_curve(Lowering *l, const Node *source, Type type) {
    const Curve *curve = curve_of(source);
    if (type == F32) {
        for (int i = 0; i < curve->nodes.count; i++) copy_node(l, curve->nodes.items[i]);
        return;
    }
    Graph *graph = l->builder.graph;
    Value *x = operand_as(l, curve->input, type);
    Value *result = define(l, node_result(source), home_of(l, node_result(source)));
    float samples[MAX_TABLE_SAMPLES], values[MAX_TABLE_SAMPLES];
    curve_evaluate(graph->pool->cx, curve, samples, values, table_samples(x, samples));
    Value *table = table_from_samples(graph, x, result, values, ROUND_NEAREST);
    node_add_output(graph, add_node(l, source, OP_TABLE, (Value *[]){x, table}, 2), result);
}

// One encoding for both sides, which a constant threshold must lie inside to be told from its ends.
static Encoding comparison_encoding(const Lowering *l, const Node *node, Type type) {
    Range joint = {0, 0}, threshold = {0, 0};
    Encoding encodings[2];
    for (int i = 0; i < 2; i++) {
        const Value *input = node_input(node, i);
        encodings[i] = encoding_as(l->draft, input, type);
        if (input->data)
            threshold = constant_range(l->draft, input);
        else
            joint = range_hull(joint, range_of_encoding(encodings[i]));
    }
    bool inside = (threshold.low == 0 || threshold.low > joint.low) &&
                  (threshold.high == 0 || threshold.high < joint.high);
    if (inside && node_input(node, 0)->data) return encodings[1];
    if (inside && (node_input(node, 1)->data || encoding_equal(encodings[0], encodings[1])))
        return encodings[0];
    return encoding_of_range(
        range_hull(joint, (Range){1.02f * threshold.low, 1.02f * threshold.high}), type);
}

static Encoding result_encoding(const Lowering *l, const Node *node, int index) {
    const Value *result = node->outputs.items[index];
    // A blend must see its input unclipped, whatever scale the source gives its result.
    if (node->op == OP_RESIZE_BILINEAR)
        return encoding_as(l->draft, node_input(node, 0), home_of(l, result).type);
    return node->op == OP_LSTM && index == 2 ? encoding_as(l->draft, result, I16)
                                             : home_of(l, result);
}

static Value *integer_operand(Lowering *l, const Node *node, int index, Type type) {
    const Value *input = node_input(node, index);
    // Weights keep their place until the scales that they depend on are known.
    if (input->type != F32 || !op_input_is_data(node->op, index)) return operand_as(l, input, F32);
    if (op_info[node->op].quant == QUANT_SAME)
        return operand(l, input, result_encoding(l, node, 0));
    if (node->op == OP_COMPARE) return operand(l, input, comparison_encoding(l, node, type));
    if (is_recurrent(node) && index) return operand(l, input, result_encoding(l, node, index - 2));
    return operand_as(l, input, is_recurrent(node) ? I16 : type);
}

static void lower_layer(Lowering *l, const Node *source, Type type) {
    Graph *graph = l->builder.graph;
    Value **inputs = NEW_ARRAY(graph->pool, Value *, source->inputs.count);
    for (int i = 0; i < source->inputs.count; i++) inputs[i] = integer_operand(l, source, i, type);
    Node *node = add_node(l, source, source->op, inputs, source->inputs.count);
    if (op_has_attribute(node->op, "rounding"))
        node->attributes.rounding = rounding_for(l, node_result(source));
    for (int i = 0; i < source->outputs.count; i++)
        node_add_output(graph, node,
                        define(l, source->outputs.items[i], result_encoding(l, source, i)));
    if (op_info[node->op].quant == QUANT_WEIGHTED) set_weights(l->draft, graph, node, source);
}

// A source's clamp of codes, which follows its quantiser, joins the layer that makes them.
static bool fuse_clamp(Lowering *l, const Node *clamp) {
    const Value *input = node_input(clamp, 0);
    if (clamp->op != OP_CLAMP || !input->producer || !is_quantiser(input->producer) ||
        !value_only_user(input) || !value_only_user(node_input(input->producer, 0)))
        return false;
    Value *codes = l->forms[input->id].items[0];
    Node *layer = codes->producer;
    if (!layer || value_use_count(codes) || !op_has_attribute(layer->op, "min")) return false;
    Attributes *a = &layer->attributes;
    a->min = CLAMP(a->min, clamp->attributes.min, clamp->attributes.max);
    a->max = CLAMP(a->max, clamp->attributes.min, clamp->attributes.max);
    add_form(l, node_result(clamp), codes);
    return true;
}

static void lower_node(Lowering *l, const Node *node) {
    const Value *input = node_input(node, 0), *result = node_result(node);
    l->builder.origin = node->origin;
    if (is_dequantiser(node)) {
        add_form(l, result, l->forms[input->id].items[0]);
    } else if (is_quantiser(node)) {
        Encoding wanted = signed_encoding(result);
        Value *codes = add_form(l, result, operand(l, input, wanted));
        if (made_by(codes, OP_CONVERT) && codes->producer == l->builder.graph->last)
            codes->producer->attributes.rounding = node->attributes.rounding;
    } else if (!touches_floats(node)) {
        if (!fuse_clamp(l, node)) copy_node(l, node);
    } else if (curve_of(node)) {
        lower_curve(l, node, working_type(l->draft, node));
    } else if (working_type(l->draft, node) == F32) {
        copy_node(l, node);
    } else {
        lower_layer(l, node, working_type(l->draft, node));
    }
}

static void copy_port(Port *port, const Port *source) {
    Port added = *port;
    *port = *source;
    port->value = added.value;
}

static Encoding output_encoding(const Lowering *l, const Port *port) {
    const Graph *graph = l->builder.graph;
    for (int i = user_port_count(&graph->inputs); port->is_state && i < graph->inputs.count; i++)
        if (!strcmp(graph->inputs.items[i].name, port->name))
            return encoding_of(graph->inputs.items[i].value);
    if (port->value->type != F32) return encoding_of(port->value);
    if (port->value->data) return encoding_as(l->draft, port->value, l->draft->precision);
    const Value *made = l->forms[port->value->id].items[0];
    return made->type == U8 ? home_of(l, port->value) : encoding_of(made);
}

static void lower_graph(Lowering *l, const Graph *source) {
    Graph *graph = l->builder.graph;
    for (int i = 0; i < source->inputs.count; i++) {
        const Port *from = &source->inputs.items[i];
        Encoding encoding = home_of(l, from->value);
        Port *port = graph_add_input(graph, from->name, define(l, from->value, encoding));
        copy_port(port, from);
        const Node *user = value_only_user(from->value);
        if (user && is_quantiser(user)) port->rounding = user->attributes.rounding;
        if (from->initial) port->initial = encode_constant(graph, from->initial, encoding);
    }
    FOR_EACH_NODE (node, source) lower_node(l, node);
    for (int i = 0; i < source->outputs.count; i++) {
        const Port *from = &source->outputs.items[i];
        copy_port(
            graph_add_output(graph, from->name, operand(l, from->value, output_encoding(l, from))),
            from);
    }
    graph_remove_dead_nodes(graph);
}

Program *lower_draft(Draft *draft) {
    choose_encodings(draft);
    Program *program = program_new(draft->pool->cx);
    Lowering l = {draft, .forms = NEW_ARRAY(program->pool, Values, draft->values.count)};
    for (int i = 0; i < draft->program->methods.count; i++) {
        const Graph *source = draft->program->methods.items[i];
        l.builder = (Builder){program_add_method(program, source->name)};
        lower_graph(&l, source);
    }
    return program;
}

#include "quant/draft.h"

#include <string.h>

#include "base/map.h"

bool is_activation(const Value *value) {
    return value->type == F32 && !value->data;
}

bool is_filter(const Node *node) {
    return is_layer(node) && node_result(node)->type == F32;
}

bool is_decision(const Node *node) {
    return node && (node->op == OP_ARGMAX || node->op == OP_TOP_K ||
                    (node->op == OP_COMPARE && node_result(node)->output_uses));
}

bool is_recurrent(const Node *node) {
    return node->op == OP_LSTM || node->op == OP_GRU;
}

bool touches_floats(const Node *node) {
    for (int i = 0; i < node->inputs.count; i++)
        if (node_input(node, i)->type == F32) return true;
    for (int i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i]->type == F32) return true;
    return false;
}

static bool holds_usable_codes(const Value *value) {
    if (value->quant.scale == 0) return false;
    return value->type == I8 || value->type == U8 ||
           (value->type == I16 && !value->quant.zero_point);
}

bool is_quantiser(const Node *node) {
    return node->op == OP_CONVERT && node_input(node, 0)->type == F32 &&
           holds_usable_codes(node_result(node));
}

bool is_dequantiser(const Node *node) {
    return node->op == OP_CONVERT && node_result(node)->type == F32 &&
           holds_usable_codes(node_input(node, 0));
}

bool commutes_with_saturation(const Node *node) {
    return op_info[node->op].quant == QUANT_SAME && node->op != OP_RESIZE_BILINEAR;
}

bool is_absorbed(const Value *value) {
    const Node *user = value_only_user(value);
    return user && commutes_with_saturation(user);
}

void name_layer(LayerNames *names, const char *label) {
    for (int i = 0; i < MIN(names->count, NAMED_LAYERS); i++)
        if (!strcmp(names->named[i], label)) return;
    if (names->count == NAMED_LAYERS) write_text(&names->text, " and others");
    if (names->count < NAMED_LAYERS) {
        write_text(&names->text, names->count ? ", %s" : "%s", label);
        names->named[names->count] = label;
    }
    names->count++;
}

double program_cost(const Draft *draft) {
    const double per_element = 50; // what an element costs outside a matrix product
    double cost = 1;
    FOR_EACH_DRAFT_NODE (node, draft) {
        double length = node->op == OP_MATMUL ? shape_last(&node_input(node, 0)->shape) : 0;
        if (op_info[node->op].quant == QUANT_WEIGHTED)
            length =
                (double)value_elements(node_input(node, 1)) / shape_last(&node_result(node)->shape);
        cost += value_elements(node_result(node)) * (length + per_element);
    }
    return cost;
}

int affordable_samples(const Draft *draft, int fewest) {
    const double budget = 3e9; // of multiply-accumulates
    return (int)CLAMP(budget / program_cost(draft), fewest, 256);
}

Sampling draft_sampling(const Draft *draft, const char *task, int limit) {
    return (Sampling){task, draft->data, limit, draft->options->threads};
}

// Each layer gets weights and a bias of its own, which later steps may then replace.
static void separate_weights(Graph *graph) {
    FOR_EACH_NODE (node, graph) {
        for (int i = 1; op_info[node->op].quant == QUANT_WEIGHTED && i <= 2; i++) {
            const Value *constant = node_input(node, i);
            if (!constant->data || value_use_count(constant) == 1) continue;
            Value *copy = value_like(graph, constant);
            copy->data = constant->data;
            node_set_input(graph, node, i, copy);
        }
    }
}

static void number_value(Draft *draft, Value *value) {
    Values *values = &draft->values;
    if (!value || (values->items && value->id < values->count && values->items[value->id] == value))
        return;
    value->id = values->count;
    VEC_PUSH(draft->pool, values, value);
}

static void number_values(Draft *draft, const Graph *graph) {
    for (int i = 0; i < graph->inputs.count; i++) {
        number_value(draft, graph->inputs.items[i].value);
        number_value(draft, graph->inputs.items[i].initial);
    }
    FOR_EACH_NODE (node, graph) {
        for (int i = 0; i < node->inputs.count; i++) number_value(draft, node_input(node, i));
        for (int i = 0; i < node->outputs.count; i++) number_value(draft, node->outputs.items[i]);
    }
    for (int i = 0; i < graph->outputs.count; i++)
        number_value(draft, graph->outputs.items[i].value);
}

// Weights that several layers have must come out alike, or flash would hold them twice.
static void mark_shared_weights(Draft *draft, const Graph *graph, Map *seen) {
    FOR_EACH_NODE (node, graph) {
        if (!is_filter(node) || !node_input(node, 1)->data) continue;
        Value *weights = node_input(node, 1);
        Bytes contents = {weights->data, value_bytes(weights)};
        const Value *twin = map_get_bytes(seen, contents);
        if (twin) facts_of(draft, twin)->shared = facts_of(draft, weights)->shared = true;
        map_put_bytes(seen, contents, weights);
    }
}

static const Dataset *method_data(const QuantOptions *options, const Graph *graph, int method) {
    static const Dataset one_call = {"no data", 1};
    const Dataset *data = options->data ? options->data[method] : NULL;
    if (data && data->count) return data;
    return user_port_count(&graph->inputs) ? NULL : &one_call;
}

Draft *draft_new(Pool *pool, const Program *source, const QuantOptions *options) {
    Draft *draft = NEW(pool, Draft);
    int count = source->methods.count;
    *draft = (Draft){pool, options, NEW(pool, Program), NEW_ARRAY(pool, const Dataset *, count)};
    draft->program->pool = pool;
    for (int i = 0; i < count; i++) {
        Graph *graph = graph_clone(pool, source->methods.items[i]);
        VEC_PUSH(pool, &draft->program->methods, graph);
        graph_remove_dead_nodes(graph);
        separate_weights(graph);
        number_values(draft, graph);
        draft->data[i] = method_data(options, graph, i);
    }
    draft->facts = NEW_ARRAY(pool, Facts, draft->values.count);
    Map seen = {pool};
    for (int i = 0; i < count; i++) {
        draft->program->methods.items[i]->value_ids = draft->values.count;
        mark_shared_weights(draft, draft->program->methods.items[i], &seen);
    }
    return draft;
}

// Takes over the scales and the integer weights of a model that came quantised. Such a model has
// float layers between pairs of converts.
#include "ir/infer.h"
#include "quant/draft.h"

static bool has_constant_inputs(const Node *node) {
    for (int i = 0; i < node->inputs.count; i++)
        if (!node_input(node, i)->data) return false;
    return node->outputs.count == 1 && node->op != OP_CUSTOM && node->op != OP_NPU;
}

static const void *folded(Pool *pool, const Node *node) {
    const void **inputs = NEW_ARRAY(pool, const void *, node->inputs.count);
    for (int i = 0; i < node->inputs.count; i++) inputs[i] = node_input(node, i)->data;
    void *result = pool_alloc(pool, value_bytes(node_result(node)), 1);
    evaluate_node(pool->cx, node, inputs, &result);
    return result;
}

// Does to a constant's codes what the node does to its floats, if that keeps them codes.
static const Value *moved_codes(Pool *pool, const Node *node, const Value *codes) {
    if (!codes || (node->op != OP_RESHAPE && node->op != OP_PERMUTE && node->op != OP_SLICE &&
                   node->op != OP_BROADCAST))
        return NULL;
    Value *input = (Value *)codes, *result = NEW(pool, Value);
    Node trial = {.op = node->op,
                  .attributes = node->attributes,
                  .inputs = {&input, 1},
                  .outputs = {&result, 1}};
    Tensor inferred[MAX_RESULTS];
    infer_results(pool->cx, &trial, inferred);
    *result = (Value){.type = codes->type, .shape = inferred->shape, .quant = inferred->quant};
    if (codes->quant.scales && node->op != OP_PERMUTE) {
        int axis = codes->quant.axis;
        bool reordered = node->op == OP_SLICE && node->attributes.step[axis] != 1;
        if (node->op == OP_RESHAPE)
            result->quant.axis = reshaped_axis(&codes->shape, axis, &result->shape);
        if (node->op == OP_SLICE) result->quant.scales += node->attributes.begin[axis];
        if (node->op == OP_BROADCAST || reordered || result->quant.axis < 0) return NULL;
    }
    result->data = folded(pool, &trial);
    return result;
}

static void fold(Draft *draft, Graph *graph, Node *node) {
    Value *input = node_input(node, 0), *result = node_result(node);
    bool dequantises = node->op == OP_CONVERT && is_quantised(&input->quant) && result->type == F32;
    facts_of(draft, result)->codes =
        dequantises ? input : moved_codes(draft->pool, node, facts_of(draft, input)->codes);
    result->data = folded(draft->pool, node);
    node_remove(graph, node);
}

// What one user will round the value to, now or after only moving or selecting its numbers.
static Encoding request_of(const Draft *draft, const Node *user) {
    if (is_quantiser(user)) return signed_encoding(node_result(user));
    const Facts *facts = node_facts(draft, user);
    return commutes_with_saturation(user) && facts->precision != F32 ? facts->given
                                                                     : (Encoding){F32};
}

// If every user rounds the value, their encoding will do. Where they disagree, int16 serves all.
static Encoding requested_encoding(const Draft *draft, const Value *value) {
    if (!value->users.count || value->output_uses) return (Encoding){F32};
    Encoding first = request_of(draft, value->users.items[0]);
    Range joint = {0, 0};
    bool agree = true;
    for (int i = 0; i < value->users.count; i++) {
        Encoding request = request_of(draft, value->users.items[i]);
        if (request.type == F32) return request;
        agree &= encoding_equal(request, first);
        joint = range_hull(joint, range_of_encoding(request));
    }
    return agree ? first : encoding_of_range(joint, I16);
}

void adopt_given_scales(Draft *draft) {
    for (int i = 0; i < draft->program->methods.count; i++) {
        Graph *graph = draft->program->methods.items[i];
        FOR_EACH_NODE (node, graph) {
            if (has_constant_inputs(node)) {
                fold(draft, graph, node);
            } else if (op_info[node->op].quant == QUANT_WEIGHTED &&
                       !(node_input(node, 1)->data && node_input(node, 2)->data)) {
                node_facts(draft, node)->precision = F32; // integer kernels pack their weights
            }
        }
    }
    // Values are numbered in the order in which they are made, so this meets users first.
    for (int id = draft->values.count - 1; id >= 0; id--) {
        const Value *value = draft->values.items[id];
        if (!is_activation(value)) continue;
        const Node *producer = value->producer;
        Encoding *given = &draft->facts[id].given;
        if (producer && is_dequantiser(producer))
            *given = signed_encoding(node_input(producer, 0));
        else
            *given = requested_encoding(draft, value);
        draft->has_given |= given->type != F32;
    }
}

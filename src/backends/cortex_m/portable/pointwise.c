// Integer pointwise operators.
#include "backends/cortex_m/portable/portable.h"
#include "kernels/portable/wick_portable_pointwise.h"

typedef wick_portable_pointwise_params Params;

static wick_rescale narrow(const Node *node, Rescale rescale) {
    return device_rescale(rescale, node->attributes.rounding, false);
}

static int set_sum(const Node *node, bool plain, Params *params) {
    params->weights[0] = 1;
    params->weights[1] = node->op == OP_SUB ? -1 : 1;
    if (plain) return WICK_WEIGHTED_SUM;
    AddConstants add = add_constants(node);
    if (node->attributes.rounding == ROUND_SHORT) {
        params->weights[0] = add.weights[0];
        params->weights[1] = add.weights[1];
        params->shift = add.shift;
        return WICK_WEIGHTED_SUM;
    }
    params->shift = add.left_shift;
    for (int i = 0; i < 3; i++)
        params->rescales[i] = narrow(node, i < 2 ? add.operands[i] : add.result);
    return WICK_RESCALED_SUM;
}

static int set_quotient(const Node *node, bool plain, Params *params) {
    if (plain) return WICK_QUOTIENT;
    DivConstants div = div_constants(node);
    params->shift = div.left_shift;
    params->rescales[0] = device_rescale(div.result, ROUND_NEAREST, false);
    return node->attributes.rounding == ROUND_DOUBLE ? WICK_LITE_QUOTIENT : WICK_QUOTIENT;
}

// The table holds finished codes, indexed by raw ones.
static int set_table(const Job *job, Params *params, Variant *variant) {
    const Value *table = node_input(job->node, 1);
    params->input[0].zero_point = params->output.zero_point = 0;
    variant->constants = (Bytes){table->data, value_bytes(table)};
    if (job->inputs->type == I8) return WICK_LOOKUP;
    int16_t *curve = NEW_ARRAY(job->pool, int16_t, TABLE_POINTS);
    for (int i = 0; i < TABLE_POINTS; i++)
        curve[i] = (int16_t)CLAMP(element_get(table->type, table->data, i), INT16_MIN, INT16_MAX);
    variant->constants = (Bytes){(const uint8_t *)curve, TABLE_POINTS * sizeof *curve};
    return WICK_INTERPOLATION;
}

// The job's scales serve, not the node's, which may be per channel.
static int set_conversion(const Job *job, bool plain, Params *params) {
    if (job->output.type == BOOL) return WICK_NONZERO;
    Value from = {.type = job->inputs->type, .quant = job->inputs->quant},
          to = {.quant = job->output.quant};
    Node node = *job->node;
    node.inputs.items = &(Value *){&from};
    node.outputs.items = &(Value *){&to};
    if (!plain) params->rescales[0] = narrow(&node, convert_rescale(&node, 0));
    return WICK_RESCALE;
}

static int set_operation(const Job *job, Params *params, Variant *variant) {
    static const int32_t outcomes[] = {
        [IS_LESS] = 1, [IS_EQUAL] = 2, [IS_LESS_EQUAL] = 3, [IS_NOT_EQUAL] = 5};
    const Node *node = job->node;
    bool plain = !is_quantised(&job->output.quant);
    params->rescales[0] = params->rescales[1] = unit_rescale();
    switch (node->op) {
    case OP_ADD:
    case OP_SUB: return set_sum(node, plain, params);
    case OP_DIV: return set_quotient(node, plain, params);
    case OP_MINIMUM: return WICK_MINIMUM;
    case OP_MAXIMUM: return WICK_MAXIMUM;
    case OP_WHERE: return WICK_CHOICE;
    case OP_TABLE: return set_table(job, params, variant);
    case OP_CONVERT: return set_conversion(job, plain, params);
    case OP_COMPARE:
        params->weights[0] = outcomes[node->attributes.predicate];
        return WICK_COMPARISON;
    case OP_MUL:
        if (!plain) params->rescales[0] = narrow(node, product_rescale(node, 0));
        return WICK_PRODUCT;
    case OP_PRELU:
        if (plain) return WICK_PRELU;
        params->rescales[0] = narrow(node, prelu_constants(node).positive);
        params->rescales[1] = narrow(node, prelu_constants(node).negative);
        return WICK_PRELU;
    default: return WICK_RESCALE;
    }
}

bool propose_portable_pointwise(const Job *job, Variant *variant) {
    if (needs_float(job)) return false;
    Params params = {job->loops, .output = sink_of_job(job),
                     .input_count = data_input_count(job->node)};
    for (int i = 0; i < params.input_count; i++) params.input[i] = source_of(&job->inputs[i]);
    params.operation = set_operation(job, &params, variant);
    variant->params = PARAMS(job, params);
    set_costs(job, variant,
              loop_elements(&job->loops) * (params.operation == WICK_RESCALED_SUM ? 400 : 200));
    return true;
}

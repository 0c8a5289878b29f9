// Layers that stay in float, and conversions to and from it.
#include "backends/cortex_m/portable/portable.h"
#include "base/writer.h"
#include "kernels/portable/wick_float_math.h"
#include "kernels/portable/wick_float_sums.h"

#define SAME_NUMBER(function, name) _Static_assert((int)WICK_##function == (function), name);
FUNCTIONS(SAME_NUMBER)

static void write_value(Writer *out, const Value *value) {
    if (!value->data) fail(out->pool->cx, "weights and bias must be constant");
    write_bytes(out, value->data, value_bytes(value));
}

bool propose_float_conv(const Job *job, Variant *variant) {
    const wick_window *w = &job->window;
    const Attributes *a = &job->node->attributes;
    if (!job->filters.float_bias) return false;
    wick_float_window_params params = {*w, filter_depth(job), a->min, a->max};
    size_t taps = (size_t)w->height * w->width;
    Writer constants = {job->pool};
    write_bytes(&constants, job->filters.float_bias, w->out.channels * sizeof(float));
    write_bytes(&constants, job->filters.weights,
                taps * params.depth * w->out.channels * sizeof(float));
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant,
              (double)w->out.width * w->out.channels *
                  (40 + (double)taps * (20 + 10 * params.depth)));
    return true;
}

bool propose_float_pool(const Job *job, Variant *variant) {
    const wick_window *w = &job->window;
    const Attributes *a = &job->node->attributes;
    wick_float_window_params params = {*w, job->node->op == OP_AVERAGE_POOL, a->min, a->max};
    variant->params = PARAMS(job, params);
    set_costs(job, variant,
              (double)w->out.width * w->out.channels * (50 + 15.0 * w->height * w->width));
    return job->output.type == F32;
}

static int float_operation(const Node *node) {
    static const int operations[OP_COUNT] = {
        [OP_ADD] = WICK_FLOAT_ADD,         [OP_SUB] = WICK_FLOAT_SUB,
        [OP_MUL] = WICK_FLOAT_MUL,         [OP_DIV] = WICK_FLOAT_DIV,
        [OP_PRELU] = WICK_FLOAT_PRELU,     [OP_MINIMUM] = WICK_FLOAT_MINIMUM,
        [OP_MAXIMUM] = WICK_FLOAT_MAXIMUM, [OP_WHERE] = WICK_FLOAT_CHOICE,
    };
    static const int comparisons[] = {[IS_EQUAL] = WICK_FLOAT_EQUAL,
                                      [IS_NOT_EQUAL] = WICK_FLOAT_NOT_EQUAL,
                                      [IS_LESS] = WICK_FLOAT_LESS,
                                      [IS_LESS_EQUAL] = WICK_FLOAT_LESS_EQUAL};
    if (node->op == OP_FUNCTION) return node->attributes.function;
    return node->op == OP_COMPARE ? comparisons[node->attributes.predicate] : operations[node->op];
}

// The kernel's setting says whether it is the one for functions.
bool propose_float_pointwise(const Job *job, Variant *variant) {
    const Attributes *a = &job->node->attributes;
    if (!needs_float(job) || (job->node->op == OP_FUNCTION) != variant->kernel->setting)
        return false;
    float from = job->inputs->quant.scale, to = job->output.quant.scale;
    bool divides = a->rounding == ROUND_DOUBLE;
    wick_float_pointwise_params params = {job->loops,
                                          .output = sink_of_job(job),
                                          data_input_count(job->node),
                                          float_operation(job->node),
                                          divides,
                                          from != 0 ? from : 1,
                                          divides || to == 0 ? to : 1 / to,
                                          a->min,
                                          a->max,
                                          a->alpha};
    for (int i = 0; i < params.input_count; i++) params.input[i] = source_of(&job->inputs[i]);
    variant->params = PARAMS(job, params);
    set_costs(job, variant, loop_elements(&job->loops) * (variant->kernel->setting ? 300 : 150));
    return true;
}

bool propose_float_reduce(const Job *job, Variant *variant) {
    const Attributes *a = &job->node->attributes;
    wick_float_reduce_params params = {reduction_of(job, false), reduction_kind(job), a->min,
                                       a->max};
    variant->params = PARAMS(job, params);
    set_costs(job, variant, job->block.inner * (50 + 25.0 * job->block.count));
    return job->inputs->type == F32;
}

bool propose_float_matmul(const Job *job, Variant *variant) {
    wick_matmul params = job->matmul;
    variant->params = PARAMS(job, params);
    set_costs(job, variant, job->matmul.columns * (20 + 10.0 * job->matmul.depth));
    return job->output.type == F32;
}

bool propose_float_normalise(const Job *job, Variant *variant) {
    const Node *node = job->node;
    if (job->output.type != F32) return false;
    wick_float_normalise_params params = {
        {job->block.outer, job->block.count}, WICK_FLOAT_SOFTMAX, node->attributes.alpha};
    Writer constants = {job->pool};
    if (node->op == OP_SOFTMAX) {
        if (params.alpha == 0) params.alpha = 1;
    } else {
        params.kind = node->op == OP_LAYER_NORM ? WICK_FLOAT_LAYER_NORM : WICK_FLOAT_RMS_NORM;
        write_value(&constants, node_input(node, 1));
        write_value(&constants, node_input(node, 2));
    }
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant, job->block.count * (node->op == OP_SOFTMAX ? 200.0 : 35.0));
    return true;
}

bool propose_float_recurrent(const Job *job, Variant *variant) {
    const Node *node = job->node;
    if (job->output.type != F32) return false;
    wick_float_recurrent_params params = {
        recurrence_of(job), node->attributes.alpha > 0 ? node->attributes.alpha : INFINITY};
    Writer constants = {job->pool};
    write_value(&constants, node_input(node, 2));
    write_value(&constants, node_input(node, 1));
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant, value_elements(node_input(node, 0)) * (250 + 10.0 * params.shape.size));
    return true;
}

// Integer LSTM and GRU: a linear layer on the state, and then the gates.
#include <string.h>

#include "backends/cortex_m/portable/portable.h"
#include "base/writer.h"
#include "ir/arithmetic_recurrent.h"
#include "kernels/portable/wick_gates.h"

static Filters state_filters(Pool *pool, const Node *node) {
    const Value *bias = node_input(node, 2);
    int rows = value_elements(bias);
    int64_t *biases = NEW_ARRAY(pool, int64_t, rows);
    Rescale *rescales = NEW_ARRAY(pool, Rescale, rows);
    for (int row = 0; row < rows; row++) {
        biases[row] = (int64_t)CLAMP(element_get(bias->type, bias->data, row), -0x1p62, 0x1p62);
        rescales[row] = recurrent_rescale(node, row);
    }
    return (Filters){node_input(node, 1)->data, biases, NULL, rescales, node->attributes.rounding,
                     {INT16_MIN, INT16_MAX}};
}

bool propose_shares(const Job *job, const Kernel *linear, Variant *shares) {
    const Value *weights = node_input(job->node, 1);
    if (job->inputs[0].type != I16 || weights->type != I8 || weights->quant.zero_point ||
        (job->node->op == OP_LSTM && job->inputs[2].type != I16))
        return false;
    Value result = {.type = I16, .quant = {GATE_SCALE}};
    Node node = *job->node;
    node.outputs.items = &(Value *){&result};
    int rows = weights->shape.dims[0], size = weights->shape.dims[1];
    int in_bytes = size * element_bytes(&job->inputs[1]), out_bytes = 2 * rows;
    Job layer = {
        job->pool,
        job->target,
        JOB_CONV,
        &node,
        {result.type, result.quant},
        {job->inputs[1]},
        {{1, 1, size, in_bytes, in_bytes}, {1, 1, rows, out_bytes, out_bytes}, 1, 1, 1, 1, 1, 1},
        state_filters(job->pool, job->node)};
    *shares = (Variant){linear};
    return linear->propose(&layer, shares);
}

Bytes recurrent_constant_bytes(const Job *job, const RecurrentConstants *k, const Variant *shares) {
    Writer out = {job->pool};
    int16_t *curves = write_zeros(&out, WICK_CURVES_BYTES);
    if (job->node->attributes.rounding == ROUND_DOUBLE)
        memcpy(curves, lite_sigmoid_points, sizeof lite_sigmoid_points);
    else
        memcpy(curves, k->sigmoid_curve, sizeof k->sigmoid_curve);
    memcpy(curves + TABLE_POINTS, k->tanh_curve, sizeof k->tanh_curve);
    write_bytes(&out, shares->constants.data, shares->constants.size);
    return written_bytes(&out);
}

// A shift past the longest gives 0 for any code, as the longest does.
static wick_rescale for_shifted_code(Rescale rescale, Rounding rounding) {
    enum { LONGEST_SHIFT = 63 };
    wick_rescale shifted = device_rescale(rescale, rounding, false);
    shifted.shift = (uint8_t)MIN(shifted.shift + WICK_GATES_LEFT_SHIFT, LONGEST_SHIFT);
    return shifted;
}

bool propose_gates(const Job *job, const Kernel *linear, Variant *variant) {
    Variant shares;
    if (!propose_shares(job, linear, &shares)) return false;
    Rounding rounding = job->node->attributes.rounding;
    RecurrentConstants k = {0};
    recurrent_constants(job->node, &k);
    wick_gates_params gates = {recurrence_of(job),
                               source_of(&job->inputs[1]),
                               sink_of_job(job),
                               for_shifted_code(k.input, rounding),
                               device_rescale(k.keep, rounding, false),
                               device_rescale(k.add, rounding, false),
                               for_shifted_code(k.cell, ROUND_NEAREST),
                               device_rescale(k.hidden, rounding, false),
                               k.cell_limit,
                               rounding == ROUND_DOUBLE};
    Writer params = {job->pool};
    write_bytes(&params, &gates, sizeof gates);
    write_bytes(&params, shares.params.data, shares.params.size);
    variant->params = written_bytes(&params);
    variant->constants = recurrent_constant_bytes(job, &k, &shares);
    const wick_recurrence *shape = &gates.shape;
    set_costs(job, variant, 300 + (gates.lite ? 90.0 : 70.0) * shape->gates * shape->size);
    variant->row_cycles += shares.call_cycles + shares.row_cycles * MAX(shares.row_multiple, 1);
    variant->row_cycles *= (double)shape->steps * shape->batch;
    return true;
}

bool propose_portable_recurrent(const Job *job, Variant *variant) {
    static const Kernel linear = {.propose = propose_portable_conv};
    return propose_gates(job, &linear, variant);
}

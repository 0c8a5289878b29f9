// softmax and the norms, which work along the last axis.
#include "eval/operators.h"
#include "eval/vectors.h"
#include "ir/arithmetic_rows.h"

// Replaces each element with its distance below the greatest.
static void measure_from_top(double *row, int count) {
    double top = row[0];
    for (int i = 1; i < count; i++) top = MAX(top, row[i]);
    for (int i = 0; i < count; i++) row[i] = top - row[i];
}

WIDE_VECTORS static void float_softmax(double *row, int count, double alpha) {
    for (int i = 0; alpha != 0 && i < count; i++) row[i] *= alpha;
    measure_from_top(row, count);
    for (int i = 0; i < count; i++) row[i] = -row[i];
    apply_exponential(row, count);
    double sum = 0;
    for (int i = 0; i < count; i++) sum += row[i];
    for (int i = 0; i < count; i++) row[i] /= sum;
}

static void lite_int8_softmax(const SoftmaxConstants *k, double *row, int count) {
    int64_t sum = 0;
    for (int i = 0; i < count; i++) sum += shift_round(k->exps[(int)row[i]], 12);
    sum = MIN(sum, INT32_MAX);
    int zeros = leading_zeros(sum);
    int64_t reciprocal = reciprocal_q31((uint32_t)sum << zeros);
    for (int i = 0; i < count; i++)
        row[i] = (double)shift_round(shift_round(k->exps[(int)row[i]] * reciprocal, 31),
                                     k->shift - zeros);
}

static int32_t exp_code(const Node *node, const SoftmaxConstants *k, int distance) {
    if (node_input(node, 0)->type != I16) return k->exps[distance];
    int64_t code = rescale_narrow(node, -distance, k->input) + INT16_MAX;
    return interpolate(k->exp_curve, (int32_t)MAX(code, INT16_MIN));
}

static void integer_softmax(const Node *node, const SoftmaxConstants *k, double *row, int count) {
    measure_from_top(row, count);
    if (node->attributes.rounding == ROUND_DOUBLE && node_input(node, 0)->type != I16) {
        lite_int8_softmax(k, row, count);
        return;
    }
    int64_t sum = 0;
    for (int i = 0; i < count; i++) sum += (int64_t)(row[i] = exp_code(node, k, (int)row[i]));
    sum = CLAMP(sum, 1, INT32_MAX);
    int zeros = leading_zeros(sum), shift = CLAMP(k->shift - zeros, 1, 31);
    int64_t index = MIN(shift_round(sum << (zeros - 1), 14) - 98304, INT16_MAX);
    int64_t reciprocal =
        rescale_narrow(node, interpolate(k->reciprocal_curve, (int32_t)index), k->result);
    for (int i = 0; i < count; i++)
        row[i] = (double)shift_round((int64_t)row[i] * reciprocal, shift);
}

static void require_codes(const Call *call) {
    const Value *x = node_input(call->node, 0);
    if (type_info[x->type].bytes > 2 || !is_quantised(&x->quant) ||
        !is_quantised(&node_result(call->node)->quant))
        fail(call->pool->cx, "%s: %s takes float, or 8-bit or 16-bit codes with a scale",
             node_label(call->node), node_op_name(call->node));
}

void evaluate_softmax(const Call *call) {
    const Node *node = call->node;
    int count = shape_last(&node_result(node)->shape), total = value_elements(node_result(node));
    SoftmaxConstants constants;
    if (!is_float(call)) require_codes(call), softmax_constants(node, &constants);
    double *row = NEW_ARRAY(call->pool, double, count);
    Sink sink = sink_of(call, 0);
    for (int first = 0; first < total; first += count) {
        load_run(call, 0, first, 1, count, row);
        if (is_float(call))
            float_softmax(row, count, node->attributes.alpha);
        else
            integer_softmax(node, &constants, row, count);
        store_run(&sink, first, count, row);
    }
}

static void float_norm(const Call *call, double *row, int count) {
    const float *weights = call->inputs[1], *bias = call->inputs[2];
    double mean = 0, squares = 0;
    for (int i = 0; call->node->op == OP_LAYER_NORM && i < count; i++) mean += row[i];
    mean /= count;
    for (int i = 0; i < count; i++) squares += (row[i] - mean) * (row[i] - mean);
    double gain = 1 / sqrt(squares / count + call->node->attributes.alpha);
    for (int i = 0; i < count; i++) row[i] = (row[i] - mean) * gain * weights[i] + bias[i];
}

static void integer_norm(const NormConstants *k, double *row, int count) {
    int64_t sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += (int64_t)row[i], squares += (int64_t)(row[i] * row[i]);
    int64_t mean = shift_round(sum * k->mean.multiplier, k->mean.shift);
    int64_t square =
        rescale_apply(shift_round(squares, k->square_shift), k->square, ROUND_NEAREST, false);
    int64_t variance = CLAMP(square - shift_round(mean * mean, 30), 0, 1 << 30) + k->epsilon;
    int half = (leading_zeros(variance) - 1) / 2;
    int64_t index = MIN(shift_round(variance << 2 * half, 15) - 32768, INT16_MAX);
    int64_t gain = (int64_t)interpolate(k->rsqrt_curve, (int32_t)index) << half;
    for (int i = 0; i < count; i++) {
        int64_t unit = shift_round(((int64_t)row[i] * (1 << k->left_shift) - mean) * gain, 31);
        row[i] = (double)shift_round(unit * k->gains[i] + k->offsets[i], k->shift);
    }
}

void evaluate_norm(const Call *call) {
    const Node *node = call->node;
    int count = shape_last(&node_result(node)->shape), total = value_elements(node_result(node));
    if (!is_float(call)) require_codes(call);
    const NormConstants *constants = is_float(call) ? NULL : norm_constants(call->pool, node);
    double *row = NEW_ARRAY(call->pool, double, count);
    Sink sink = sink_of(call, 0);
    for (int first = 0; first < total; first += count) {
        load_run(call, 0, first, 1, count, row);
        if (constants)
            integer_norm(constants, row, count);
        else
            float_norm(call, row, count);
        store_run(&sink, first, count, row);
    }
}

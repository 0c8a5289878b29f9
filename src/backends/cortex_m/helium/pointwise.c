// Pointwise operators.
#include <string.h>

#include "backends/cortex_m/helium/helium.h"
#include "backends/cortex_m/portable/portable.h"
#include "kernels/helium/wick_helium_float.h"
#include "kernels/helium/wick_helium_pointwise.h"

typedef wick_helium_pointwise_params Params;
enum { MOST_CHUNK = 16 };

static bool begin_params(const Job *job, int inputs, Params *params) {
    if (!has_vector_codes(&job->output)) return false;
    for (int i = 0; i < inputs; i++)
        if (!has_vector_codes(&job->inputs[i]) || job->inputs[i].type != job->inputs->type)
            return false;
    const uint32_t *size = job->loops.size;
    double eights = ceil((double)size[0] * size[2] * size[WICK_INNER] / GROUP);
    *params = (Params){job->loops, element_bytes(job->inputs), element_bytes(&job->output),
                       .chunk = (uint8_t)MIN(eights, MOST_CHUNK)};
    return true;
}

static void finish_proposal(const Job *job, const Params *params, int inputs, double per_element,
                            Variant *variant) {
    const wick_loops *loops = &job->loops;
    double spans = (double)loops->size[1] * loops->size[2];
    if (!loops->input_stride[0][WICK_INNER] || !loops->input_stride[inputs - 1][WICK_INNER]) {
        spans *= 7 * ceil(loops->size[WICK_INNER] / (8.0 * params->chunk));
        per_element += params->in_bytes / 8.0;
    }
    variant->params = PARAMS(job, *params);
    variant->call_cycles = 170;
    variant->row_cycles = (spans > 1 ? 90.0 * loops->size[1] + 26 * spans : 0) +
                          per_element * loops->size[1] * loops->size[2] * loops->size[WICK_INNER];
}

// Whether a code less its zero point can need more than 16 bits.
static bool has_wide_differences(const Job *job) {
    return job->inputs->type == I16 &&
           (job->inputs[0].quant.zero_point || job->inputs[1].quant.zero_point);
}

static LinearSum short_sum(const Job *job) {
    AddConstants add = add_constants(job->node);
    int64_t offset = (2 * job->output.quant.zero_point + 1) * (INT64_C(1) << (add.shift - 1));
    for (int i = 0; i < 2; i++) offset -= (int64_t)add.weights[i] * job->inputs[i].quant.zero_point;
    return (LinearSum){
        {add.weights[0], add.weights[1]}, (int32_t)(uint32_t)offset, 1 << (31 - add.shift)};
}

bool propose_helium_add(const Job *job, Variant *variant) {
    Params params;
    LinearSum sum;
    if (!is_sum(job) || !begin_params(job, 2, &params) ||
        !variant->kernel->describe(&params, &(wick_footprint){0}))
        return false;
    if (job->node->attributes.rounding == ROUND_SHORT)
        sum = short_sum(job);
    else if (params.in_bytes != 1 || !find_linear_sum(job, &sum))
        return false;
    CodeRange clamp = clamp_codes(job->node);
    int32_t numbers[] = {sum.weights[0], sum.weights[1], sum.offset,
                         sum.factor,     clamp.min,      clamp.max};
    memcpy(params.numbers, numbers, sizeof numbers);
    finish_proposal(job, &params, 2, 2, variant);
    variant->call_cycles += variant->kernel->describe == wick_helium_add_describe ? 0 : 20;
    return true;
}

bool propose_helium_multiply(const Job *job, Variant *variant) {
    const Operand *inputs = job->inputs;
    Params params;
    if (job->node->op != OP_MUL || !begin_params(job, 2, &params) || has_wide_differences(job))
        return false;
    Channel channel = {product_rescale(job->node, 0),
                       job->node->attributes.rounding == ROUND_DOUBLE, INT32_MIN, INT32_MAX};
    Variant finisher = {0};
    wick_helium_rescale rescale = finish_one(job, &channel, &finisher);
    if (rescale.form >= WICK_HELIUM_ANY_DOUBLE) return false;
    const int32_t *words = (const int32_t *)finisher.constants.data;
    int32_t numbers[] = {inputs[0].quant.zero_point,
                         inputs[1].quant.zero_point,
                         words[0],
                         rescale.form == WICK_HELIUM_SHORT ? INT32_MAX : words[GROUP],
                         rescale.zero_point,
                         rescale.min,
                         rescale.max};
    memcpy(params.numbers, numbers, sizeof numbers);
    params.operation = rescale.form >= WICK_HELIUM_NEAREST;
    finish_proposal(job, &params, 2, 2, variant);
    return true;
}

bool propose_helium_extreme(const Job *job, Variant *variant) {
    Op op = job->node->op;
    int inputs = op == OP_CLAMP ? 1 : 2;
    Params params;
    if ((op != OP_CLAMP && op != OP_MINIMUM && op != OP_MAXIMUM) ||
        !begin_params(job, inputs, &params))
        return false;
    params.operation = op == OP_CLAMP     ? WICK_HELIUM_CLAMP
                       : op == OP_MINIMUM ? WICK_HELIUM_MINIMUM
                                          : WICK_HELIUM_MAXIMUM;
    CodeRange clamp = clamp_codes(job->node);
    params.numbers[0] = clamp.min, params.numbers[1] = clamp.max;
    finish_proposal(job, &params, inputs, 6.0 * params.in_bytes / VECTOR_BYTES, variant);
    return true;
}

bool propose_helium_table(const Job *job, Variant *variant) {
    bool narrow = job->inputs->type == I8;
    Params params;
    if ((job->node->op != OP_TABLE && !(narrow && is_plain_conversion(job->node))) ||
        !begin_params(job, 1, &params))
        return false;
    int count = narrow ? 256 : TABLE_POINTS;
    void *table = pool_alloc(job->pool, (size_t)count, params.out_bytes);
    for (int i = 0; i < count; i++)
        element_set(job->output.type, table, (size_t)(narrow ? i ^ 128 : i),
                    (double)tabulated(job, i + INT8_MIN));
    variant->constants = (Bytes){table, (size_t)count * params.out_bytes};
    finish_proposal(job, &params, 1, narrow ? 0.7 + 0.2 * params.out_bytes : 4, variant);
    return true;
}

static Rescale set_rescaled_sum(const Job *job, Params *params) {
    AddConstants add = add_constants(job->node);
    bool twice = job->node->attributes.rounding == ROUND_DOUBLE;
    params->operation = twice ? WICK_HELIUM_DOUBLE_SUM : WICK_HELIUM_NEAREST_SUM;
    params->numbers[2] = add.left_shift;
    for (int i = 0; i < 2; i++) {
        params->numbers[3 + 2 * i] = add.operands[i].multiplier;
        params->numbers[4 + 2 * i] = 31 - add.operands[i].shift;
    }
    params->numbers[7] = job->node->op == OP_SUB ? -1 : 1;
    return add.result;
}

bool propose_helium_arithmetic(const Job *job, Variant *variant) {
    static const double front_cycles[] = {1, 1.6, 5, 10, 6, 11};
    const Node *node = job->node;
    int inputs = node->op == OP_CONVERT ? 1 : 2;
    Params params;
    if (!begin_params(job, inputs, &params) || (inputs == 2 && has_wide_differences(job)))
        return false;
    for (int i = 0; i < inputs; i++) params.numbers[i] = job->inputs[i].quant.zero_point;
    Channel channel = {.twice = node->attributes.rounding == ROUND_DOUBLE, INT32_MIN, INT32_MAX};
    if (is_plain_conversion(node)) {
        channel.rescale = convert_rescale(node, 0);
    } else if (node->op == OP_MUL) {
        params.operation = WICK_HELIUM_PRODUCT;
        channel.rescale = product_rescale(node, 0);
    } else if (node->op == OP_PRELU) {
        params.operation = WICK_HELIUM_NEAREST_PRELU + channel.twice;
        any_form_words(&(Channel){prelu_constants(node).positive, channel.twice},
                       &params.numbers[2]);
        any_form_words(&(Channel){prelu_constants(node).negative, channel.twice},
                       &params.numbers[5]);
        channel = (Channel){rescale_of(1, ROUND_NEAREST, false)};
    } else if (is_sum(job) && node->attributes.rounding != ROUND_SHORT) {
        channel.rescale = set_rescaled_sum(job, &params);
    } else {
        return false;
    }
    params.rescale = finish_one(job, &channel, variant);
    double finishing = finish_cycles(&params.rescale, GROUP, params.chunk, GROUP) + 220;
    finish_proposal(job, &params, inputs,
                    front_cycles[params.operation] + finishing / (GROUP * params.chunk), variant);
    return true;
}

// Vector floats flush tiny numbers to zero, which ordinary scales make harmless.
bool propose_helium_convert(const Job *job, Variant *variant) {
    bool quantises = job->inputs->type == F32;
    const Operand *codes = quantises ? &job->output : job->inputs;
    float scale = codes->quant.scale;
    if (!is_plain_conversion(job->node) || !has_vector_codes(codes) || scale < 0x1p-100F ||
        scale > 0x1p100F ||
        (quantises ? job->node->attributes.rounding == ROUND_DOUBLE : job->output.type != F32))
        return false;
    wick_helium_convert_params params = {job->loops, quantises ? 1 / scale : scale,
                                         codes->quant.zero_point, element_bytes(job->inputs),
                                         element_bytes(&job->output)};
    const uint32_t *size = job->loops.size;
    variant->params = PARAMS(job, params);
    variant->call_cycles = 150;
    variant->row_cycles =
        (double)size[1] * size[2] * (60 + (quantises ? 3.5 : 2) * size[WICK_INNER]);
    return true;
}

#include <stdlib.h>

#include "backends/cortex_m/scalar/scalar.h"

enum { CODES = 256 };

bool make_pointwise(const Job *job, wick_pointwise *params) {
    int inputs = data_input_count(job->node);
    if (inputs > 2 || !is_code(&job->output)) return false;
    CodeRange clamp = clamp_codes(job->node);
    params->loops = job->loops;
    params->min = (int16_t)clamp.min, params->max = (int16_t)clamp.max;
    params->in_bytes = element_bytes(job->inputs);
    params->out_bytes = element_bytes(&job->output);
    for (int i = 0; i < inputs; i++) {
        if (!is_code(&job->inputs[i]) || job->inputs[i].type != job->inputs->type) return false;
        params->zero_points[i] = (int8_t)job->inputs[i].quant.zero_point;
    }
    return clamp.min <= clamp.max;
}

void set_pointwise_costs(const Job *job, Variant *variant, double element_cycles) {
    const uint32_t *size = job->loops.size;
    variant->call_cycles = 110;
    variant->row_cycles = (double)size[1] * size[2] * (80 + size[WICK_INNER] * element_cycles);
}

static bool set_params(const Job *job, Variant *variant, const wick_pointwise *params,
                       double baseline_cycles, double mainline_cycles) {
    variant->params = PARAMS(job, *params);
    set_pointwise_costs(job, variant,
                        job->target->cpu->baseline ? baseline_cycles : mainline_cycles);
    return true;
}

// The record for a result, from a sum that stays within `reach` of zero.
static bool make_result(const Job *job, Rescale rescale, int64_t reach, wick_pointwise *params) {
    Staircase staircase = {rescale,
                           job->node->attributes.rounding,
                           job->output.quant.zero_point,
                           {params->min, params->max},
                           -reach,
                           reach};
    return make_exact_record(&staircase, &params->result, NULL);
}

static int64_t reach_of(const Operand *operand) {
    return operand->type == I8 ? UINT8_MAX : -INT16_MIN;
}

static int sign_of(const Job *job, int operand) {
    return operand && job->node->op == OP_SUB ? -1 : 1;
}

// ROUND_SHORT is such a weighted sum by definition, and needs no search.
static bool scale_short_add(const Job *job, int drop, int shift, wick_pointwise *params) {
    AddConstants add = add_constants(job->node);
    if (shift < add.shift) return false;
    int64_t offset = job->output.quant.zero_point * (INT64_C(1) << shift) + (1 << (shift - 1));
    int64_t reach = 0;
    for (int i = 0; i < 2; i++) {
        int64_t weight = add.weights[i] * (INT64_C(1) << (shift - add.shift));
        if (MAX(weight, -weight) > INT32_MAX >> drop) return false;
        params->weights[i] = (int32_t)(weight * (1 << drop));
        offset -= weight * params->zero_points[i];
        reach += MAX(weight, -weight) * -type_info[job->inputs[i].type].min;
    }
    params->offset = (int32_t)offset;
    return reach + MAX(offset, -offset) <= INT32_MAX;
}

// The reference's result for every pair of codes.
static const int8_t *add_results(Pool *pool, const Job *job, const wick_pointwise *params) {
    AddConstants add = add_constants(job->node);
    Rounding rounding = job->node->attributes.rounding;
    int64_t terms[2][CODES];
    for (int i = 0; i < 2 * CODES; i++) {
        int operand = i / CODES, centred = i % CODES + INT8_MIN - params->zero_points[operand];
        terms[operand][i % CODES] =
            sign_of(job, operand) * rescale_apply(centred * (INT64_C(1) << add.left_shift),
                                                  add.operands[operand], rounding, false);
    }
    int8_t *results = NEW_ARRAY(pool, int8_t, CODES * CODES);
    for (int i = 0; i < CODES * CODES; i++) {
        int64_t code =
            job->output.quant.zero_point +
            rescale_apply(terms[0][i / CODES] + terms[1][i % CODES], add.result, rounding, false);
        results[i] = (int8_t)CLAMP(code, params->min, params->max);
    }
    return results;
}

// Each pair of codes bounds the offset from both sides, unless its result is at a clamp.
static bool fit_offset(const int8_t *results, int drop, int shift, wick_pointwise *params) {
    int64_t reach = (llabs(params->weights[0]) + llabs(params->weights[1])) * -INT8_MIN >> drop;
    int64_t least = reach - INT32_MAX + 2, most = -least, unit = INT64_C(1) << shift;
    for (int64_t a = INT8_MIN; a <= INT8_MAX && least <= most; a++) {
        for (int64_t b = INT8_MIN; b <= INT8_MAX; b++, results++) {
            int64_t offset = *results * unit - (a * params->weights[0] >> drop) -
                             (b * params->weights[1] >> drop);
            if (*results > params->min) least = MAX(least, offset);
            if (*results < params->max) most = MIN(most, offset + unit - 1);
        }
    }
    params->offset = (int32_t)least;
    return least <= most;
}

bool fit_add(const Job *job, int drop, int shift, wick_pointwise *params) {
    params->shift = (uint8_t)shift;
    if (job->node->attributes.rounding == ROUND_SHORT)
        return scale_short_add(job, drop, shift, params);
    if (job->inputs->type != I8 || job->output.type != I8) return false;
    double weights[2];
    for (int i = 0; i < 2; i++) {
        weights[i] = ldexp(add_gain(job->node, i), shift + drop);
        if (!(weights[i] < INT32_MAX - 2)) return false;
    }
    Pool *pool = pool_new(job->pool->cx);
    const int8_t *results = add_results(pool, job, params);
    static const int nudges[] = {0, 1, -1};
    bool found = false;
    for (int i = 0; i < (drop ? 1 : 9) && !found; i++) {
        params->weights[0] = (int32_t)lround(weights[0]) + nudges[i % 3];
        params->weights[1] = sign_of(job, 1) * ((int32_t)lround(weights[1]) + nudges[i / 3]);
        found = fit_offset(results, drop, shift, params);
    }
    pool_free(pool);
    return found;
}

// The most bits below the code that leave room for any sum.
static int finest_shift(const Job *job) {
    if (job->node->attributes.rounding == ROUND_SHORT) return add_constants(job->node).shift;
    double reach = fabs((double)job->output.quant.zero_point) + 1;
    for (int i = 0; i < 2; i++)
        reach += (abs(job->inputs[i].quant.zero_point) - INT8_MIN) * add_gain(job->node, i);
    return (int)CLAMP(31 - log2(reach), 1, 30);
}

bool propose_scalar_add(const Job *job, Variant *variant) {
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    return is_sum(job) && make_pointwise(job, params) &&
           MAX(params->in_bytes, params->out_bytes) == variant->kernel->setting &&
           fit_add(job, 0, finest_shift(job), params) && set_params(job, variant, params, 33, 21);
}

bool propose_scalar_add_exact(const Job *job, Variant *variant) {
    Rounding rounding = job->node->attributes.rounding;
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    if (!is_sum(job) || rounding == ROUND_SHORT || !make_pointwise(job, params)) return false;
    AddConstants add = add_constants(job->node);
    int64_t reach = (int64_t)UINT8_MAX << add.left_shift;
    wick_exact_record records[2];
    for (int i = 0; i < 2; i++) {
        Staircase term = {add.operands[i], rounding, 0, {INT32_MIN, INT32_MAX}, -reach, reach};
        if (!make_exact_record(&term, &records[i], NULL)) return false;
    }
    params->shift = (uint8_t)add.left_shift;
    params->weights[1] = sign_of(job, 1);
    variant->constants = PARAMS(job, records);
    return make_result(job, add.result, reach + 2, params) &&
           set_params(job, variant, params, 150, 60);
}

bool make_product(const Job *job, wick_pointwise *params) {
    return job->node->op == OP_MUL && make_pointwise(job, params) &&
           make_result(job, product_rescale(job->node, 0),
                       reach_of(job->inputs) * reach_of(job->inputs), params);
}

bool propose_scalar_mul(const Job *job, Variant *variant) {
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    return make_product(job, params) && set_params(job, variant, params, 72, 32);
}

bool propose_scalar_convert(const Job *job, Variant *variant) {
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    return is_plain_conversion(job->node) && make_pointwise(job, params) &&
           make_result(job, convert_rescale(job->node, 0), reach_of(job->inputs), params) &&
           set_params(job, variant, params, 60, 25);
}

bool propose_scalar_prelu(const Job *job, Variant *variant) {
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    if (job->node->op != OP_PRELU || !make_pointwise(job, params)) return false;
    PreluConstants k = prelu_constants(job->node);
    int64_t reach = reach_of(job->inputs);
    if (!make_result(job, k.negative, reach * reach, params)) return false;
    variant->constants = PARAMS(job, params->result);
    return make_result(job, k.positive, reach, params) && set_params(job, variant, params, 76, 36);
}

// The operands and the result of a `where` have one encoding, so that codes are only copied.
bool propose_scalar_where(const Job *job, Variant *variant) {
    if (job->node->op != OP_WHERE || job->inputs->type != BOOL) return false;
    wick_pointwise params = {job->loops, .out_bytes = element_bytes(&job->output)};
    return set_params(job, variant, &params, 22, 16);
}

static bool is_byte(const Operand *operand) {
    return element_bytes(operand) == 1;
}

bool propose_scalar_table(const Job *job, Variant *variant) {
    const Node *node = job->node;
    bool unary = (node->op == OP_TABLE && job->inputs->type == I8) || node->op == OP_CLAMP ||
                 (is_plain_conversion(node) && is_quantised(&job->output.quant));
    if (!unary || !is_byte(job->inputs) || !is_byte(&job->output)) return false;
    wick_pointwise *params = NEW(job->pool, wick_pointwise);
    params->loops = job->loops;
    params->in_bytes = params->out_bytes = 1;
    uint8_t table[CODES];
    for (int i = 0; i < CODES; i++)
        table[i] = (uint8_t)tabulated(job, job->inputs->type == I8 ? (int8_t)i : i);
    variant->constants = PARAMS(job, table);
    bool adjacent =
        job->loops.input_stride[0][WICK_INNER] == 1 && job->loops.output_stride[WICK_INNER] == 1;
    return set_params(job, variant, params, adjacent ? 6.7 : 11, adjacent ? 4.2 : 11);
}

bool propose_scalar_curve(const Job *job, Variant *variant) {
    if (job->node->op != OP_TABLE || job->inputs->type != I16 || job->output.type != I16)
        return false;
    const Value *table = node_input(job->node, 1);
    variant->constants = (Bytes){table->data, value_bytes(table)};
    wick_pointwise params = {job->loops, .in_bytes = 2, .out_bytes = 2};
    return set_params(job, variant, &params, 28, 20);
}

// Integer reductions, top_k, matrix products, softmax and norms.
#include "backends/cortex_m/portable/portable.h"
#include "base/writer.h"
#include "ir/arithmetic_rows.h"
#include "kernels/portable/wick_portable_rows.h"
#include "kernels/portable/wick_portable_sums.h"
#include "kernels/portable/wick_portable_top_k.h"

static wick_rescale sum_rescale(const Job *job) {
    const Node *node = job->node;
    if (!is_quantised(&job->output.quant)) return unit_rescale();
    if (node->op == OP_AVERAGE_POOL)
        return device_rescale(average_rescale(node, job->block.count), ROUND_NEAREST, false);
    return device_rescale(reduce_rescale(node), node->attributes.rounding,
                          accumulator_is_wide(node));
}

bool propose_portable_reduce(const Job *job, Variant *variant) {
    if (job->inputs->type == F32) return false;
    const Block *block = &job->block;
    int kind = reduction_kind(job);
    // Totals between calls have 32 bits, and are worth their scratch only for a longer input.
    bool accumulates = block->outer == 1 && block->count > 8 && block->inner > 1 &&
                       kind != WICK_REDUCE_ARGMAX && !accumulator_is_wide(job->node);
    wick_portable_reduce_params params = {reduction_of(job, accumulates), source_of(job->inputs),
                                          sink_of_job(job), kind};
    if (kind == WICK_REDUCE_SUM) params.rescale = sum_rescale(job);
    variant->params = PARAMS(job, params);
    set_costs(job, variant, block->inner * (100 + 40.0 * block->count / params.shape.lines));
    return true;
}

bool propose_portable_top_k(const Job *job, Variant *variant) {
    const Block *block = &job->block;
    wick_portable_top_k_params params = {reduction_of(job, false), source_of(job->inputs),
                                         block->gathered, job->node->attributes.reversed != 0};
    variant->params = PARAMS(job, params);
    set_costs(job, variant, 50.0 * block->inner * block->count * block->gathered);
    return true;
}

bool propose_portable_matmul(const Job *job, Variant *variant) {
    const Node *node = job->node;
    if (job->output.type == F32) return false;
    wick_portable_matmul_params params = {job->matmul,
                                          {source_of(&job->inputs[0]), source_of(&job->inputs[1])},
                                          sink_of_job(job),
                                          unit_rescale()};
    if (is_quantised(&job->output.quant))
        params.rescale = device_rescale(product_rescale(node, 0), node->attributes.rounding,
                                        accumulator_is_wide(node));
    variant->params = PARAMS(job, params);
    set_costs(
        job, variant,
        job->matmul.columns *
            (170 + (job->inputs[0].type == job->inputs[1].type ? 11.0 : 60.0) * job->matmul.depth));
    return true;
}

static bool has_short_codes(const Job *job) {
    return is_quantised(&job->output.quant) && is_quantised(&job->inputs->quant) &&
           type_info[job->inputs->type].bytes <= 2;
}

bool propose_portable_softmax(const Job *job, Variant *variant) {
    if (job->node->op != OP_SOFTMAX || !has_short_codes(job)) return false;
    Rounding rounding = job->node->attributes.rounding;
    bool sixteen = job->inputs->type == I16;
    SoftmaxConstants k = {0};
    softmax_constants(job->node, &k);
    wick_portable_softmax_params params = {{job->block.outer, job->block.count},
                                           source_of(job->inputs),
                                           sink_of_job(job),
                                           device_rescale(k.input, rounding, false),
                                           device_rescale(k.result, rounding, false),
                                           k.shift,
                                           rounding == ROUND_DOUBLE && !sixteen};
    Writer constants = {job->pool};
    if (params.lite) {
        write_bytes(&constants, k.exps, sizeof k.exps);
    } else {
        write_bytes(&constants, k.reciprocal_curve, sizeof k.reciprocal_curve);
        if (sixteen) write_bytes(&constants, k.exp_curve, sizeof k.exp_curve);
        for (int i = 0; !sixteen && i < COUNT_OF(k.exps); i++)
            write_bytes(&constants, &(int16_t){(int16_t)k.exps[i]}, sizeof(int16_t));
    }
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant, 400 + (sixteen ? 150.0 : 55.0) * job->block.count);
    return true;
}

bool propose_portable_norm(const Job *job, Variant *variant) {
    if (job->node->op == OP_SOFTMAX || !has_short_codes(job)) return false;
    const NormConstants *k = norm_constants(job->pool, job->node);
    wick_portable_norm_params params = {{job->block.outer, job->block.count},
                                        source_of(job->inputs),
                                        sink_of_job(job),
                                        device_rescale(k->mean, ROUND_NEAREST, false),
                                        device_rescale(k->square, ROUND_NEAREST, false),
                                        k->left_shift,
                                        k->square_shift,
                                        k->epsilon,
                                        k->shift};
    Writer constants = {job->pool};
    write_bytes(&constants, k->gains, job->block.count * sizeof *k->gains);
    write_bytes(&constants, k->offsets, job->block.count * sizeof *k->offsets);
    write_bytes(&constants, k->rsqrt_curve, sizeof k->rsqrt_curve);
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&constants);
    set_costs(job, variant, 500 + 65.0 * job->block.count);
    return true;
}

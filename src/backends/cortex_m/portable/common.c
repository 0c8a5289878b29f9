// Turns a job's facts into the forms that the kernels of every set share.
#include "backends/cortex_m/portable/portable.h"
#include "kernels/portable/wick_portable_sums.h"

wick_source source_of(const Operand *operand) {
    return (wick_source){operand->type, operand->quant.zero_point};
}

wick_sink sink_of_job(const Job *job) {
    const Operand *output = &job->output;
    CodeRange range = clamp_codes(job->node);
    bool plain = !is_quantised(&output->quant) && job->node->op != OP_CONVERT;
    // Plain numbers wrap to their own width, so only the node's clamp bounds them.
    if (plain && output->type != BOOL && output->type != F32) {
        if (job->node->attributes.min == -INFINITY) range.min = INT32_MIN;
        if (job->node->attributes.max == INFINITY) range.max = INT32_MAX;
    }
    return (wick_sink){output->type, output->quant.zero_point, range.min, range.max, plain};
}

wick_rescale device_rescale(Rescale rescale, Rounding rounding, bool wide) {
    if (wide) return (wick_rescale){rescale.multiplier >> 16, rescale.shift - 16, .wide = true};
    int second_shift = rounding == ROUND_DOUBLE ? MAX(rescale.shift - 31, 0) : 0;
    return (wick_rescale){rescale.multiplier, rescale.shift - second_shift, second_shift};
}

wick_rescale unit_rescale(void) {
    return (wick_rescale){.multiplier = 1};
}

void set_costs(const Job *job, Variant *variant, double row_cycles) {
    enum { CALL_CYCLES = 120 };
    variant->call_cycles = CALL_CYCLES;
    variant->row_cycles = row_cycles * (job->target->cpu->baseline ? 2 : 1);
}

double loop_elements(const wick_loops *loops) {
    return (double)loops->size[1] * loops->size[2] * loops->size[3];
}

bool needs_float(const Job *job) {
    bool unscales = job->node->op == OP_CONVERT && is_quantised(&job->inputs->quant) &&
                    !is_quantised(&job->output.quant);
    return unscales || job->output.type == F32 || job->inputs->type == F32;
}

int data_input_count(const Node *node) {
    return node->op == OP_TABLE ? 1 : node->inputs.count;
}

bool is_plain_conversion(const Node *node) {
    return node->op == OP_CONVERT && !node_input(node, 0)->quant.scales &&
           !node_result(node)->quant.scales;
}

int64_t tabulated(const Job *job, int code) {
    const Node *node = job->node;
    if (node->op == OP_TABLE) {
        const Value *table = node_input(node, 1);
        return (int64_t)element_get(table->type, table->data, (size_t)(code - INT8_MIN));
    }
    int64_t result = code - job->inputs->quant.zero_point;
    if (node->op == OP_CONVERT)
        result = rescale_apply(result, convert_rescale(node, 0), node->attributes.rounding, false);
    CodeRange clamp = clamp_codes(node);
    return CLAMP(result + job->output.quant.zero_point, clamp.min, clamp.max);
}

wick_reduction reduction_of(const Job *job, bool accumulates) {
    const Block *block = &job->block;
    return (wick_reduction){block->outer, block->count, block->inner,
                            accumulates ? block->lines : 1};
}

int reduction_kind(const Job *job) {
    bool quantised = is_quantised(&job->output.quant);
    switch (job->node->op) {
    case OP_MAX_POOL:
    case OP_REDUCE_MAX: return WICK_REDUCE_MAX;
    case OP_REDUCE_MIN: return WICK_REDUCE_MIN;
    case OP_ARGMAX: return WICK_REDUCE_ARGMAX;
    case OP_SUM: return WICK_REDUCE_SUM;
    default: break;
    }
    if (!quantised) return WICK_REDUCE_PLAIN_MEAN;
    bool divided =
        job->node->op == OP_AVERAGE_POOL && job->node->attributes.rounding == ROUND_DOUBLE;
    return divided ? WICK_REDUCE_DIVIDED : WICK_REDUCE_SUM;
}

wick_recurrence recurrence_of(const Job *job) {
    const int *dims = node_result(job->node)->shape.dims;
    bool batch_first = job->node->attributes.transposed;
    return (wick_recurrence){dims[batch_first],
                             dims[!batch_first],
                             dims[2],
                             job->node->op == OP_LSTM ? 4 : 3,
                             job->node->attributes.reversed,
                             batch_first};
}

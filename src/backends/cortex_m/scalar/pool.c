#include "backends/cortex_m/scalar/scalar.h"
#include "kernels/scalar/wick_scalar_argmax.h"
#include "kernels/scalar/wick_scalar_pool.h"

static wick_pooling pooling_of(const Kernel *kernel) {
    return (wick_pooling)(kernel->setting % POOL_WITH_DSP);
}

static Type type_of(const Kernel *kernel) {
    return kernel->setting & POOL_INT16 ? I16 : I8;
}

static bool keeps_totals(const Kernel *kernel) {
    return pooling_of(kernel) == WICK_SUM || type_of(kernel) == I16;
}

static bool suits(const Job *job, const Kernel *kernel) {
    Op op = job->node->op;
    bool sums = op == OP_AVERAGE_POOL || op == OP_MEAN || op == OP_SUM;
    return is_code(job->inputs) && is_code(&job->output) && job->inputs->type == type_of(kernel) &&
           job->output.type == type_of(kernel) &&
           (pooling_of(kernel) == WICK_SUM ? sums && !accumulator_is_wide(job->node)
                                           : op == OP_MAX_POOL || op == OP_REDUCE_MAX);
}

// A multiplier just over 1 / count takes ties away from zero, and is too near to move anything
// else.
static Rescale division_by(int count) {
    int shift = 30;
    while (INT64_C(1) << (shift - 30) < count) shift++;
    return (Rescale){(int32_t)((INT64_C(1) << shift) / count + 1), shift};
}

static bool make_mean(const Job *job, int count, wick_mean *mean) {
    const Node *node = job->node;
    int zero = job->inputs->quant.zero_point, divisor = MAX(count, 1);
    Staircase s = {.rounding = ROUND_NEAREST,
                   .zero_point = job->output.quant.zero_point,
                   .clamp = clamp_codes(node)};
    const TypeInfo *type = &type_info[job->inputs->type];
    if (node->op == OP_MAX_POOL || node->op == OP_REDUCE_MAX) {
        s.rescale = (Rescale){1 << 30, 30}, s.low = type->min, s.high = type->max;
        mean->start = (int32_t)type->min;
        return make_exact_record(&s, &mean->record, NULL);
    }
    if (node->op != OP_AVERAGE_POOL) {
        s.rescale = reduce_rescale(node), s.rounding = node->attributes.rounding;
    } else if (node->attributes.rounding != ROUND_DOUBLE) {
        s.rescale = average_rescale(node, divisor);
    } else {
        if (count > 1 << (28 - 8 * type->bytes)) return false;
        s.rescale = division_by(divisor);
        s.zero_point = 0;
        zero = count ? 0 : -zero;
    }
    s.low = (type->min - zero) * divisor, s.high = (type->max - zero) * divisor;
    mean->start = -zero * (node->attributes.rounding == ROUND_DOUBLE && !count ? 1 : count);
    return make_exact_record(&s, &mean->record, NULL);
}

// For one result pixel: with `pixels` to read, and to finish.
static double reading_cycles(const Kernel *kernel, int channels, int rows, int columns) {
    if (!(kernel->setting & POOL_WITH_DSP))
        return rows * (channels * (10 + 8.0 * columns) + 12 * columns);
    int groups = CEIL_DIV(channels, 8);
    return 30 + groups * (40 + rows * (6 + 12.0 * columns));
}

static double finishing_cycles(const Job *job, const Kernel *kernel, int channels) {
    int each = !keeps_totals(kernel) ? 2 : job->target->cpu->baseline ? 64 : 34;
    return 90 + (double)channels * each;
}

bool propose_pool(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    const wick_window *w = &job->window;
    if (!suits(job, kernel)) return false;
    CodeRange clamp = clamp_codes(job->node);
    wick_layer *layer = NEW(job->pool, wick_layer);
    layer->window = *w;
    layer->min = (int16_t)clamp.min, layer->max = (int16_t)clamp.max;
    layer->in_bytes = layer->out_bytes = element_bytes(job->inputs);
    layer->shared_record = pooling_of(kernel) == WICK_MAX || padded_share(w) == 0;
    if (clamp.min > clamp.max || !kernel->describe(layer, &(wick_footprint){0})) return false;
    Writer out = {job->pool};
    int taps = w->height * w->width;
    for (int count = layer->shared_record ? taps : 0; keeps_totals(kernel) && count <= taps;
         count++)
        if (!make_mean(job, count, write_zeros(&out, sizeof(wick_mean)))) return false;
    variant->params = PARAMS(job, *layer);
    variant->constants = written_bytes(&out);
    variant->call_cycles = 50;
    variant->row_cycles =
        w->out.width * (90 + reading_cycles(kernel, w->in.channels, w->height, w->width) +
                        finishing_cycles(job, kernel, w->in.channels));
    return true;
}

bool propose_reduce(const Job *job, Variant *variant) {
    const Kernel *kernel = variant->kernel;
    const Block *block = &job->block;
    if (!suits(job, kernel)) return false;
    CodeRange clamp = clamp_codes(job->node);
    wick_reduce *params = NEW(job->pool, wick_reduce);
    params->shape = reduction_of(job, block->outer == 1);
    params->line_pixels = block->count / (int)params->shape.lines;
    params->min = (int16_t)clamp.min, params->max = (int16_t)clamp.max;
    if (clamp.min > clamp.max ||
        (keeps_totals(kernel) && !make_mean(job, block->count, &params->mean)))
        return false;
    variant->params = PARAMS(job, *params);
    variant->call_cycles = 80 + reading_cycles(kernel, block->inner, 1, 0);
    variant->row_cycles = reading_cycles(kernel, block->inner, 1, block->count) +
                          finishing_cycles(job, kernel, block->inner);
    variant->row_cycles /= params->shape.lines;
    return true;
}

bool propose_scalar_argmax(const Job *job, Variant *variant) {
    if (job->node->op != OP_ARGMAX || !is_code(job->inputs) || job->output.type != I32)
        return false;
    wick_scalar_argmax_params params = {reduction_of(job, false), element_bytes(job->inputs)};
    variant->params = PARAMS(job, params);
    variant->call_cycles = 50;
    variant->row_cycles = 12 + job->block.inner * (12 + 12.0 * job->block.count);
    return true;
}

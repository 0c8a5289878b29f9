// Reductions, matrix products, resizing, softmax and norms.
#include <string.h>

#include "backends/cortex_m/helium/helium.h"
#include "backends/cortex_m/portable/portable.h"
#include "ir/arithmetic_rows.h"
#include "kernels/helium/wick_helium_matmul.h"
#include "kernels/helium/wick_helium_resize.h"
#include "kernels/helium/wick_helium_rows.h"
#include "kernels/portable/wick_portable_sums.h"

static bool has_vector_operands(const Job *job) {
    return has_vector_codes(job->inputs) && has_vector_codes(&job->output);
}

bool propose_helium_reduce(const Job *job, Variant *variant) {
    const Node *node = job->node;
    const Block *block = &job->block;
    int kind = reduction_kind(job), bytes = element_bytes(job->inputs);
    bool average = node->op == OP_AVERAGE_POOL, raw = kind == WICK_REDUCE_DIVIDED;
    if (!has_vector_operands(job) || (kind != WICK_REDUCE_SUM && !raw) ||
        block->count >= 1 << (31 - 8 * bytes) ||
        (raw && job->inputs->quant.scale != job->output.quant.scale))
        return false;
    int reach = block->count << 8 * bytes;
    Channel channel = {average ? average_rescale(node, block->count) : reduce_rescale(node),
                       !average && node->attributes.rounding == ROUND_DOUBLE, -reach, reach};
    wick_helium_reduce_params params = {
        reduction_of(job, block->outer == 1 && block->count > 8 && block->inner > 1),
        finish_one(job, &channel, variant), -block->count * job->inputs->quant.zero_point,
        (uint32_t)bytes};
    if (raw) params.bias = params.rescale.zero_point = 0;
    variant->params = PARAMS(job, params);
    double groups = pieces(block->inner, GROUP), lines = params.shape.lines;
    double ends = 200 + groups * 24;
    variant->call_cycles = 70 + (lines > 1 ? groups * 18 : 0);
    variant->row_cycles = (ends + groups * block->count * (1 + 2 * bytes)) / lines;
    if (block->inner == 1) variant->row_cycles = 20 + block->count * bytes / 8.0;
    return true;
}

// A kernel row's `setting` is the most rows in a tile.
bool propose_helium_matmul(const Job *job, Variant *variant) {
    const wick_matmul *m = &job->matmul;
    const Operand *inputs = job->inputs;
    if (!has_vector_operands(job) || !has_vector_codes(&inputs[1]) || inputs[0].type != I8 ||
        inputs[1].type != I8 || m->depth >= 1 << 15)
        return false;
    int reach = (int)m->depth << 16, rows = even_tile((int)m->rows, variant->kernel->setting);
    Channel channel = {product_rescale(job->node, 0),
                       job->node->attributes.rounding == ROUND_DOUBLE, -reach, reach};
    wick_helium_matmul_params params = {
        job->matmul,
        finish_one(job, &channel, variant),
        {(int8_t)inputs[0].quant.zero_point, (int8_t)inputs[1].quant.zero_point},
        (uint8_t)rows};
    variant->params = PARAMS(job, params);
    double groups = pieces(m->columns, GROUP), vectors = pieces(m->depth, VECTOR_BYTES);
    double packing = groups * (400 + vectors * (m->transposed ? 200 : 360));
    variant->call_cycles = 200 + packing * (1 - 1.0 / rows);
    variant->row_cycles = packing / rows + 10 + groups * (22 + vectors * 17);
    return true;
}

bool propose_helium_matmul_wide(const Job *job, Variant *variant) {
    const wick_matmul *m = &job->matmul;
    for (int i = 0; i < 2; i++)
        if (job->inputs[i].type != I16 || job->inputs[i].quant.zero_point) return false;
    if (!has_vector_operands(job) || m->depth > 1 << 16) return false;
    wick_helium_wide_channel channel = wide_channel(product_rescale(job->node, 0), 0);
    wick_helium_matmul_wide_params params = {job->matmul, channel.multiplier, channel.shift,
                                             (int16_t)job->output.quant.zero_point,
                                             element_bytes(&job->output)};
    variant->params = PARAMS(job, params);
    double packing = m->columns * (m->transposed ? 40 : 80 + 1.5 * m->depth);
    variant->call_cycles = 100 + packing;
    variant->row_cycles =
        packing / m->rows + pieces(m->columns, 2) * (38 + 4 * pieces(m->depth, 8));
    variant->row_multiple = 2;
    return true;
}

bool propose_helium_resize(const Job *job, Variant *variant) {
    if (job->inputs->type != I8 || job->output.type != I8 || !propose_portable_resize(job, variant))
        return false;
    bool twice = job->node->attributes.rounding == ROUND_DOUBLE;
    wick_helium_resize_params params = {.twice = twice};
    memcpy(&params.geometry, variant->params.data, sizeof params.geometry);
    // TensorFlow Lite's shift by 20 comes after a multiply by exactly 1.
    int32_t lite[] = {1, 1 << 30, -20};
    memcpy(params.rescale, lite, sizeof lite);
    if (!twice) any_form_words(&(Channel){bilinear_rescale(job->node)}, params.rescale);
    variant->params = PARAMS(job, params);
    variant->row_cycles = job->window.out.width * (160 + 4.0 * job->window.out.channels);
    return true;
}

static wick_helium_vectors vectors_of(const Job *job) {
    CodeRange clamp = clamp_codes(job->node);
    return (wick_helium_vectors){{job->block.outer, job->block.count},
                                 element_bytes(job->inputs),
                                 element_bytes(&job->output),
                                 (int16_t)job->output.quant.zero_point,
                                 (int16_t)clamp.min,
                                 (int16_t)clamp.max};
}

// The portable kernel's tables serve as they are.
bool propose_helium_softmax(const Job *job, Variant *variant) {
    enum { MOST_EXPS = 4095 }; // that sum to 31 bits, in TensorFlow Lite's units
    Rounding rounding = job->node->attributes.rounding;
    if (!has_vector_operands(job) || (rounding == ROUND_DOUBLE && job->block.count > MOST_EXPS) ||
        !propose_portable_softmax(job, variant))
        return false;
    SoftmaxConstants k = {0};
    softmax_constants(job->node, &k);
    bool sixteen = job->inputs->type == I16, twice = rounding == ROUND_DOUBLE;
    wick_helium_softmax_params params = {vectors_of(job),
                                         .result = device_rescale(k.result, rounding, false),
                                         (int16_t)k.shift, twice && !sixteen, twice};
    if (sixteen) any_form_words(&(Channel){k.input, twice}, params.input);
    variant->params = PARAMS(job, params);
    variant->call_cycles = variant->kernel->describe == wick_helium_softmax_describe ? 60 : 70;
    variant->row_cycles = 220 + (sixteen ? 14 : 5.5) * job->block.count;
    return true;
}

bool propose_helium_norm(const Job *job, Variant *variant) {
    int count = job->block.count, zero_point = job->inputs->quant.zero_point;
    if (job->node->op == OP_SOFTMAX || !has_vector_operands(job) ||
        (job->inputs->type == I16 && zero_point))
        return false;
    const NormConstants *k = norm_constants(job->pool, job->node);
    wick_helium_norm_params params = {vectors_of(job),
                                      device_rescale(k->mean, ROUND_NEAREST, false),
                                      device_rescale(k->square, ROUND_NEAREST, false),
                                      zero_point,
                                      k->left_shift,
                                      k->square_shift,
                                      k->epsilon,
                                      k->shift};
    Writer out = {job->pool};
    for (int first = 0; first < count; first += 4)
        for (int i = 0; i < 8; i++)
            write_u32(&out,
                      (uint32_t)(i < 4 ? k->gains : k->offsets)[MIN(first + i % 4, count - 1)]);
    write_bytes(&out, k->rsqrt_curve, sizeof k->rsqrt_curve);
    variant->params = PARAMS(job, params);
    variant->constants = written_bytes(&out);
    variant->call_cycles = 50;
    variant->row_cycles = 330 + 5.5 * count;
    return true;
}

// The cortex_m:: operators, which are CMSIS-NN's kernels: int8, with two roundings, and with
// multipliers and shifts in place of scales.
#include <stdlib.h>

#include "import/pte/reader.h"

static float real_of(int code, Quant quant) {
    return (float)(code - quant.zero_point) * (is_quantised(&quant) ? quant.scale : 1);
}

static Value *looked_up(Call *call, Value *x, Value *table) {
    Value *y = BUILD(call->b, OP_TABLE, ATTRIBUTES(), x, table);
    y->type = table->type;
    y->quant = table->quant;
    return y;
}

static Value *with_offset(Call *call, Value *x, int offset, Type type, Quant quant) {
    Value *table = build_constant(call->b->graph, type, SHAPE(256), quant, NULL);
    for (int i = 0; i < 256; i++) element_set(type, (void *)table->data, i, i - 128 + offset);
    return looked_up(call, x, table);
}

// The same codes under another encoding, where two operators disagree on what they stand for.
static Value *relabelled(Call *call, Value *x, Quant quant) {
    if (quant_equal(&x->quant, &quant)) return x;
    if (x->data) return build_constant(call->b->graph, I8, x->shape, quant, x->data);
    return with_offset(call, x, 0, I8, quant);
}

// The encoding of "self", "other" or "output", with the zero point that this operator states.
static Quant stated_encoding(Call *call, const char *role, Quant quant) {
    int absent = -arg_int(call, pool_format(call->pool, "%s_offset", role), -quant.zero_point);
    return (Quant){quant.scale != 0 ? quant.scale : 1,
                   arg_int(call, pool_format(call->pool, "%s_zero_point", role), absent)};
}

static Value *arg_codes(Call *call, const char *name) {
    Value *x = arg_tensor(call, name);
    if (x->type != I8 || call->result.type != I8) refuse(call, "it is not int8");
    return x;
}

// Hardswish adds its 3 by moving a zero point, perhaps out of int8. The operand is then widened.
static Value *operand(Call *call, const char *role) {
    Value *x = arg_codes(call, role);
    Quant quant = stated_encoding(call, role, x->quant);
    if (quant.zero_point >= INT8_MIN && quant.zero_point <= INT8_MAX)
        return relabelled(call, x, quant);
    require(call, abs(quant.zero_point) <= INT16_MAX + INT8_MIN, "a smaller zero point");
    return with_offset(call, x, -quant.zero_point, I16, (Quant){quant.scale});
}

static Quant result_encoding(const Call *call) {
    require(call, call->outputs.count == 1, "one result");
    return declared_encoding(call->scope->importer, call->outputs.items[0]);
}

// Gives the node that made `y` its clamp, whose limits are codes.
static Value *clamped(Call *call, Value *y) {
    int min = arg_int(call, "min", INT8_MIN), max = arg_int(call, "max", INT8_MAX);
    Attributes *a = &y->producer->attributes;
    if (min > INT8_MIN) a->min = real_of(MIN(min, max), y->quant);
    if (max < INT8_MAX) a->max = real_of(max, y->quant);
    return y;
}

static Value *requantised(Call *call, Value *y, Rescales rescales) {
    y->type = I8;
    y->quant = stated_encoding(call, "output", result_encoding(call));
    y->producer->attributes.rounding = ROUND_DOUBLE;
    y->producer->attributes.rescales = rescales;
    return relabelled(call, clamped(call, y), result_encoding(call));
}

// CMSIS-NN's shift is to the left of a multiplier in units of 2^-31.
static Rescale rescale_from(Call *call, double multiplier, double shift) {
    if (multiplier == 0 || shift < -31) return (Rescale){0, 31};
    require(call, multiplier >= 0x1p30 && multiplier < 0x1p31 && shift <= 30, "a valid multiplier");
    return (Rescale){(int32_t)multiplier, 31 - (int)shift};
}

static Reals numbers_in(Call *call, const char *name) {
    if (!arg_is_tensor(call, name)) return arg_reals(call, name);
    const Value *tensor = arg_tensor(call, name);
    const void *data = constant_data(call, tensor);
    Reals numbers = {0};
    for (int i = 0; i < value_elements(tensor); i++)
        VEC_PUSH(call->pool, &numbers, element_get(tensor->type, data, i));
    return numbers;
}

static Rescales read_rescales(Call *call) {
    Reals multipliers = numbers_in(call, "multipliers"), shifts = numbers_in(call, "shifts");
    require(call, shifts.count && multipliers.count == shifts.count, "a shift for each multiplier");
    Rescale *items = NEW_ARRAY(call->b->graph->pool, Rescale, shifts.count);
    for (int i = 0; i < shifts.count; i++)
        items[i] = rescale_from(call, multipliers.items[i], shifts.items[i]);
    return (Rescales){items, shifts.count};
}

static Value *import_add(Call *call) {
    static const char *const roles[] = {"self", "other", "output"};
    Rescale *items = NEW_ARRAY(call->b->graph->pool, Rescale, 3);
    for (int i = 0; i < 3; i++)
        items[i] = rescale_from(
            call, arg_real(call, pool_format(call->pool, "%s_multiplier", roles[i]), 0),
            arg_real(call, pool_format(call->pool, "%s_shift", roles[i]), 0));
    Value *x = operand(call, "self");
    return requantised(call, BUILD(call->b, OP_ADD, ATTRIBUTES(), x, operand(call, "other")),
                       (Rescales){items, 3});
}

// The variant is the operator. A matrix product's right operand is stored transposed.
static Value *import_product(Call *call) {
    Value *x = operand(call, "self"), *other = operand(call, "other");
    Attributes a = ATTRIBUTES(.transposed = call->variant == OP_MATMUL);
    return requantised(call, BUILD(call->b, call->variant, a, x, other), read_rescales(call));
}

static Value *import_extreme(Call *call) {
    Value *x = arg_codes(call, "self");
    return make_binary(call, call->variant, x, arg_codes(call, "other"));
}

static Value *import_clamp(Call *call) {
    if (arg_is_tensor(call, "min") || arg_is_tensor(call, "max"))
        refuse(call, "its limits are tensors");
    return clamped(call, BUILD(call->b, OP_CLAMP, ATTRIBUTES(), arg_codes(call, "self")));
}

static Value *import_table(Call *call) {
    Value *table = relabelled(call, arg_codes(call, "table"), result_encoding(call));
    return looked_up(call, arg_codes(call, "self"), table);
}

float softmax_scale(double multiplier, double shift) {
    double scale = multiplier * exp2(shift - 31 - 26);
    return scale < 64 ? (float)scale : 0;
}

static Value *import_softmax(Call *call) {
    Value *x = arg_codes(call, "self");
    float scale =
        softmax_scale(arg_real(call, "self_multiplier", 0), arg_real(call, "self_shift", 0));
    require(call, scale > 0, "a valid multiplier");
    if (arg_axis(call, "dim", -1, x->shape.rank) != x->shape.rank - 1)
        refuse(call, "it is not along the last axis");
    x = relabelled(call, x, (Quant){scale, x->quant.zero_point});
    Value *y = BUILD(call->b, OP_SOFTMAX, ATTRIBUTES(.rounding = ROUND_DOUBLE), x);
    y->quant = (Quant){SOFTMAX_OUTPUT_SCALE, INT8_MIN};
    return relabelled(call, y, result_encoding(call));
}

static Value *padded(Call *call, Value *x, Attributes a) {
    a.alpha = real_of(arg_int(call, "value", 0), x->quant);
    return BUILD(call->b, OP_PAD, a, x);
}

// ExecuTorch also takes a tensor for channels-last where both orders are the same in memory.
static bool counts_as_channels_last(const TensorInfo *info) {
    const int *dims = info->shape.dims;
    return info->shape.rank == 4 &&
           (dims[1] == 1 || dims[2] * dims[3] == 1 || info->strides[1] < info->strides[2]);
}

// The amounts are for four axes, in their order in memory.
static Value *import_pad(Call *call) {
    static const int place_in_memory[] = {0, 3, 1, 2};
    Value *x = arg_codes(call, "self");
    Ints before = arg_ints(call, "before"), after = arg_ints(call, "after");
    require(call, before.count == 4 && after.count == 4 && x->shape.rank <= 4, "four axes");
    bool channels_last = counts_as_channels_last(&arg_slot(call, "self")->info);
    Attributes a = ATTRIBUTES();
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int at = channels_last ? place_in_memory[axis] : 4 - x->shape.rank + axis;
        a.before[axis] = before.items[at];
        a.after[axis] = after.items[at];
    }
    return padded(call, x, a);
}

static Value *import_portable_pad(Call *call) {
    Value *x = arg_codes(call, "self");
    Ints amounts = arg_ints(call, "pad");
    require(call, amounts.count <= 2 * x->shape.rank, "pairs of amounts");
    Attributes a = ATTRIBUTES();
    for (int i = 0; i < amounts.count; i++) {
        if (amounts.items[i] < 0) refuse(call, "it crops quantised codes");
        (i % 2 ? a.after : a.before)[x->shape.rank - 1 - i / 2] = amounts.items[i];
    }
    return padded(call, x, a);
}

static Value *read_weights(Call *call, int rank, const int *perm) {
    Value *weights = arg_codes(call, "weight");
    require(call, weights->shape.rank == rank, "weights of another rank");
    if (perm) weights = build_permute(call->b, weights, perm);
    Value *constant = make_constant(call, I8, weights->shape, constant_data(call, weights));
    constant->quant.scale = 1;
    return constant;
}

static Value *read_bias(Call *call, const char *name, int count) {
    if (!arg_json(call, name)) return build_filled(call->b->graph, I32, SHAPE(count), 0);
    Value *bias = arg_tensor(call, name);
    require(call, bias->type == I32 && value_elements(bias) == count,
            "an int32 bias for each output");
    return make_constant(call, I32, SHAPE(count), constant_data(call, bias));
}

// For Helium, the file has a bias from which the input's zero point is already taken.
static Value *bias_from_sums(Call *call, const Value *weights, int zero_point) {
    Value *bias = read_bias(call, "kernel_sum", weights->shape.dims[0]);
    uint32_t *sums = (uint32_t *)bias->data; // they wrap, as on the device
    const int8_t *codes = weights->data;
    for (int i = 0; i < value_elements(weights); i++)
        sums[i / weights->shape.dims[1]] += (uint32_t)(codes[i] * zero_point);
    return bias;
}

static Value *import_linear(Call *call) {
    Value *x = operand(call, "self"), *weights = read_weights(call, 2, NULL);
    if (arg_int(call, "weight_offset", 0)) refuse(call, "its weights have a zero point");
    Value *bias = arg_json(call, "kernel_sum") ? bias_from_sums(call, weights, x->quant.zero_point)
                                               : read_bias(call, "bias", weights->shape.dims[0]);
    return requantised(call, BUILD(call->b, OP_LINEAR, ATTRIBUTES(), x, weights, bias),
                       read_rescales(call));
}

// `x` is [N,H,W,C], here and in pool().
static Value *convolve(Call *call, Op op, Value *x) {
    bool depthwise = arg_json(call, "depth_multiplier"); // its weights are [1,H,W,O]
    Value *weights = read_weights(call, 4, depthwise ? (int[]){3, 1, 2, 0} : NULL);
    int channels = weights->shape.dims[0];
    Attributes a = read_window(call);
    a.groups = x->shape.dims[3] / weights->shape.dims[3];
    if (op == OP_CONV_TRANSPOSE)
        a.shape =
            SHAPE(x->shape.dims[0], result_extent(call, 2, 0), result_extent(call, 2, 1), channels);
    return requantised(call, BUILD(call->b, op, a, x, weights, read_bias(call, "bias", channels)),
                       read_rescales(call));
}

static Value *pool(Call *call, Op op, Value *x) {
    Attributes a = read_window(call);
    pad_for_last_window(call, x, &a);
    if (op == OP_AVERAGE_POOL) a.rounding = ROUND_DOUBLE;
    return relabelled(call, clamped(call, BUILD(call->b, op, a, x)), result_encoding(call));
}

// The variant is the operator, until the helpers need it to be the number of spatial axes.
static Value *slide_window(Call *call, Value *x) {
    Op op = call->variant;
    call->variant = 2;
    return (op_info[op].quant == QUANT_WEIGHTED ? convolve : pool)(call, op, x);
}

static Value *image_operand(Call *call) {
    Value *x = operand(call, "self");
    require(call, x->shape.rank == 4 && call->result.shape.rank == 4, "four axes");
    return x;
}

static Value *import_nchw(Call *call) {
    return make_channels_first(call, slide_window(call, make_image(call, image_operand(call), 2)),
                               2);
}

static Value *import_nhwc(Call *call) {
    Value *x = image_operand(call);
    call->result.shape = shape_permuted(&call->result.shape, (int[]){0, 3, 1, 2});
    return slide_window(call, x);
}

#define PREFIX "cortex_m.quantized_"
const Operator cortex_m_operators[] = {
    {PREFIX "add", import_add},
    {PREFIX "mul", import_product, OP_MUL},
    {PREFIX "batch_matmul", import_product, OP_MATMUL},
    {PREFIX "activation", import_table},
    {PREFIX "linear", import_linear},
    {PREFIX "conv2d " PREFIX "depthwise_conv2d", import_nchw, OP_CONV},
    {PREFIX "conv2d_nhwc " PREFIX "depthwise_conv2d_nhwc", import_nhwc, OP_CONV},
    {PREFIX "transpose_conv2d", import_nchw, OP_CONV_TRANSPOSE},
    {PREFIX "transpose_conv2d_nhwc", import_nhwc, OP_CONV_TRANSPOSE},
    {PREFIX "avg_pool2d", import_nchw, OP_AVERAGE_POOL},
    {PREFIX "avg_pool2d_nhwc", import_nhwc, OP_AVERAGE_POOL},
    {PREFIX "max_pool2d", import_nchw, OP_MAX_POOL},
    {PREFIX "max_pool2d_nhwc", import_nhwc, OP_MAX_POOL},
    {"cortex_m.minimum", import_extreme, OP_MINIMUM},
    {"cortex_m.maximum", import_extreme, OP_MAXIMUM},
    {"cortex_m.softmax", import_softmax},
    {"cortex_m.pad", import_pad},
    {"cortex_m.clamp", import_clamp},
    {"cortex_m.constant_pad_nd", import_portable_pad},
    {0},
};

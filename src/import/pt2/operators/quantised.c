// The conversions that PyTorch's PT2E quantiser puts around float operators.
// A row's variant says whether it is per channel.
#include "import/pt2/expressions.h"

static const void *per_channel_data(Call *call, const char *name, Type type, int count) {
    Value *numbers = arg_operand(call, name, type);
    require(call, value_elements(numbers) == count, "a scale and a zero point for each channel");
    return constant_data(call, numbers);
}

static Quant read_quant(Call *call, const Shape *shape) {
    Quant quant = {0};
    int count = 1;
    if (call->variant) {
        require(call, shape->rank > 0, "a channel axis");
        quant.axis = arg_axis(call, "axis", 0, shape->rank);
        count = shape->dims[quant.axis];
        quant.scales = pool_copy(call->b->graph->pool, per_channel_data(call, "scales", F32, count),
                                 count * sizeof(float));
    } else {
        quant.scale = (float)arg_real(call, "scale", 0);
        quant.zero_point = arg_int(call, "zero_point", 0);
    }
    for (int i = 0; i < count; i++)
        require(call, quant_scale(&quant, i) > 0 && isfinite(quant_scale(&quant, i)),
                "positive scales");
    if (!arg_json(call, "zero_points")) return quant;
    const int32_t *zero_points = per_channel_data(call, "zero_points", I32, count);
    for (int i = 0; i < count; i++)
        if (zero_points[i] != zero_points[0])
            refuse(call, "its channels have different zero points");
    quant.zero_point = zero_points[0];
    return quant;
}

static void check_code_type(Call *call, Type type, const Quant *quant) {
    if (type == F32 || type == BOOL) refuse(call, "its codes are not integers");
    require(call,
            quant->zero_point >= type_info[type].min && quant->zero_point <= type_info[type].max,
            "a zero point within its type");
}

// The real number that a code stands for in each channel.
static Value *real_limit(Call *call, const Value *x, const Quant *quant, double code) {
    double steps = code - quant->zero_point;
    Shape shape = shape_with_rank(&(Shape){0}, x->shape.rank);
    shape.dims[quant->axis] = x->shape.dims[quant->axis];
    return make_with_number(call, OP_MUL, make_constant(call, F32, shape, quant->scales), steps);
}

static Value *import_quantize(Call *call) {
    Value *x = arg_float(call, "self");
    Type type = call->result.type;
    Quant quant = read_quant(call, &x->shape);
    check_code_type(call, type, &quant);
    double low = arg_real(call, "quant_min", -INFINITY),
           high = arg_real(call, "quant_max", INFINITY);
    if (low <= (double)type_info[type].min) low = -INFINITY;
    if (high >= (double)type_info[type].max) high = INFINITY;
    if (quant.scales) {
        if (!known_data(call->scope->importer, x))
            refuse(call, "it quantises an activation per channel");
        x = make_binary(call, OP_MAXIMUM, x, real_limit(call, x, &quant, low));
        x = make_binary(call, OP_MINIMUM, x, real_limit(call, x, &quant, high));
    }
    Value *codes = build_convert(call->b, x, type, quant, ROUND_NEAREST);
    if (quant.scales || (isinf(low) && isinf(high))) return codes;
    return make_clamp(call, codes, (low - quant.zero_point) * quant.scale,
                      (high - quant.zero_point) * quant.scale);
}

static Value *import_dequantize(Call *call) {
    Value *codes = arg_tensor(call, "self");
    Quant quant = read_quant(call, &codes->shape);
    check_code_type(call, codes->type, &quant);
    const void *data = known_data(call->scope->importer, codes);
    if (data) {
        const char *name = codes->name;
        codes = codes->data ? build_constant(call->b->graph, codes->type, codes->shape, quant, data)
                            : make_constant(call, codes->type, codes->shape, data);
        codes->quant = quant;
        if (name) name_value(call->scope->importer, codes, name);
    } else if (!codes->producer && !codes->users.count && !quant.scales) {
        codes->quant = quant; // an input that the caller quantises
    }
    if (!quant_equal(&codes->quant, &quant))
        refuse(call, "its input was not quantised with the same scale");
    return build_convert(call->b, codes, F32, (Quant){0}, ROUND_NEAREST);
}

#define PREFIX "quantized_decomposed."
const Operator quantised_operators[] = {
    {PREFIX "quantize_per_tensor " PREFIX "quantize_per_tensor.tensor", import_quantize, false},
    {PREFIX "dequantize_per_tensor " PREFIX "dequantize_per_tensor.tensor", import_dequantize,
     false},
    {PREFIX "quantize_per_channel", import_quantize, true},
    {PREFIX "dequantize_per_channel", import_dequantize, true},
    {0},
};

// Normalisation. Each kind that takes its statistics from the input becomes a norm of the last
// axis.
#include <float.h>

#include "import/pt2/expressions.h"

// The argument, shaped to broadcast along axis 1 of x.
static Value *per_channel(Call *call, const Value *x, Value *numbers) {
    require(call, x->shape.rank >= 2, "a channel axis");
    Shape shape = shape_with_rank(&(Shape){0}, x->shape.rank);
    shape.dims[1] = x->shape.dims[1];
    return build_reshape(call->b, numbers, shape);
}

static Value *with_channel_affine(Call *call, Value *x) {
    if (arg_json(call, "weight"))
        x = make_binary(call, OP_MUL, x, per_channel(call, x, arg_float(call, "weight")));
    if (arg_json(call, "bias"))
        x = make_binary(call, OP_ADD, x, per_channel(call, x, arg_float(call, "bias")));
    return x;
}

// Normalises the rows that x has when viewed as `rows`. Null gives a weight of 1 or a bias of 0.
static Value *normalised(Call *call, Op op, Value *x, Shape rows, Value *weight, Value *bias) {
    Shape row = SHAPE(shape_last(&rows));
    float epsilon = (float)arg_real(call, "eps", op == OP_RMS_NORM ? FLT_EPSILON : 1e-5);
    weight =
        weight ? build_reshape(call->b, weight, row) : build_filled(call->b->graph, F32, row, 1);
    bias = bias ? build_reshape(call->b, bias, row) : build_filled(call->b->graph, F32, row, 0);
    Value *y = BUILD(call->b, op, ATTRIBUTES(.alpha = epsilon), build_reshape(call->b, x, rows),
                     weight, bias);
    return build_reshape(call->b, y, x->shape);
}

static Value *import_layer_norm(Call *call) {
    Value *x = arg_float(call, "self");
    int count = arg_ints(call, "normalized_shape").count, first = x->shape.rank - count;
    require(call, count >= 1 && first >= 0, "axes to normalise");
    Shape rows = x->shape;
    rows.dims[first] = shape_product(&x->shape, first, x->shape.rank);
    rows.rank = first + 1;

    Value *weight = arg_json(call, "weight") ? arg_float(call, "weight") : NULL;
    Value *bias = arg_json(call, "bias") ? arg_float(call, "bias") : NULL;
    Importer *importer = call->scope->importer;
    if ((!weight || known_data(importer, weight)) && (!bias || known_data(importer, bias)))
        return normalised(call, call->variant, x, rows, weight, bias);
    Value *y = normalised(call, call->variant, x, rows, NULL, NULL);
    if (weight) y = make_binary(call, OP_MUL, y, weight);
    return bias ? make_binary(call, OP_ADD, y, bias) : y;
}

static Value *normalise_groups(Call *call, Value *x, int groups) {
    require(call, x->shape.rank >= 2 && groups > 0, "channels and groups");
    Shape rows = SHAPE(x->shape.dims[0], groups, value_elements(x) / x->shape.dims[0] / groups);
    return normalised(call, OP_LAYER_NORM, x, rows, NULL, NULL);
}

static Value *import_group_norm(Call *call) {
    int groups = arg_int(call, "num_groups", arg_int(call, "group", 0));
    return with_channel_affine(call, normalise_groups(call, arg_float(call, "self"), groups));
}

static Value *with_running_statistics(Call *call, Value *x) {
    Value *mean = arg_float(call, "running_mean");
    Value *variance =
        make_with_number(call, OP_ADD, arg_float(call, "running_var"), arg_real(call, "eps", 1e-5));
    Value *scale = make_binary(call, OP_DIV, arg_or_filled(call, "weight", mean->shape, 1),
                               make_function(call, FN_SQRT, variance));
    Value *shift = make_binary(call, OP_MUL, mean, scale);
    shift = make_binary(call, OP_SUB, arg_or_filled(call, "bias", mean->shape, 0), shift);
    x = make_binary(call, OP_MUL, x, per_channel(call, x, scale));
    return make_binary(call, OP_ADD, x, per_channel(call, x, shift));
}

// The variant says whether each sample has statistics of its own, as in instance norm.
static Value *import_batch_norm(Call *call) {
    Value *x = arg_float(call, "self");
    require(call, x->shape.rank >= 2, "a channel axis");
    if (!arg_flag(call, call->variant ? "use_input_stats" : "training", false))
        return with_running_statistics(call, x);
    if (arg_json(call, "running_mean")) fail_training_mode(call);
    if (call->variant || x->shape.dims[0] == 1)
        return with_channel_affine(call, normalise_groups(call, x, x->shape.dims[1]));
    Value *channels = build_move_axis(call->b, x, 1, 0);
    Shape rows = SHAPE(x->shape.dims[1], value_elements(x) / x->shape.dims[1]);
    Value *y = normalised(call, OP_LAYER_NORM, channels, rows, NULL, NULL);
    return with_channel_affine(call, build_move_axis(call->b, y, 0, 1));
}

const Operator norm_operators[] = {
    {"layer_norm native_layer_norm", import_layer_norm, OP_LAYER_NORM},
    {"rms_norm _fused_rms_norm", import_layer_norm, OP_RMS_NORM},
    {"group_norm native_group_norm", import_group_norm},
    {"batch_norm native_batch_norm _native_batch_norm_legit_no_training", import_batch_norm, false},
    {"_native_batch_norm_legit _native_batch_norm_legit.no_stats", import_batch_norm, false},
    {"_native_batch_norm_legit_functional", import_batch_norm, false},
    {"instance_norm", import_batch_norm, true},
    {0},
};

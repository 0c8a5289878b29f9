// Reductions. The IR keeps reduced axes, so each result is reshaped to what the file declares.
#include "import/composites.h"
#include "import/pt2/expressions.h"

// No axes means all of them.
static Attributes arg_reduced_axes(Call *call, const Value *x) {
    Ints axes = arg_ints(call, "dim");
    Attributes a = ATTRIBUTES();
    for (int axis = 0; axis < x->shape.rank; axis++) a.reduced[axis] = !axes.count;
    for (int i = 0; i < axes.count; i++)
        a.reduced[checked_axis(call, axes.items[i], x->shape.rank)] = 1;
    return a;
}

static Value *reduced(Call *call, Op op, Value *x) {
    return x->shape.rank ? BUILD(call->b, op, arg_reduced_axes(call, x), x) : x;
}

static Value *import_reduction(Call *call) {
    return as_result(call,
                     reduced(call, call->variant, arg_operand(call, "self", call->result.type)));
}

// Unlike -x, -1 - x cannot overflow, so it keeps the order of saturated numbers too.
static Value *in_reverse_order(Call *call, Value *x) {
    if (x->type == F32) return make_negated(call, x);
    call->b->int64 = false;
    return make_binary(call, OP_SUB, make_scalar(call, I32, -1), make_cast(call, x, I32));
}

// The variant is OP_REDUCE_MAX or OP_REDUCE_MIN.
static Value *import_position(Call *call) {
    Value *x = arg_tensor(call, "self");
    if (call->variant == OP_REDUCE_MIN) x = in_reverse_order(call, x);
    if (!arg_json(call, "dim") || !x->shape.rank)
        x = build_reshape(call->b, x, SHAPE(value_elements(x)));
    int axis = arg_axis(call, "dim", 0, x->shape.rank);
    return as_result(call, BUILD(call->b, OP_ARGMAX, ATTRIBUTES(.axis = axis), x));
}

static Value *import_extreme_and_position(Call *call) {
    add_result(call, import_reduction(call));
    return import_position(call);
}

enum { TOPK, SORT, ARGSORT };

static Value *import_ranking(Call *call) {
    Value *x = arg_tensor(call, "self");
    if (!x->shape.rank) refuse(call, "its input is a scalar");
    int axis = arg_axis(call, "dim", -1, x->shape.rank);
    bool largest = call->variant == TOPK ? arg_flag(call, "largest", true)
                                         : arg_flag(call, "descending", false);
    Attributes a = ATTRIBUTES(.axis = axis, .shape = call->result.shape, .reversed = !largest);
    bool is_argmax = largest && a.shape.dims[axis] == 1;
    Value *positions = is_argmax ? BUILD(call->b, OP_ARGMAX, ATTRIBUTES(.axis = axis), x)
                                 : BUILD(call->b, OP_TOP_K, a, x);
    if (call->variant != ARGSORT)
        add_result(call, is_argmax ? make_reduce(call, OP_REDUCE_MAX, x, axis)
                                   : make_taken_along(call, x, axis, positions, &positions->shape));
    return positions;
}

// Of an even count, the median is the lower of the middle two.
static Value *import_kth_smallest(Call *call) {
    Value *x = arg_tensor(call, "self");
    bool has_position = call->outputs.count > 1;
    if (!has_position || !x->shape.rank) x = build_reshape(call->b, x, SHAPE(value_elements(x)));
    int axis = arg_axis(call, "dim", -1, x->shape.rank);
    Attributes a = ATTRIBUTES(.axis = axis, .shape = x->shape, .reversed = true);
    int k = a.shape.dims[axis] = arg_int(call, "k", (x->shape.dims[axis] + 1) / 2);
    require(call, k >= 1 && k <= x->shape.dims[axis], "a k within the axis");
    Value *position = build_slice(call->b, BUILD(call->b, OP_TOP_K, a, x), axis, k - 1, 1);
    add_result(call, as_result(call, make_taken_along(call, x, axis, position, &position->shape)));
    return has_position ? as_result(call, position) : NULL;
}

enum { ROOT = 1, WITH_MEAN = 2 };

static Value *import_variance(Call *call) {
    Value *x = arg_float(call, "self"), *mean = reduced(call, OP_MEAN, x);
    int count = value_elements(x) / value_elements(mean);
    double correction = arg_real(call, "correction", arg_flag(call, "unbiased", true));
    Value *spread = reduced(call, OP_MEAN, make_power(call, make_binary(call, OP_SUB, x, mean), 2));
    spread = make_with_number(call, OP_MUL, spread, count / fmax(count - correction, 0));
    if (call->variant & ROOT) spread = make_function(call, FN_SQRT, spread);
    add_result(call, as_result(call, spread));
    return call->variant & WITH_MEAN ? as_result(call, mean) : NULL;
}

static Value *vector_norm(Call *call, Value *x, double order, Attributes axes) {
    if (order == 2)
        return make_function(call, FN_SQRT, BUILD(call->b, OP_SUM, axes, make_power(call, x, 2)));
    if (order == 0)
        return BUILD(call->b, OP_SUM, axes, make_cast(call, make_cast(call, x, BOOL), F32));
    x = make_function(call, FN_ABS, x);
    if (isinf(order)) return BUILD(call->b, order > 0 ? OP_REDUCE_MAX : OP_REDUCE_MIN, axes, x);
    if (order == 1) return BUILD(call->b, OP_SUM, axes, x);
    return make_power(call, BUILD(call->b, OP_SUM, axes, make_power(call, x, order)), 1 / order);
}

static Value *import_vector_norm(Call *call) {
    Value *x = arg_float(call, "self");
    double order = arg_real(call, "ord", arg_real(call, "p", 2));
    return as_result(call, vector_norm(call, x, order, arg_reduced_axes(call, x)));
}

// The variant says whether every row of x1 meets every row of x2.
static Value *import_distance(Call *call) {
    Value *x = arg_float(call, "x1"), *y = arg_float(call, "x2");
    if (call->variant) {
        require(call, x->shape.rank >= 2 && y->shape.rank >= 2, "two matrices");
        x = build_reshape(call->b, x, shape_with_axis(call, x->shape, x->shape.rank - 1, 1));
        y = build_reshape(call->b, y, shape_with_axis(call, y->shape, y->shape.rank - 2, 1));
    }
    Value *difference = make_binary(call, OP_SUB, x, y);
    if (!call->variant)
        difference = make_with_number(call, OP_ADD, difference, arg_real(call, "eps", 1e-6));
    Attributes last = ATTRIBUTES();
    last.reduced[MAX(difference->shape.rank - 1, 0)] = 1;
    return as_result(call, vector_norm(call, difference, arg_real(call, "p", 2), last));
}

// The variant is the power of the error.
static Value *import_loss(Call *call) {
    enum { NONE, MEAN };
    Value *x = arg_float(call, "self");
    Value *error = make_binary(call, OP_SUB, x, arg_float(call, "target"));
    error = call->variant == 2 ? make_power(call, error, 2) : make_function(call, FN_ABS, error);
    int reduction = arg_int(call, "reduction", MEAN);
    return reduction == NONE
               ? error
               : as_result(call, reduced(call, reduction == MEAN ? OP_MEAN : OP_SUM, error));
}

static Value *import_linalg_norm(Call *call) {
    int axes = arg_json(call, "dim") ? arg_ints(call, "dim").count
                                     : arg_slot(call, "self")->info.shape.rank;
    if (axes > 1 && arg_json(call, "ord")) refuse(call, "it is a matrix norm");
    return import_vector_norm(call);
}

static Value *import_cosine_similarity(Call *call) {
    Value *units[2];
    Shape joint;
    require(call,
            shape_broadcast(&arg_slot(call, "x1")->info.shape, &arg_slot(call, "x2")->info.shape,
                            &joint),
            "shapes that broadcast");
    int axis = arg_axis(call, "dim", 1, joint.rank);
    for (int i = 0; i < 2; i++) {
        Value *x = make_broadcast(call, arg_float(call, i ? "x2" : "x1"), joint);
        Value *norm =
            make_function(call, FN_SQRT, make_reduce(call, OP_SUM, make_power(call, x, 2), axis));
        units[i] = make_binary(call, OP_DIV, x,
                               make_clamp(call, norm, arg_real(call, "eps", 1e-8), INFINITY));
    }
    return as_result(
        call, make_reduce(call, OP_SUM, make_binary(call, OP_MUL, units[0], units[1]), axis));
}

// The variant says whether to give log_softmax, or else logsumexp.
static Value *import_log_sum(Call *call) {
    Value *x = arg_float(call, "self"), *largest = reduced(call, OP_REDUCE_MAX, x);
    Value *shifted = make_binary(call, OP_SUB, x, largest);
    Value *log_sum =
        make_function(call, FN_LOG, reduced(call, OP_SUM, make_function(call, FN_EXP, shifted)));
    if (call->variant) return make_binary(call, OP_SUB, shifted, log_sum);
    return as_result(call, make_binary(call, OP_ADD, largest, log_sum));
}

static Value *import_product(Call *call) {
    Value *x = arg_operand(call, "self", call->result.type);
    if (!arg_json(call, "dim") || !x->shape.rank)
        x = build_reshape(call->b, x, SHAPE(value_elements(x)));
    int axis = arg_axis(call, "dim", 0, x->shape.rank);
    bool is_running = call->variant;
    return as_result(call, is_running ? build_scan(call->b, OP_MUL, x, axis)
                                      : build_product(call->b, x, axis));
}

// A product with a triangle is one layer, but is quantised, which integers must not be.
static Value *import_cumsum(Call *call) {
    Value *x = arg_operand(call, "self", call->result.type);
    if (!x->shape.rank) return x;
    int axis = arg_axis(call, "dim", 0, x->shape.rank), size = x->shape.dims[axis];
    if (x->type != F32) return build_scan(call->b, OP_ADD, x, axis);
    if (size > 4096) refuse(call, "its axis is longer than 4096");
    Value *triangle = make_cast(call, make_band(call, &SHAPE(size, size), -size, 0), F32);
    return make_mixed_axis(call, x, axis, size, constant_data(call, triangle));
}

// v * g / |v|, with the norm taken over every axis but one.
static Value *import_weight_norm(Call *call) {
    Value *v = arg_float(call, "v");
    int kept = arg_int(call, "dim", 0);
    Attributes a = ATTRIBUTES();
    for (int axis = 0; axis < v->shape.rank; axis++) a.reduced[axis] = axis != kept;
    Value *norm = make_function(call, FN_SQRT, BUILD(call->b, OP_SUM, a, make_power(call, v, 2)));
    return make_binary(call, OP_MUL, v, make_binary(call, OP_DIV, arg_float(call, "g"), norm));
}

const Operator reduction_operators[] = {
    {"mean mean.dim", import_reduction, OP_MEAN},
    {"sum sum.dim_IntList", import_reduction, OP_SUM},
    {"amax max any any.dim any.dims", import_reduction, OP_REDUCE_MAX},
    {"amin min all all.dim all.dims", import_reduction, OP_REDUCE_MIN},
    {"argmax", import_position, OP_REDUCE_MAX},
    {"argmin", import_position, OP_REDUCE_MIN},
    {"max.dim", import_extreme_and_position, OP_REDUCE_MAX},
    {"min.dim", import_extreme_and_position, OP_REDUCE_MIN},
    {"topk", import_ranking, TOPK},
    {"sort sort.stable", import_ranking, SORT},
    {"argsort argsort.stable", import_ranking, ARGSORT},
    {"var var.dim var.correction", import_variance},
    {"std std.dim std.correction", import_variance, ROOT},
    {"var_mean var_mean.dim var_mean.correction", import_variance, WITH_MEAN},
    {"std_mean std_mean.dim std_mean.correction", import_variance, ROOT | WITH_MEAN},
    {"linalg_vector_norm norm.Scalar norm.ScalarOpt_dim", import_vector_norm},
    {"linalg_norm", import_linalg_norm},
    {"pairwise_distance", import_distance, false},
    {"cdist _cdist_forward", import_distance, true},
    {"l1_loss", import_loss, 1},
    {"mse_loss", import_loss, 2},
    {"cosine_similarity", import_cosine_similarity},
    {"log_softmax.int _log_softmax", import_log_sum, true},
    {"logsumexp", import_log_sum, false},
    {"cumsum", import_cumsum},
    {"cumprod", import_product, true},
    {"prod prod.dim_int", import_product, false},
    {"median median.dim kthvalue", import_kth_smallest},
    {"_weight_norm", import_weight_norm},
    {0},
};

// Operators that combine the elements along an axis.
#include "import/composites.h"
#include "import/tflite/importer.h"

enum { MAX_AXES = 4 * MAX_RANK, MAX_SUMMED = 1024 };

CONVERTER(reduce) {
    Value *x = operand(im, 0);
    bool rescales = op_info[im->variant].quant == QUANT_RESCALED;
    Attributes a = rescales ? TFLITE_ATTRIBUTES() : ATTRIBUTES();
    int axes[MAX_AXES], count = operand_ints(im, 1, axes, MAX_AXES);
    for (int i = 0; i < count; i++) a.reduced[positive_axis(im, axes[i], x->shape.rank)] = 1;
    Value *y = BUILD(im->b, (Op)im->variant, a, x);
    set_result(im, 0, rescales ? encode_as(y, declared_result(im, 0)) : y);
}

// The converter also writes this to count the rows of a tensor with open axes.
CONVERTER(reduce_prod) {
    Value *x = operand_as_numbers(im, 0);
    int axes[MAX_AXES], count = operand_ints(im, 1, axes, MAX_AXES);
    for (int i = 0; i < count; i++)
        x = build_product(im->b, x, positive_axis(im, axes[i], x->shape.rank));
    set_result_from_float(im, x);
}

CONVERTER(top_k) {
    Value *x = operand(im, 0);
    int length = shape_last(&x->shape), rows = value_elements(x) / length, k = 0;
    operand_exact_ints(im, 1, &k, 1);
    Value *positions = BUILD(im->b, OP_TOP_K, ATTRIBUTES(.axis = 1, .shape = SHAPE(rows, k)),
                             build_reshape(im->b, x, SHAPE(rows, length)));
    int32_t *starts = NEW_ARRAY(im->graph->pool, int32_t, rows);
    for (int row = 0; row < rows; row++) starts[row] = row * length;
    Value *elements = BUILD(im->b, OP_ADD, ATTRIBUTES(), positions,
                            build_constant(im->graph, I32, SHAPE(rows, 1), (Quant){0}, starts));
    Value *flat = build_reshape(im->b, x, SHAPE(value_elements(x)));
    set_result(im, 0, BUILD(im->b, OP_GATHER, ATTRIBUTES(), flat, elements));
    set_result(im, 1, positions);
}

static int64_t reversed_code(const Importer *im, int32_t code, Quant in, Quant out) {
    (void)im, (void)in, (void)out;
    return -1 - code;
}

static Value *in_reverse_order(Importer *im, Value *x) {
    if (x->type == I8)
        return apply_code_map(im, x,
                              (Tensor){I8, .quant = {x->quant.scale, -1 - x->quant.zero_point}},
                              reversed_code);
    return BUILD(im->b, OP_FUNCTION, ATTRIBUTES(.function = FN_NEG), operand_in_float(im, 0));
}

CONVERTER(arg_extreme) {
    Value *x = operand(im, 0);
    int axis = operand_axis(im, 1, x->shape.rank);
    if (im->variant == OP_REDUCE_MIN) x = in_reverse_order(im, x);
    set_result(im, 0, BUILD(im->b, OP_ARGMAX, ATTRIBUTES(.axis = axis), x));
}

// A linear layer with a triangle of ones.
CONVERTER(cumsum) {
    enum { EXCLUSIVE, REVERSE };
    Value *x = operand_in_float(im, 0);
    int axis = operand_axis(im, 1, x->shape.rank), last = x->shape.rank - 1,
        size = x->shape.dims[axis];
    if (size > MAX_SUMMED) fail(im->cx, "its axis is over the limit of %d elements", MAX_SUMMED);
    float *ones = NEW_ARRAY(im->graph->pool, float, size *size);
    bool exclusive = option_byte(im, EXCLUSIVE), reverse = option_byte(im, REVERSE);
    for (int to = 0; to < size; to++)
        for (int from = 0; from < size; from++)
            ones[to * size + from] = from == to ? !exclusive : (from > to) == reverse;
    Value *y = BUILD(im->b, OP_LINEAR, ATTRIBUTES(), build_move_axis(im->b, x, axis, last),
                     build_constant(im->graph, F32, SHAPE(size, size), (Quant){0}, ones),
                     build_filled(im->graph, F32, SHAPE(size), 0));
    set_result_from_float(im, build_move_axis(im->b, y, last, axis));
}

CONVERTER(softmax) {
    enum { BETA };
    float beta = (float)flat_real(im->options, BETA, FLAT_F32, 0);
    if (!isfinite(beta) || beta <= 0) fail(im->cx, "its beta must be positive");
    Value *y =
        BUILD(im->b, OP_SOFTMAX, TFLITE_ATTRIBUTES(.alpha = beta == 1 ? 0 : beta), operand(im, 0));
    set_result(im, 0, encode_as(y, declared_result(im, 0)));
}

static Value *reduce_last_axis(Importer *im, Op op, Value *x) {
    Attributes a = ATTRIBUTES();
    a.reduced[positive_axis(im, -1, x->shape.rank)] = 1;
    return BUILD(im->b, op, a, x);
}

CONVERTER(log_softmax) {
    Value *x = operand_in_float(im, 0);
    x = BUILD(im->b, OP_SUB, ATTRIBUTES(), x, reduce_last_axis(im, OP_REDUCE_MAX, x));
    Value *total =
        reduce_last_axis(im, OP_SUM, BUILD(im->b, OP_FUNCTION, ATTRIBUTES(.function = FN_EXP), x));
    Value *logarithm = BUILD(im->b, OP_FUNCTION, ATTRIBUTES(.function = FN_LOG), total);
    set_result_from_float(im, BUILD(im->b, OP_SUB, ATTRIBUTES(), x, logarithm));
}

// The norm is the root mean square times the root of the length.
CONVERTER(l2_normalization) {
    const float least_norm = 1e-6f;
    Value *x = operand_in_float(im, 0);
    int length = shape_last(&x->shape);
    Value *y =
        BUILD(im->b, OP_RMS_NORM, ATTRIBUTES(.alpha = least_norm * least_norm / (float)length), x,
              build_filled(im->graph, F32, SHAPE(length), 1 / sqrt(length)),
              build_filled(im->graph, F32, SHAPE(length), 0));
    set_result_from_float(im, y);
}

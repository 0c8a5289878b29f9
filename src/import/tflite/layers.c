// Convolutions, matrix products, pooling and resizing.
#include <string.h>

#include "import/tflite/importer.h"

// Every operator with a window starts its options with these.
enum { WINDOW_PADDING, WINDOW_STRIDE_W, WINDOW_STRIDE_H };

// Integer weights under float activations only save space in the file.
Value *layer_weights(Importer *im, int index, const Value *x) {
    Value *weights = stored_operand(im, index);
    if (x->type == F32) return dequantised_constant(im, weights);
    if (!is_quantised(&x->quant) || !is_quantised(&weights->quant))
        fail(im->cx, "its integer operands have no scale; quantise the model again");
    return weights;
}

Value *layer_bias(Importer *im, int index, const Value *x, int channels) {
    if (has_operand(im, index)) return stored_operand(im, index);
    Type type = x->type == F32 ? F32 : x->type == I16 ? I64 : I32;
    return build_constant(im->graph, type, SHAPE(channels), (Quant){0}, NULL);
}

static void require_images(const Importer *im, const Shape *a, const Shape *b) {
    if (a->rank != 4 || b->rank != 4) fail(im->cx, "its operands must have four axes");
}

// "Same" padding puts the odd row or column at the end.
static void read_window(const Importer *im, Attributes *a, const Shape *image, const int *window) {
    a->stride[0] = option_int(im, WINDOW_STRIDE_H, 0);
    a->stride[1] = option_int(im, WINDOW_STRIDE_W, 0);
    for (int i = 0; i < 2; i++) {
        if (a->stride[i] < 1) fail(im->cx, "its stride must be positive");
        if (option_byte(im, WINDOW_PADDING) != PADDING_SAME) continue;
        int64_t size = image->dims[1 + i], span = ((int64_t)window[i] - 1) * a->dilation[i] + 1;
        int64_t total = (CEIL_DIV(size, a->stride[i]) - 1) * a->stride[i] + span - size;
        total = CLAMP(total, 0, INT32_MAX);
        a->padding[i] = (int)(total / 2);
        a->padding[i + 2] = (int)(total - total / 2);
    }
}

static void finish_layer(Importer *im, Op op, Attributes a, Value *x, Value *weights, int bias) {
    Value *y = BUILD(im->b, op, a, x, weights, layer_bias(im, bias, x, weights->shape.dims[0]));
    set_result(im, 0, encode_as(y, declared_result(im, 0)));
}

// The activation is followed by the two dilations.
static void convolve(Importer *im, Value *x, Value *weights, int activation_field) {
    Attributes a = fused_activation(im, activation_field);
    a.dilation[1] = option_int(im, activation_field + 1, 1);
    a.dilation[0] = option_int(im, activation_field + 2, 1);
    a.groups = x->shape.dims[3] / weights->shape.dims[3];
    read_window(im, &a, &x->shape, weights->shape.dims + 1);
    finish_layer(im, OP_CONV, a, x, weights, 2);
}

CONVERTER(conv) {
    enum { ACTIVATION = 3 };
    Value *x = operand(im, 0), *weights = layer_weights(im, 1, x);
    require_images(im, &x->shape, &weights->shape);
    convolve(im, x, weights, ACTIVATION);
}

// From [1,H,W,O] to [O,H,W,1].
static Value *filters_first(Importer *im, Value *weights) {
    if (!weights->data) return build_permute(im->b, weights, (int[]){3, 1, 2, 0});
    const int *dims = weights->shape.dims;
    size_t taps = (size_t)dims[1] * (size_t)dims[2], filters = (size_t)dims[3];
    size_t bytes = (size_t)type_info[weights->type].bytes;
    char *moved = pool_alloc(im->graph->pool, taps * filters, bytes);
    for (size_t i = 0; i < taps * filters; i++)
        memcpy(moved + (i % filters * taps + i / filters) * bytes,
               (const char *)weights->data + i * bytes, bytes);
    Quant quant = weights->quant;
    quant.axis = 0;
    return build_constant(im->graph, weights->type, SHAPE(dims[3], dims[1], dims[2], 1), quant,
                          moved);
}

CONVERTER(depthwise_conv) {
    enum { ACTIVATION = 4 };
    Value *x = operand(im, 0), *weights = layer_weights(im, 1, x);
    require_images(im, &x->shape, &weights->shape);
    if (weights->shape.dims[0] != 1 || (weights->quant.scales && weights->quant.axis != 3))
        fail(im->cx, "its filters and their scales must lie along the last axis");
    convolve(im, x, filters_first(im, weights), ACTIVATION);
}

CONVERTER(transpose_conv) {
    enum { ACTIVATION = 3 };
    Value *x = operand(im, 2), *weights = layer_weights(im, 1, x);
    Attributes a = fused_activation(im, ACTIVATION);
    a.shape = result_shape(im, 0);
    require_images(im, &a.shape, &weights->shape);
    read_window(im, &a, &a.shape, weights->shape.dims + 1);
    finish_layer(im, OP_CONV_TRANSPOSE, a, x, weights, 3);
}

CONVERTER(fully_connected) {
    enum { ACTIVATION, WEIGHTS_FORMAT };
    Value *x = operand(im, 0), *weights = layer_weights(im, 1, x);
    if (weights->shape.rank != 2 || option_byte(im, WEIGHTS_FORMAT))
        fail(im->cx, "its weights must be a plain matrix");
    int depth = weights->shape.dims[1];
    if (!x->shape.rank || shape_last(&x->shape) != depth)
        x = build_reshape(im->b, x, SHAPE(value_elements(x) / depth, depth));
    if (weights->data || has_operand(im, 2) || option_byte(im, ACTIVATION)) {
        finish_layer(im, OP_LINEAR, fused_activation(im, ACTIVATION), x, weights, 2);
        return;
    }
    x = build_reshape(im->b, x, SHAPE(value_elements(x) / depth, depth));
    Value *y = BUILD(im->b, OP_MATMUL, TFLITE_ATTRIBUTES(.transposed = 1), x, weights);
    set_result(im, 0, encode_as(y, declared_result(im, 0)));
}

CONVERTER(batch_matmul) {
    enum { TRANSPOSE_A, TRANSPOSE_B };
    Value *a = operand(im, 0), *b = layer_weights(im, 1, a);
    if (b->quant.scales) fail(im->cx, "its operands must each have one scale");
    int rank = a->shape.rank;
    if (option_byte(im, TRANSPOSE_A) && rank >= 2)
        a = build_move_axis(im->b, a, rank - 1, rank - 2);
    Attributes attributes = TFLITE_ATTRIBUTES(.transposed = option_byte(im, TRANSPOSE_B) != 0);
    set_result(im, 0, encode_as(BUILD(im->b, OP_MATMUL, attributes, a, b), declared_result(im, 0)));
}

static Attributes pool_window(const Importer *im, const Value *x, Attributes a) {
    enum { WIDTH = 3, HEIGHT };
    require_images(im, &x->shape, &x->shape);
    a.window[0] = option_int(im, HEIGHT, 0);
    a.window[1] = option_int(im, WIDTH, 0);
    read_window(im, &a, &x->shape, a.window);
    return a;
}

enum { POOL_ACTIVATION = 5 };

CONVERTER(pool) {
    Value *x = operand(im, 0);
    Attributes a = pool_window(im, x, fused_activation(im, POOL_ACTIVATION));
    if (im->variant == OP_MAX_POOL) a.rounding = ATTRIBUTES().rounding;
    set_result(im, 0, BUILD(im->b, (Op)im->variant, a, x));
}

CONVERTER(l2_pool) {
    Value *x = operand_in_float(im, 0);
    Value *squares = BUILD(im->b, OP_MUL, ATTRIBUTES(), x, x);
    Value *mean = BUILD(im->b, OP_AVERAGE_POOL, pool_window(im, x, ATTRIBUTES()), squares);
    Value *y = BUILD(im->b, OP_FUNCTION, ATTRIBUTES(.function = FN_SQRT), mean);
    set_result_from_float(im, clamp_by_option(im, y, POOL_ACTIVATION));
}

static Shape resized_shape(Importer *im) {
    Shape shape = operand(im, 0)->shape;
    require_images(im, &shape, &shape);
    operand_exact_ints(im, 1, shape.dims + 1, 2);
    if (!shape_is_valid(&shape)) fail(im->cx, "its result is empty or too large");
    return shape;
}

CONVERTER(resize_bilinear) {
    enum { ALIGN_CORNERS = 2, HALF_PIXEL };
    Attributes a = TFLITE_ATTRIBUTES(.shape = resized_shape(im));
    if (option_byte(im, HALF_PIXEL)) a.grid = GRID_HALF_PIXEL;
    if (option_byte(im, ALIGN_CORNERS)) a.grid = GRID_CORNERS;
    set_result(im, 0, BUILD(im->b, OP_RESIZE_BILINEAR, a, operand(im, 0)));
}

// TensorFlow Lite works these out in single precision, whose rounding can pick another pixel than
// exact arithmetic does. Gives null if they are those of the asymmetric grid.
static const int32_t *nearest_indices(const Importer *im, int from, int to) {
    enum { ALIGN_CORNERS, HALF_PIXEL };
    bool corners = option_byte(im, ALIGN_CORNERS), plain = true;
    float step = corners && to > 1 ? (float)(from - 1) / (float)(to - 1) : (float)from / (float)to;
    float offset = option_byte(im, HALF_PIXEL) ? 0.5f : 0;
    int32_t *indices = NEW_ARRAY(im->file->scratch, int32_t, to);
    for (int i = 0; i < to; i++) {
        float position = ((float)i + offset) * step;
        indices[i] = MIN((int32_t)(corners ? roundf(position) : floorf(position)), from - 1);
        plain &= indices[i] == (int64_t)i * from / to;
    }
    return plain ? NULL : indices;
}

CONVERTER(resize_nearest) {
    Value *x = operand(im, 0);
    Shape shape = resized_shape(im);
    for (int axis = 1; axis <= 2; axis++) {
        const int32_t *indices = nearest_indices(im, x->shape.dims[axis], shape.dims[axis]);
        if (indices) x = gather_listed(im, x, axis, indices, shape.dims[axis]);
    }
    if (!shape_equal(&x->shape, &shape))
        x = BUILD(im->b, OP_RESIZE_NEAREST, ATTRIBUTES(.shape = shape), x);
    set_result(im, 0, x);
}

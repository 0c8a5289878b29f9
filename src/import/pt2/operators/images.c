// Convolutions and pools. A row's variant is its number of spatial axes, or 0 if the weights tell.
#include <string.h>

#include "import/pt2/expressions.h"

// Height, then width. One number serves both. `pair` is left alone where the argument is absent.
static void read_pair(Call *call, const char *name, int spatial_axes, int *pair) {
    Ints numbers = arg_ints(call, name);
    for (int i = 0; i < spatial_axes && numbers.count; i++) {
        pair[i] = numbers.items[MIN(i, numbers.count - 1)];
        require(call, pair[i] >= 0 && pair[i] <= MAX_ELEMENTS, "sizes within the limits");
    }
}

static int span(Call *call, int window, int dilation) {
    int64_t extent = (int64_t)(window - 1) * dilation + 1;
    require(call, extent >= 1 && extent <= MAX_ELEMENTS, "a window within the limits");
    return (int)extent;
}

static void read_padding(Call *call, int spatial_axes, const int *window, Attributes *a) {
    if (!json_object_get(arg_json(call, "padding"), "as_string")) {
        read_pair(call, "padding", spatial_axes, a->padding);
        read_pair(call, "padding", spatial_axes, a->padding + BOTTOM);
    } else if (!strcmp(arg_text(call, "padding", ""), "same")) {
        for (int i = 0; i < spatial_axes; i++) {
            int total = span(call, window[i], a->dilation[i]) - 1;
            a->padding[i] = total / 2;
            a->padding[BOTTOM + i] = total - total / 2;
        }
    }
}

// From [I,O/groups,...] to [O,I/groups,...].
static Value *swap_channels(Call *call, Value *weights, int groups) {
    if (groups == 1) return permute_weights(call, weights, (int[]){1, 0, 2, 3});
    require(call, groups > 0, "a positive number of groups");
    Shape shape = weights->shape, grouped = shape_with_axis(call, shape, 0, groups);
    grouped.dims[1] /= groups;
    weights =
        permute_weights(call, reshape_weights(call, weights, grouped), (int[]){0, 2, 1, 3, 4});
    shape.dims[0] = groups * grouped.dims[2];
    shape.dims[1] = grouped.dims[1];
    return reshape_weights(call, weights, shape);
}

static Value *convolve(Call *call, bool transposed) {
    Value *weights = arg_float(call, "weight");
    int spatial_axes = weights->shape.rank - 2;
    require(call, spatial_axes >= 1, "weights with a spatial axis");
    Value *x = make_image(call, arg_float(call, "self"), spatial_axes);
    Attributes a = ATTRIBUTES(.groups = arg_int(call, "groups", 1));
    if (transposed) weights = swap_channels(call, weights, a.groups);
    weights =
        permute_weights(call, weights, spatial_axes == 2 ? (int[]){0, 2, 3, 1} : (int[]){0, 2, 1});
    if (spatial_axes == 1)
        weights = reshape_weights(call, weights, shape_with_axis(call, weights->shape, 2, 1));
    int channels = weights->shape.dims[0];
    Value *bias = arg_or_filled(call, "bias", SHAPE(channels), 0);

    read_pair(call, "stride", spatial_axes, a.stride);
    read_pair(call, "dilation", spatial_axes, a.dilation);
    read_padding(call, spatial_axes, weights->shape.dims + 1, &a);
    if (transposed)
        a.shape = SHAPE(x->shape.dims[0], result_extent(call, spatial_axes, 0),
                        result_extent(call, spatial_axes, 1), channels);
    Value *y = BUILD(call->b, transposed ? OP_CONV_TRANSPOSE : OP_CONV, a, x, weights, bias);
    return make_channels_first(call, y, spatial_axes);
}

static Value *import_conv(Call *call) {
    return convolve(call, arg_flag(call, "transposed", false));
}

static Value *import_conv_transpose(Call *call) {
    return convolve(call, true);
}

Attributes read_window(Call *call) {
    Attributes a = ATTRIBUTES();
    read_pair(call, "kernel_size", call->variant, a.window);
    read_pair(call, "kernel_size", call->variant, a.stride);
    read_pair(call, "stride", call->variant, a.stride);
    read_pair(call, "dilation", call->variant, a.dilation);
    read_padding(call, call->variant, a.window, &a);
    return a;
}

void pad_for_last_window(Call *call, const Value *x, Attributes *a) {
    for (int i = 0; i < call->variant; i++) {
        int end = span(call, result_extent(call, call->variant, i), a->stride[i]) - 1 +
                  span(call, a->window[i], a->dilation[i]);
        int overhang = end - a->padding[i] - x->shape.dims[1 + i];
        a->padding[BOTTOM + i] = MAX(a->padding[BOTTOM + i], overhang);
    }
}

static Value *import_max_pool(Call *call) {
    Value *x = make_image(call, arg_tensor(call, "self"), call->variant);
    Attributes a = read_window(call);
    pad_for_last_window(call, x, &a);
    return make_channels_first(call, BUILD(call->b, OP_MAX_POOL, a, x), call->variant);
}

// Turns the window's padding into zeros, which count towards an average.
static Value *take_padding(Call *call, Value *x, Attributes *a) {
    int *p = a->padding;
    if (!(p[TOP] | p[LEFT] | p[BOTTOM] | p[RIGHT])) return x;
    x = BUILD(call->b, OP_PAD,
              ATTRIBUTES(.before = {0, p[TOP], p[LEFT]}, .after = {0, p[BOTTOM], p[RIGHT]}), x);
    memset(a->padding, 0, sizeof a->padding);
    return x;
}

static Value *import_avg_pool(Call *call) {
    Value *x = make_image(call, arg_float(call, "self"), call->variant);
    Attributes a = read_window(call);
    int divisor = arg_int(call, "divisor_override", 0);
    if (arg_flag(call, "count_include_pad", true)) x = take_padding(call, x, &a);
    pad_for_last_window(call, x, &a);
    if (divisor) x = take_padding(call, x, &a);
    Value *y = BUILD(call->b, OP_AVERAGE_POOL, a, x);
    if (divisor) y = make_with_number(call, OP_MUL, y, (double)a.window[0] * a.window[1] / divisor);
    return make_channels_first(call, y, call->variant);
}

// Local response norm pools over the depth alone, which is a pool of an image [D,H*W].
static Value *import_depth_pool(Call *call) {
    Value *x = arg_float(call, "self");
    Ints window = arg_ints(call, "kernel_size"), stride = arg_ints(call, "stride"),
         padding = arg_ints(call, "padding");
    bool plain = x->shape.rank == 5 && window.count == 3 && stride.count &&
                 !arg_json(call, "divisor_override");
    for (int i = 1; plain && i < 3; i++)
        plain = window.items[i] == 1 && stride.items[MIN(i, stride.count - 1)] == 1;
    for (int i = 0; i < padding.count; i++) plain &= !padding.items[i];
    if (!plain || stride.items[0] != 1) refuse(call, "it has three spatial axes");
    const int *dims = x->shape.dims;
    x = build_reshape(call->b, x, SHAPE(dims[0] * dims[1], dims[2], 1, dims[3] * dims[4]));
    return as_result(
        call, BUILD(call->b, OP_AVERAGE_POOL, ATTRIBUTES(.window = {window.items[0], 1}), x));
}

typedef struct {
    int begin, size;
} Bin;

static Bin adaptive_bin(int index, int from, int to) {
    int begin = (int)((int64_t)index * from / to);
    return (Bin){begin, (int)CEIL_DIV((int64_t)(index + 1) * from, to) - begin};
}

// True if the bins have one size and one stride, which are then those of axis `i` of `a`.
static bool set_even_bins(int from, int to, int i, Attributes *a) {
    int size = adaptive_bin(0, from, to).size,
        stride = to > 1 ? adaptive_bin(1, from, to).begin : size;
    for (int index = 1; index < to; index++) {
        Bin bin = adaptive_bin(index, from, to);
        if (!stride || bin.size != size || bin.begin != index * stride) return false;
    }
    a->window[i] = size;
    a->stride[i] = stride;
    return true;
}

static Value *reduce_bins(Call *call, Op reduction, Value *x, int axis, int count) {
    if (count > 4096) refuse(call, "it has over 4096 uneven bins on an axis");
    Values parts = {0};
    for (int index = 0; index < count; index++) {
        Bin bin = adaptive_bin(index, x->shape.dims[axis], count);
        Value *part = build_slice(call->b, x, axis, bin.begin, bin.size);
        VEC_PUSH(call->pool, &parts,
                 bin.size > 1 ? make_reduce(call, reduction, part, axis) : part);
    }
    return make_concat(call, parts, axis);
}

static Value *adaptive_pool(Call *call, Op pool, Op reduction) {
    Value *x = arg_float(call, "self");
    int spatial_axes = call->variant, rank = x->shape.rank;
    int sizes[] = {result_extent(call, spatial_axes, 0), result_extent(call, spatial_axes, 1)};
    if (shape_equal(&x->shape, &call->result.shape)) return x;
    if (sizes[0] == 1 && sizes[1] == 1 && rank > spatial_axes) {
        Attributes a = ATTRIBUTES();
        for (int axis = rank - spatial_axes; axis < rank; axis++) a.reduced[axis] = 1;
        return BUILD(call->b, reduction, a, x);
    }
    x = make_image(call, x, spatial_axes);
    Attributes a = ATTRIBUTES();
    bool even[2];
    for (int i = 0; i < 2; i++) even[i] = set_even_bins(x->shape.dims[1 + i], sizes[i], i, &a);
    if (a.window[0] > 1 || a.window[1] > 1) x = BUILD(call->b, pool, a, x);
    for (int i = 0; i < 2; i++)
        if (!even[i]) x = reduce_bins(call, reduction, x, 1 + i, sizes[i]);
    return make_channels_first(call, x, spatial_axes);
}

static Value *import_adaptive_avg_pool(Call *call) {
    return adaptive_pool(call, OP_AVERAGE_POOL, OP_MEAN);
}

static Value *import_adaptive_max_pool(Call *call) {
    return adaptive_pool(call, OP_MAX_POOL, OP_REDUCE_MAX);
}

// The windows of a convolution, as columns.
static Value *import_im2col(Call *call) {
    Attributes a = read_window(call);
    memcpy(a.stride, (int[]){1, 1}, sizeof a.stride);
    read_pair(call, "stride", 2, a.stride);
    Value *x = take_padding(call, make_image(call, arg_tensor(call, "self"), 2), &a);
    for (int i = 1; i >= 0; i--) {
        int room = x->shape.dims[1 + i] - span(call, a.window[i], a.dilation[i]);
        require(call, room >= 0 && a.stride[i] > 0, "a window that fits");
        int count = room / a.stride[i] + 1;
        x = make_gather(call, x, 1 + i,
                        make_windows(call, count, a.stride[i], a.window[i], a.dilation[i]));
    }
    // From [N,H,KH,W,KW,C].
    return as_result(call, build_permute(call->b, x, (int[]){0, 5, 2, 4, 1, 3}));
}

const Operator image_operators[] = {
    {"conv1d conv1d.padding conv2d conv2d.padding convolution _convolution", import_conv},
    {"conv_transpose1d conv_transpose2d.input", import_conv_transpose},
    {"max_pool1d max_pool1d_with_indices", import_max_pool, 1},
    {"max_pool2d max_pool2d_with_indices", import_max_pool, 2},
    {"avg_pool1d", import_avg_pool, 1},
    {"avg_pool2d", import_avg_pool, 2},
    {"avg_pool3d", import_depth_pool},
    {"adaptive_avg_pool1d", import_adaptive_avg_pool, 1},
    {"adaptive_avg_pool2d _adaptive_avg_pool2d", import_adaptive_avg_pool, 2},
    {"adaptive_max_pool1d", import_adaptive_max_pool, 1},
    {"adaptive_max_pool2d", import_adaptive_max_pool, 2},
    {"im2col", import_im2col, 2},
    {0},
};

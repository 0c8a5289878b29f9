#include "ir/infer.h"

typedef struct {
    Context *cx;
    const Node *node;
    const Attributes *attributes;
    const Shape *x; // the first input's
    Shape *out;     // the first result's, which starts as x
    Tensor *results;
    int count;
} Inference;

static const Shape *input_shape(const Inference *in, int index) {
    return &node_input(in->node, index)->shape;
}

static void require(const Inference *in, bool holds, const char *need) {
    if (holds) return;
    Pool *pool = pool_new(in->cx);
    const char *shapes = shape_text(pool, in->x);
    for (int i = 1; i < MIN(in->node->inputs.count, 5); i++)
        shapes = pool_format(pool, "%s, %s", shapes, shape_text(pool, input_shape(in, i)));
    fail(in->cx, "%s of %s needs %s", node_op_name(in->node), shapes, need);
}

static void set_dim(const Inference *in, int axis, int64_t size) {
    require(in, size >= 1 && size <= MAX_ELEMENTS, "a result that is neither empty nor too large");
    in->out->dims[axis] = (int)size;
}

static bool in_range(int number, int least) {
    return number >= least && number <= MAX_ELEMENTS;
}

static void check_window(const Inference *in) {
    const Attributes *a = in->attributes;
    require(in, in->x->rank == 4, "an input of rank 4");
    for (int i = 0; i < 2; i++) {
        require(in,
                in_range(a->window[i], 1) && in_range(a->stride[i], 1) &&
                    in_range(a->dilation[i], 1),
                "a positive window, stride and dilation");
        require(in, in_range(a->padding[i], 0) && in_range(a->padding[i + 2], 0),
                "padding that is not negative");
    }
}

static void slide_window(const Inference *in, const int *window) {
    const Attributes *a = in->attributes;
    for (int i = 0; i < 2; i++) {
        int64_t padded = in->x->dims[1 + i] + a->padding[i] + a->padding[i + 2];
        int64_t span = (int64_t)(window[i] - 1) * a->dilation[i] + 1;
        require(in, span <= padded, "a window that fits in the padded input");
        set_dim(in, 1 + i, (padded - span) / a->stride[i] + 1);
    }
}

static void check_bias(const Inference *in, int channels) {
    require(in, shape_equal(input_shape(in, 2), &SHAPE(channels)), "a bias for each channel");
}

static const Shape *check_filters(const Inference *in) {
    check_window(in);
    const Shape *w = input_shape(in, 1);
    int groups = in->attributes->groups;
    require(in, w->rank == 4, "weights of rank 4");
    require(in,
            groups >= 1 && w->dims[0] % groups == 0 &&
                (int64_t)w->dims[3] * groups == in->x->dims[3],
            "weights that match the channels and groups");
    check_bias(in, w->dims[0]);
    return w;
}

static void take_stated_shape(const Inference *in) {
    require(in, shape_is_valid(&in->attributes->shape), "a valid shape");
    *in->out = in->attributes->shape;
}

static void take_image_shape(const Inference *in, int channels) {
    take_stated_shape(in);
    require(in,
            in->x->rank == 4 && in->out->rank == 4 && in->out->dims[0] == in->x->dims[0] &&
                in->out->dims[3] == channels,
            "a result of rank 4 with the right batch and channels");
}

static void check_axis(const Inference *in) {
    require(in, in->attributes->axis >= 0 && in->attributes->axis < in->x->rank, "a valid axis");
}

static void infer_conv(Inference *in) {
    const Shape *w = check_filters(in);
    slide_window(in, w->dims + 1);
    in->out->dims[3] = w->dims[0];
}

static void infer_conv_transpose(Inference *in) {
    const Shape *w = check_filters(in);
    take_image_shape(in, w->dims[0]);
    for (int i = 0; i < 2; i++)
        require(in,
                (int64_t)in->x->dims[1 + i] * in->attributes->stride[i] +
                        (int64_t)w->dims[1 + i] * in->attributes->dilation[i] <=
                    MAX_ELEMENTS,
                "a smaller stride or dilation");
}

static void infer_linear(Inference *in) {
    const Shape *w = input_shape(in, 1);
    require(in, in->x->rank >= 1 && w->rank == 2 && w->dims[1] == shape_last(in->x),
            "weights that match the last axis");
    check_bias(in, w->dims[0]);
    in->out->dims[in->x->rank - 1] = w->dims[0];
}

static void infer_matmul(Inference *in) {
    Shape a = *in->x, b = *input_shape(in, 1);
    require(in, a.rank >= 2 && b.rank >= 2, "two matrices");
    a.rank -= 2, b.rank -= 2;
    bool transposed = in->attributes->transposed;
    require(in,
            a.dims[a.rank + 1] == b.dims[b.rank + transposed] && shape_broadcast(&a, &b, in->out),
            "matching shapes");
    in->out->dims[in->out->rank++] = a.dims[a.rank];
    in->out->dims[in->out->rank++] = b.dims[b.rank + !transposed];
}

static void infer_pointwise(Inference *in) {
    for (int i = 1; i < in->node->inputs.count; i++)
        require(in, shape_broadcast(in->out, input_shape(in, i), in->out), "shapes that broadcast");
}

static void take_type(Tensor *result, const Value *model) {
    result->type = model->type;
    result->quant = model->quant;
}

static void infer_compare(Inference *in) {
    infer_pointwise(in);
    take_type(in->results, &(Value){.type = BOOL});
}

static void infer_where(Inference *in) {
    infer_pointwise(in);
    require(in, node_input(in->node, 0)->type == BOOL, "a bool condition");
    take_type(in->results, node_input(in->node, 1));
}

static void infer_table(Inference *in) {
    Type type = node_input(in->node, 0)->type;
    const Value *table = node_input(in->node, 1);
    require(in, (type == I8 || type == I16) && value_elements(table) == (type == I8 ? 256 : 513),
            "256 entries for int8, or 513 for int16");
    take_type(in->results, table);
}

static void infer_pool(Inference *in) {
    const Attributes *a = in->attributes;
    check_window(in);
    slide_window(in, a->window);
    for (int side = 0; side < 4; side++)
        require(in, a->padding[side] <= (a->window[side % 2] - 1) * a->dilation[side % 2],
                "padding that is smaller than the window");
}

static void infer_resize(Inference *in) {
    take_image_shape(in, shape_last(in->x));
}

static void infer_reduce(Inference *in) {
    for (int axis = 0; axis < in->x->rank; axis++)
        if (in->attributes->reduced[axis]) in->out->dims[axis] = 1;
}

static void infer_argmax(Inference *in) {
    check_axis(in);
    in->out->dims[in->attributes->axis] = 1;
    take_type(in->results, &(Value){.type = I32});
}

static void infer_top_k(Inference *in) {
    check_axis(in);
    int axis = in->attributes->axis, kept = in->attributes->shape.dims[axis];
    set_dim(in, axis, kept);
    require(in, kept <= in->x->dims[axis] && shape_equal(in->out, &in->attributes->shape),
            "a result that is the input cut short along the axis");
    take_type(in->results, &(Value){.type = I32});
}

static void infer_norm(Inference *in) {
    require(in, shape_equal(input_shape(in, 1), &SHAPE(shape_last(in->x))),
            "a weight for each channel");
    check_bias(in, shape_last(in->x));
}

static void infer_recurrent(Inference *in) {
    int gates = in->node->op == OP_LSTM ? 4 : 3, hidden = shape_last(input_shape(in, 1));
    require(in,
            in->x->rank == 3 && in->x->dims[2] == gates * hidden &&
                shape_equal(input_shape(in, 1), &SHAPE(gates * hidden, hidden)),
            "weights that match its gates");
    check_bias(in, gates * hidden);
    in->out->dims[2] = hidden;
    take_type(in->results, node_input(in->node, 3));
    for (int i = 3; i < in->node->inputs.count; i++) {
        Tensor *state = &in->results[in->count++];
        state->shape = SHAPE(in->x->dims[!in->attributes->transposed], hidden);
        require(in, shape_equal(input_shape(in, i), &state->shape), "state that matches its gates");
        take_type(state, node_input(in->node, i));
    }
}

static void infer_reshape(Inference *in) {
    take_stated_shape(in);
    require(in, shape_elements(in->out) == shape_elements(in->x), "a shape of as many elements");
}

static void infer_permute(Inference *in) {
    const int *perm = in->attributes->perm;
    bool used[MAX_RANK] = {0};
    for (int axis = 0; axis < in->x->rank; axis++) {
        require(in, perm[axis] >= 0 && perm[axis] < in->x->rank && !used[perm[axis]],
                "each axis once");
        used[perm[axis]] = true;
        Quant quant = node_input(in->node, 0)->quant;
        if (quant.scales && quant.axis == perm[axis]) in->results->quant.axis = axis;
    }
    *in->out = shape_permuted(in->x, perm);
}

static void infer_broadcast(Inference *in) {
    take_stated_shape(in);
    Shape joint;
    require(in, shape_broadcast(in->x, in->out, &joint) && shape_equal(&joint, in->out),
            "a shape that it broadcasts to");
}

static void infer_slice(Inference *in) {
    take_stated_shape(in);
    require(in, in->out->rank == in->x->rank, "a result of the same rank");
    for (int axis = 0; axis < in->x->rank; axis++) {
        int64_t first = in->attributes->begin[axis], step = in->attributes->step[axis];
        int64_t last = first + step * (in->out->dims[axis] - 1);
        require(in, step && MIN(first, last) >= 0 && MAX(first, last) < in->x->dims[axis],
                "a range within the input");
    }
}

static void infer_concat(Inference *in) {
    check_axis(in);
    int axis = in->attributes->axis;
    for (int i = 1; i < in->node->inputs.count; i++) {
        Shape part = *input_shape(in, i);
        set_dim(in, axis, (int64_t)in->out->dims[axis] + part.dims[axis]);
        part.dims[axis] = in->x->dims[axis];
        require(in, shape_equal(&part, in->x), "shapes that differ on one axis only");
    }
}

static void infer_pad(Inference *in) {
    const Attributes *a = in->attributes;
    for (int axis = 0; axis < in->x->rank; axis++) {
        require(in, a->before[axis] >= 0 && a->after[axis] >= 0, "padding that is not negative");
        require(in,
                a->pad_mode != PAD_REFLECT ||
                    MAX(a->before[axis], a->after[axis]) < in->x->dims[axis],
                "padding that is smaller than the axis that it reflects");
        set_dim(in, axis, (int64_t)a->before[axis] + in->x->dims[axis] + a->after[axis]);
    }
}

static void infer_gather(Inference *in) {
    check_axis(in);
    const Shape *indices = input_shape(in, 1);
    require(in, node_input(in->node, 1)->type == I32, "int32 indices");
    require(in, in->x->rank - 1 + indices->rank <= MAX_RANK, "a result of lower rank");
    Shape *out = in->out;
    out->rank = in->attributes->axis;
    for (int i = 0; i < indices->rank; i++) out->dims[out->rank++] = indices->dims[i];
    for (int i = in->attributes->axis + 1; i < in->x->rank; i++)
        out->dims[out->rank++] = in->x->dims[i];
}

static void infer_opaque(Inference *in) {
    in->count = 0;
}

static void (*const shape_rules[OP_COUNT])(Inference *) = {
#define OP(op, name, fewest, most, shape_rule, ...) [op] = infer_##shape_rule,
#include "ir/ops.def"
#undef OP
};

int infer_results(Context *cx, const Node *node, Tensor results[MAX_RESULTS]) {
    const OpInfo *info = &op_info[node->op];
    if (node->inputs.count < info->min_inputs || node->inputs.count > info->max_inputs)
        fail(cx, "%s cannot take %d inputs", info->name, node->inputs.count);
    const Value *x = node_input(node, 0);
    results[0] = (Tensor){x->type, x->shape, x->quant};
    Inference in = {cx, node, &node->attributes, &x->shape, &results[0].shape, results, 1};
    shape_rules[node->op](&in);
    require(&in, shape_is_valid(in.out), "a smaller result");
    return in.count;
}

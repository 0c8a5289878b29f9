// Convolutions, linear layers and pools, as windows over single images.
#include <string.h>

#include "backends/cortex_m/filters.h"
#include "backends/cortex_m/lowering.h"

enum { BATCH, HEIGHT, WIDTH, CHANNELS };

// False if the strides are not those of an image, as after a broadcast.
static bool image_of(const Slab *slab, wick_image *image) {
    const int *dims = slab->shape.dims, *strides = slab->view.strides;
    int element = type_info[slab->type].bytes, pixel_bytes = dims[CHANNELS] * element;
    int pixel_stride = dims[WIDTH] > 1 ? strides[WIDTH] : pixel_bytes;
    int row_stride = dims[HEIGHT] > 1 ? strides[HEIGHT] : pixel_stride * dims[WIDTH];
    *image = (wick_image){dims[HEIGHT], dims[WIDTH], dims[CHANNELS], pixel_stride, row_stride};
    return (dims[CHANNELS] == 1 || strides[CHANNELS] == element) && pixel_stride >= pixel_bytes &&
           row_stride >= (dims[WIDTH] - 1) * pixel_stride + pixel_bytes;
}

static Layer *window_layer(Lowering *l, const Job *model, const Slab *out, const Slab *in) {
    Job job = job_new(l, model->kind, out, in, 1);
    job.window = model->window;
    job.filters = model->filters;
    if (!image_of(in, &job.window.in) || !image_of(out, &job.window.out))
        return NEW(l->pool, Layer);
    Layer *layer = layer_for(l, &job);
    if (job.filters.weights)
        layer->macs = (int64_t)shape_elements(&out->shape) * job.window.height * job.window.width *
                      filter_depth(&job);
    return layer;
}

static bool is_plain(const Slab *slab) {
    return slab_is_dense(slab) && slab->view.place.offset % 4 == 0;
}

static Slab as_if_copied(const Slab *slab) {
    return slab_at((Place){0}, slab->type, slab->quant, slab->shape);
}

static double copy_cycles(const Slab *slab) {
    enum { CYCLES_PER_BYTE = 3 };
    return (double)shape_elements(&slab->shape) * type_info[slab->type].bytes * CYCLES_PER_BYTE;
}

// A strided operand is used where it lies, unless a faster kernel would repay a copy of it.
static void add_window(Lowering *l, const Job *model, const Slab *out, const Slab *in) {
    Layer *best = NULL;
    double least = INFINITY;
    bool copies_in = false, copies_out = false;
    for (int copy_in = 0; copy_in <= !is_plain(in); copy_in++) {
        for (int copy_out = 0; copy_out <= !is_plain(out); copy_out++) {
            Slab from = copy_in ? as_if_copied(in) : *in, to = copy_out ? as_if_copied(out) : *out;
            Layer *layer = window_layer(l, model, &to, &from);
            double cycles =
                layer_cycles(layer) + copy_in * copy_cycles(in) + copy_out * copy_cycles(out);
            bool settled = best && best->variants.count &&
                           best->variants.items->kernel == l->options->favoured;
            if (best && (settled || cycles >= least)) continue;
            best = layer, least = cycles, copies_in = copy_in, copies_out = copy_out;
        }
    }
    Slab from = copies_in ? slab_new(l, in, in->shape) : *in;
    Slab to = copies_out ? slab_new(l, out, out->shape) : *out;
    add_copy(l, &from, in);
    layer_add(l, best, &to, &from, 1);
    add_copy(l, out, &to);
}

static bool is_along_one_row(const Job *job, const Slab *out, const Slab *in) {
    return job->kind != JOB_RESIZE && job->window.height == 1 && !job->window.pad_top &&
           in->shape.dims[HEIGHT] == 1 && out->shape.dims[HEIGHT] == 1 &&
           out->shape.dims[WIDTH] > 1;
}

// A plan streams rows, so a sequence stands upright. Its bytes and its weights stay as they are.
static void add_upright(Lowering *l, Job job, const Slab *out, const Slab *in) {
    static const int turn[] = {BATCH, WIDTH, HEIGHT, CHANNELS};
    Slab to = slab_permuted(*out, turn), from = slab_permuted(*in, turn);
    job.window = (wick_window){.height = job.window.width,
                               .width = 1,
                               .stride_y = job.window.stride_x,
                               .stride_x = 1,
                               .dilation_y = job.window.dilation_x,
                               .dilation_x = 1,
                               .pad_top = job.window.pad_left};
    add_window(l, &job, &to, &from);
}

static void add_images(Lowering *l, const Job *model, const Slab *out, const Slab *in) {
    for (int image = 0; image < out->shape.dims[BATCH]; image++) {
        Slab to = slab_part(*out, BATCH, image, 1, 1), from = slab_part(*in, BATCH, image, 1, 1);
        if (is_along_one_row(model, &to, &from))
            add_upright(l, *model, &to, &from);
        else
            add_window(l, model, &to, &from);
    }
}

static const void *centred_weights(Lowering *l, const Value *weights) {
    if (!weights->data) fail(l->pool->cx, "the weights must be constant");
    if (weights->type == F32 || (weights->type == I8 && !weights->quant.zero_point))
        return weights->data;
    int8_t *centred = NEW_ARRAY(l->pool, int8_t, value_elements(weights));
    for (int i = 0, count = value_elements(weights); i < count; i++) {
        double weight = element_get(weights->type, weights->data, i) - weights->quant.zero_point;
        if (weight < INT8_MIN || weight > INT8_MAX)
            fail(
                l->pool->cx,
                "the weights do not fit int8 around their zero point; quantise them symmetrically");
        centred[i] = (int8_t)weight;
    }
    return centred;
}

static Filters filters_of(Lowering *l) {
    const Node *node = l->node;
    const Value *bias = node_input(node, 2);
    Filters filters = {centred_weights(l, node_input(node, 1)),
                       .rounding = node->attributes.rounding};
    if (!bias->data) fail(l->pool->cx, "the bias must be constant");
    if (bias->type == F32) {
        filters.float_bias = bias->data;
        return filters;
    }
    int channels = value_elements(bias);
    int64_t *wide_bias = NEW_ARRAY(l->pool, int64_t, channels);
    Rescale *rescales = NEW_ARRAY(l->pool, Rescale, channels);
    for (int channel = 0; channel < channels; channel++) {
        wide_bias[channel] = bias->type == I64 ? ((const int64_t *)bias->data)[channel]
                                               : ((const int32_t *)bias->data)[channel];
        rescales[channel] = product_rescale(node, channel);
    }
    filters.bias = wide_bias;
    filters.rescales = rescales;
    filters.clamp = clamp_codes(node);
    return filters;
}

static size_t weight_bytes(const Filters *filters) {
    return filters->float_bias ? sizeof(float) : sizeof(int8_t);
}

static void skip_filters(Filters *filters, int count, size_t weights_each) {
    filters->weights =
        (const char *)filters->weights + count * weights_each * weight_bytes(filters);
    if (filters->float_bias) {
        filters->float_bias += count;
    } else {
        filters->bias += count;
        filters->rescales += count;
    }
}

static void add_groups(Lowering *l, Job job, const Slab *out, const Slab *in) {
    int groups = l->node->attributes.groups;
    int inputs = in->shape.dims[CHANNELS] / groups, outputs = out->shape.dims[CHANNELS] / groups;
    job.kind = groups > 1 && inputs == 1 ? JOB_DEPTHWISE : JOB_CONV;
    if (job.kind == JOB_DEPTHWISE) {
        add_images(l, &job, out, in);
        return;
    }
    for (int group = 0; group < groups; group++) {
        Slab to = slab_part(*out, CHANNELS, group * outputs, outputs, 1);
        Slab from = slab_part(*in, CHANNELS, group * inputs, inputs, 1);
        add_images(l, &job, &to, &from);
        skip_filters(&job.filters, outputs, (size_t)job.window.height * job.window.width * inputs);
    }
}

static wick_window window_of(const Attributes *a, const int *size) {
    return (wick_window){.height = size[0],
                         .width = size[1],
                         .stride_y = a->stride[0],
                         .stride_x = a->stride[1],
                         .dilation_y = a->dilation[0],
                         .dilation_x = a->dilation[1],
                         .pad_top = a->padding[TOP],
                         .pad_left = a->padding[LEFT]};
}

void lower_conv(Lowering *l) {
    Slab out = result_slab(l), in = input_slab(l, 0);
    const int *size = node_input(l->node, 1)->shape.dims + 1;
    add_groups(l, (Job){.window = window_of(&l->node->attributes, size), .filters = filters_of(l)},
               &out, &in);
}

// Along one axis, the outputs at first, first + stride, ... are a plain convolution of stride 1.
typedef struct {
    int taps;               // 0 if only the bias reaches them
    int last_tap, tap_step; // in the transposed filter, whose taps they meet last first
    int dilation, padding;
    int skipped; // input that none of them reads
} Phase;

static Phase phase_of(const Node *node, int axis, int first) {
    const Attributes *a = &node->attributes;
    Phase phase = {.dilation = 1};
    int start = 0;
    for (int tap = node_input(node, 1)->shape.dims[HEIGHT + axis] - 1; tap >= 0; tap--) {
        int reach = first + a->padding[axis] - tap * a->dilation[axis];
        if (reach % a->stride[axis]) continue;
        int at = reach / a->stride[axis];
        if (at >= node_input(node, 0)->shape.dims[HEIGHT + axis]) break;
        if (phase.taps == 0) phase.last_tap = tap, start = at;
        if (phase.taps == 1) phase.tap_step = phase.last_tap - tap, phase.dilation = at - start;
        phase.taps++;
    }
    phase.padding = MAX(-start, 0);
    phase.skipped = MAX(start, 0);
    return phase;
}

static const void *phase_weights(Lowering *l, const Filters *filters, const Phase *y,
                                 const Phase *x) {
    const int *dims = node_input(l->node, 1)->shape.dims;
    size_t tap_bytes = dims[CHANNELS] * weight_bytes(filters);
    char *weights =
        pool_alloc(l->pool, (size_t)dims[0] * MAX(y->taps, 1) * MAX(x->taps, 1), tap_bytes);
    char *to = weights;
    for (int filter = 0; filter < dims[0]; filter++) {
        for (int i = 0; i < y->taps; i++) {
            for (int j = 0; j < x->taps; j++, to += tap_bytes) {
                int row = filter * dims[HEIGHT] + y->last_tap - i * y->tap_step;
                int tap = row * dims[WIDTH] + x->last_tap - j * x->tap_step;
                memcpy(to, (const char *)filters->weights + tap * tap_bytes, tap_bytes);
            }
        }
    }
    return weights;
}

static void add_phase(Lowering *l, const Filters *filters, const int first[2]) {
    Slab out = result_slab(l), in = input_slab(l, 0);
    Attributes plain = ATTRIBUTES();
    Phase phases[2];
    for (int i = 0; i < 2; i++) {
        int axis = HEIGHT + i, stride = l->node->attributes.stride[i];
        Phase phase = phases[i] = phase_of(l->node, i, first[i]);
        out = slab_part(out, axis, first[i], CEIL_DIV(out.shape.dims[axis] - first[i], stride),
                        stride);
        in = slab_part(in, axis, phase.skipped, in.shape.dims[axis] - phase.skipped, 1);
        plain.window[i] = MAX(phase.taps, 1);
        plain.dilation[i] = phase.dilation;
        plain.padding[i] = phase.padding;
    }
    Job job = {.window = window_of(&plain, plain.window), .filters = *filters};
    job.filters.weights = phase_weights(l, filters, &phases[0], &phases[1]);
    add_groups(l, job, &out, &in);
}

void lower_conv_transpose(Lowering *l) {
    Filters filters = filters_of(l);
    const int *stride = l->node->attributes.stride, *dims = node_result(l->node)->shape.dims;
    for (int y = 0; y < MIN(stride[0], dims[HEIGHT]); y++)
        for (int x = 0; x < MIN(stride[1], dims[WIDTH]); x++) add_phase(l, &filters, (int[]){y, x});
}

static Shape as_column(const Shape *shape) {
    return SHAPE(1, shape_product(shape, 0, shape->rank - 1), 1, shape_last(shape));
}

void lower_linear(Lowering *l) {
    Slab result = result_slab(l), in = input_slab(l, 0);
    in = reshaped_slab(l, in, as_column(&in.shape));
    Slab written = result, out = result;
    if (!slab_reshape(&out, as_column(&out.shape))) {
        written = dense_target(l, &result);
        out = reshaped_slab(l, written, as_column(&out.shape));
    }
    Attributes plain = ATTRIBUTES();
    add_groups(l, (Job){.window = window_of(&plain, plain.window), .filters = filters_of(l)}, &out,
               &in);
    add_copy(l, &result, &written);
}

static bool covers_the_image(const Node *node) {
    const Attributes *a = &node->attributes;
    for (int i = 0; i < 2; i++)
        if (a->window[i] != node_input(node, 0)->shape.dims[HEIGHT + i] || a->padding[i] ||
            a->padding[i + 2])
            return false;
    return true;
}

void lower_pool(Lowering *l) {
    if (covers_the_image(l->node)) {
        add_reduction(l, (int[]){0, 1, 1, 0});
        return;
    }
    Slab out = result_slab(l), in = input_slab(l, 0);
    const Attributes *a = &l->node->attributes;
    add_images(l, &(Job){.kind = JOB_POOL, .window = window_of(a, a->window)}, &out, &in);
}

void lower_resize_bilinear(Lowering *l) {
    Slab out = result_slab(l), in = input_slab(l, 0);
    const Attributes *a = &l->node->attributes;
    add_images(l, &(Job){.kind = JOB_RESIZE, .window = window_of(a, a->window)}, &out, &in);
}

// --io uint8: an input that takes pixels as they are, and normalises them itself.
#include "api/pipeline.h"
#include "ir/build.h"

static const Quant pixel_bytes = {1.0F / 255, 0}, pixel_codes = {1.0F / 255, -128};

// -1 if no axis has that many channels. Where two do, a convolution reads the last.
static int channel_axis(const Port *port, int channels) {
    const Shape *shape = &port->value->shape;
    int last = shape->rank - 1, first = shape->rank - 3;
    if (channels == 1) return last;
    const Node *user = value_only_user(port->value);
    bool is_last =
        port->channels_last || shape->dims[first] != channels || (user && user->op == OP_CONV);
    if (is_last && shape->dims[last] == channels) return last;
    return shape->dims[first] == channels ? first : -1;
}

static Camera camera_for(Context *cx, const Port *port, const ImageOptions *images) {
    Camera camera = {MAX(1, MAX(images->mean_count, images->std_count))};
    camera.axis = channel_axis(port, camera.channels);
    if (camera.axis < 0 || (images->mean_count > 1 && images->std_count > 1 &&
                            images->mean_count != images->std_count))
        fail_usage(cx, "--mean and --std need one number, or one for each channel of '%s'",
                   port->name);
    for (int c = 0; c < camera.channels; c++) {
        camera.mean[c] = images->mean_count ? images->mean[c % images->mean_count] : 0;
        camera.std[c] = images->std_count ? images->std[c % images->std_count] : 1;
    }
    return camera;
}

// A 1x1 depthwise convolution, over several pixels at once so that vector kernels fill their lanes.
static Value *normalised(const Builder *b, Value *pixels, const Camera *camera, Quant result) {
    Graph *graph = b->graph;
    int rows = pixels->shape.dims[0] * (pixels->shape.rank > 3 ? pixels->shape.dims[1] : 1);
    int row_pixels = value_elements(pixels) / rows / camera->channels, joined = 16;
    while (row_pixels % joined) joined /= 2;
    int lanes = joined * camera->channels;
    float *scales = NEW_ARRAY(graph->pool, float, lanes);
    int32_t *bias = NEW_ARRAY(graph->pool, int32_t, lanes);
    for (int lane = 0; lane < lanes; lane++) {
        scales[lane] = 1 / (camera->std[lane % camera->channels] * INT8_MAX);
        bias[lane] = (int32_t)lroundf(-camera->mean[lane % camera->channels] * 255 * INT8_MAX);
    }
    Value *weights = build_filled(graph, I8, SHAPE(lanes, 1, 1, 1), INT8_MAX);
    weights->quant.scales = scales;
    Value *image = build_reshape(b, pixels, SHAPE(1, rows, row_pixels / joined, lanes));
    Value *codes = BUILD(b, OP_CONV, ATTRIBUTES(.groups = lanes), image, weights,
                         build_constant(graph, I32, SHAPE(lanes), (Quant){0}, bias));
    codes->quant = result;
    return build_reshape(b, codes, pixels->shape);
}

// With no --mean or --std, a model takes pixels only if its data lay between 0 and 1.
static bool takes_pixels(const Port *port, const ImageOptions *images) {
    const Quant *quant = &port->value->quant;
    if (port->value->shape.rank < 3) return false;
    if (images->mean_count || images->std_count) return true;
    return port->source_type == F32 && quant->zero_point == INT8_MIN &&
           quant->scale * 255 < 1.05F && quant->scale * 255 > 0.5F;
}

bool take_camera_bytes(Graph *graph, Port *port, const ImageOptions *images) {
    if (!takes_pixels(port, images)) return false;
    port->camera = camera_for(graph->pool->cx, port, images);
    Value *codes = port->value;
    int axis = port->camera.axis, last = codes->shape.rank - 1;
    port->value = value_new(graph, U8, codes->shape, pixel_bytes);
    Builder b = {graph, graph->first, {port->name}};
    Value *x;
    if (images->mean_count || images->std_count) {
        x = build_move_axis(&b, build_convert(&b, port->value, I8, pixel_codes, ROUND_SHORT), axis,
                            last);
        x = build_move_axis(&b, normalised(&b, x, &port->camera, codes->quant), last, axis);
    } else {
        x = build_convert(&b, port->value, I8, codes->quant, ROUND_SHORT);
    }
    value_replace_uses(graph, codes, x);
    return true;
}

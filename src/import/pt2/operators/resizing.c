// Resizing. Where PyTorch samples other points than the IR's operators do, each axis is resampled
// by a constant selection or matrix instead. A row's variant is its number of spatial axes.
#include "import/pt2/expressions.h"

typedef enum { NEAREST, NEAREST_EXACT, LINEAR, CUBIC } Filter;

typedef struct {
    int from, to;
    bool corners;
    float step; // in the input, for each output. In float, as PyTorch has it.
} Sampling;

static Sampling read_sampling(Call *call, const Value *image, int i) {
    Sampling s = {image->shape.dims[1 + i], result_extent(call, call->variant, i),
                  arg_flag(call, "align_corners", false)};
    Reals factors = arg_reals(call, "scale_factors");
    const char *own = call->variant == 1 ? "scales" : i ? "scales_w" : "scales_h";
    double factor = i < factors.count   ? factors.items[i]
                    : i < call->variant ? arg_real(call, own, 0)
                                        : 0;
    s.step = factor > 0 ? (float)(1 / factor) : (float)s.from / (float)s.to;
    if (s.corners) s.step = s.to > 1 ? (float)(s.from - 1) / (float)(s.to - 1) : 0;
    require(call, s.step * (float)(s.to - 1) <= (float)s.from,
            "a scale that agrees with its result");
    return s;
}

static int nearest_source(const Sampling *s, Filter filter, int index) {
    if (filter == NEAREST && s->to == s->from) return index;
    if (filter == NEAREST && s->to == 2 * s->from) return index / 2;
    float position = ((float)index + (filter == NEAREST_EXACT ? 0.5F : 0)) * s->step;
    return (int)fminf(floorf(position), (float)(s->from - 1));
}

static bool follows_grid(const Sampling *s, Filter filter) {
    if (filter == CUBIC) return false;
    if (filter == LINEAR)
        return s->corners || s->from == s->to || s->step == (float)s->from / (float)s->to;
    for (int index = 0; index < s->to; index++)
        if (nearest_source(s, filter, index) != (int64_t)index * s->from / s->to) return false;
    return true;
}

static float filter_weight(Filter filter, float distance) {
    const float a = -0.75F, d = fabsf(distance);
    if (filter == LINEAR) return fmaxf(1 - d, 0);
    if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
    return ((a * d - 5 * a) * d + 8 * a) * d - 4 * a;
}

static Value *resample(Call *call, Value *x, int axis, const Sampling *s, Filter filter) {
    if (filter == NEAREST || filter == NEAREST_EXACT) {
        int32_t *sources = NEW_ARRAY(call->pool, int32_t, s->to);
        for (int index = 0; index < s->to; index++)
            sources[index] = nearest_source(s, filter, index);
        return make_selection(call, x, axis, sources, s->to);
    }
    if (s->from == s->to) return x;
    if (!shape_is_valid(&SHAPE(s->to, s->from))) refuse(call, "an axis is too long");
    float *matrix = NEW_ARRAY(call->pool, float, s->to * s->from);
    for (int index = 0; index < s->to; index++) {
        float position =
            s->corners ? (float)index * s->step : ((float)index + 0.5F) * s->step - 0.5F;
        int below = (int)floorf(position);
        for (int tap = below - 1; tap <= below + 2; tap++)
            matrix[index * s->from + CLAMP(tap, 0, s->from - 1)] +=
                filter_weight(filter, position - (float)tap);
    }
    return make_mixed_axis(call, x, axis, s->to, matrix);
}

static Value *resize(Call *call, Filter filter) {
    Value *x = make_image(call, arg_float(call, "self"), call->variant);
    Sampling rows = read_sampling(call, x, 0), columns = read_sampling(call, x, 1);
    if (follows_grid(&rows, filter) && follows_grid(&columns, filter)) {
        Grid grid = filter != LINEAR ? GRID_ASYMMETRIC
                    : rows.corners   ? GRID_CORNERS
                                     : GRID_HALF_PIXEL;
        Shape shape = SHAPE(x->shape.dims[0], rows.to, columns.to, x->shape.dims[3]);
        if (!shape_equal(&shape, &x->shape))
            x = BUILD(call->b, filter == LINEAR ? OP_RESIZE_BILINEAR : OP_RESIZE_NEAREST,
                      ATTRIBUTES(.shape = shape, .grid = grid), x);
    } else {
        x = resample(call, resample(call, x, 1, &rows, filter), 2, &columns, filter);
    }
    return make_channels_first(call, x, call->variant);
}

static Value *import_nearest(Call *call) {
    return resize(call, NEAREST);
}

static Value *import_nearest_exact(Call *call) {
    return resize(call, NEAREST_EXACT);
}

static Value *import_linear(Call *call) {
    return resize(call, LINEAR);
}

static Value *import_cubic(Call *call) {
    return resize(call, CUBIC);
}

const Operator resize_operators[] = {
    {"upsample_nearest1d upsample_nearest1d.vec", import_nearest, 1},
    {"upsample_nearest2d upsample_nearest2d.vec", import_nearest, 2},
    {"_upsample_nearest_exact1d _upsample_nearest_exact1d.vec", import_nearest_exact, 1},
    {"_upsample_nearest_exact2d _upsample_nearest_exact2d.vec", import_nearest_exact, 2},
    {"upsample_linear1d upsample_linear1d.vec", import_linear, 1},
    {"upsample_bilinear2d upsample_bilinear2d.vec", import_linear, 2},
    {"upsample_bicubic2d upsample_bicubic2d.vec", import_cubic, 2},
    {0},
};

#include "wick_float_sums.h"

#include "wick_patches.h"

static float dot(const float *a, const float *b, size_t b_step, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i * b_step];
    return sum;
}

static void convolve(const wick_call *call, const wick_patch *patch) {
    const wick_float_window_params *p = call->params;
    const wick_window *w = &p->window;
    const float *bias = call->constants, *filters = bias + w->out.channels;
    int32_t filters_each = wick_filters_each(w, p->depth);
    for (int32_t c = 0; c < w->out.channels; c++) {
        float sum = bias[c];
        for (int32_t y = 0; y < patch->height; y++) {
            for (int32_t x = 0; x < patch->width; x++) {
                ptrdiff_t tap = (c * w->height + y) * w->width + x + patch->first_tap;
                sum += dot((const float *)wick_patch_tap(patch, y, x) + c / filters_each,
                           filters + tap * p->depth, 1, (size_t)p->depth);
            }
        }
        ((float *)patch->output)[c] = wick_float_clamp(sum, p->min, p->max);
    }
}

int wick_float_conv(const wick_call *call) {
    wick_patches_run(call, convolve);
    return 0;
}

bool wick_float_conv_describe(const void *params, wick_footprint *footprint) {
    const wick_float_window_params *p = params;
    const wick_window *w = &p->window;
    uint32_t weights = wick_size_product(wick_size_product(w->height, w->width), p->depth);
    footprint->constant_bytes =
        wick_size_product(wick_size_product(weights + 1, 4), w->out.channels);
    return wick_window_describe(w, 4, 4, footprint) && wick_depth_suits(w, p->depth);
}

static void pool(const wick_call *call, const wick_patch *patch) {
    const wick_float_window_params *p = call->params;
    for (int32_t c = 0; c < p->window.out.channels; c++) {
        float sum = 0, top = p->min;
        for (int32_t y = 0; y < patch->height; y++) {
            for (int32_t x = 0; x < patch->width; x++) {
                float element = ((const float *)wick_patch_tap(patch, y, x))[c];
                sum += element;
                if (element > top) top = element;
            }
        }
        float result = p->depth ? sum / ((float)patch->height * (float)patch->width) : top;
        ((float *)patch->output)[c] = wick_float_clamp(result, p->min, p->max);
    }
}

int wick_float_pool(const wick_call *call) {
    wick_patches_run(call, pool);
    return 0;
}

bool wick_float_pool_describe(const void *params, wick_footprint *footprint) {
    const wick_window *w = params;
    return wick_window_describe(w, 4, 4, footprint) && w->in.channels == w->out.channels &&
           wick_size_product(w->height, w->width) < WICK_TOO_LARGE;
}

static void reduce(const wick_call *call, const float *x, size_t index) {
    const wick_float_reduce_params *p = call->params;
    size_t step = p->shape.inner, chosen = 0;
    float sum = x[0];
    for (size_t i = 1; i < p->shape.count; i++) {
        sum += x[i * step];
        if (p->kind == WICK_REDUCE_MIN ? x[i * step] < x[chosen * step]
                                       : x[i * step] > x[chosen * step])
            chosen = i;
    }
    if (p->kind == WICK_REDUCE_PLAIN_MEAN) sum /= (float)p->shape.count;
    if (p->kind == WICK_REDUCE_ARGMAX)
        ((int32_t *)call->output)[index] = (int32_t)chosen;
    else
        ((float *)call->output)[index] =
            wick_float_clamp(p->kind < WICK_REDUCE_MAX ? sum : x[chosen * step], p->min, p->max);
}

int wick_float_reduce(const wick_call *call) {
    const wick_reduction *shape = call->params;
    for (size_t row = 0; row < call->row_count; row++)
        for (size_t i = 0; i < shape->inner; i++)
            reduce(call, (const float *)call->input[0] + row * shape->count * shape->inner + i,
                   row * shape->inner + i);
    return 0;
}

bool wick_float_reduce_describe(const void *params, wick_footprint *footprint) {
    const wick_reduction *shape = params;
    return shape->lines == 1 && wick_reduction_describe(shape, 4, 4, footprint);
}

int wick_float_matmul(const wick_call *call) {
    const wick_matmul *shape = call->params;
    for (uint32_t row = 0; row < call->row_count; row++) {
        wick_matmul_row at = wick_matmul_row_at(shape, call, row);
        float *out = (float *)call->output + at.output;
        for (uint32_t column = 0; column < shape->columns; column++, at.right += at.column_step)
            *out++ = dot((const float *)call->input[0] + at.left,
                         (const float *)call->input[1] + at.right, at.depth_step, shape->depth);
    }
    return 0;
}

bool wick_float_matmul_describe(const void *params, wick_footprint *footprint) {
    static const uint8_t input_bytes[] = {4, 4};
    return wick_matmul_describe(params, input_bytes, 4, footprint);
}

static void blend(const wick_call *call, const wick_corners *corners) {
    const wick_portable_resize_params *p = call->params;
    for (int32_t c = 0; c < p->images.out.channels; c++) {
        float sum = 0;
        for (int i = 0; i < 4; i++)
            sum += ((const float *)corners->corner[i])[c] * (float)corners->weight[i];
        ((float *)corners->output)[c] = sum / (float)(p->unit_y * p->unit_x);
    }
}

int wick_float_resize(const wick_call *call) {
    wick_resize_run(call, blend);
    return 0;
}

bool wick_float_resize_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_resize_params *p = params;
    return p->input.type == WICK_FLOAT32 && wick_portable_resize_describe(params, footprint);
}

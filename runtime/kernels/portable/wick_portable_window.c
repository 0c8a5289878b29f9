#include "wick_portable_window.h"

#include "wick_patches.h"

static void convolve(const wick_call *call, const wick_patch *patch) {
    const wick_portable_conv_params *p = call->params;
    const wick_window *w = &p->window;
    const wick_portable_channel *channel = call->constants;
    const int8_t *filter =
        (const int8_t *)(channel + w->out.channels) + (ptrdiff_t)patch->first_tap * p->depth;
    int32_t filters_each = wick_filters_each(w, p->depth);
    int32_t element_bytes = wick_type_bytes(p->input.type);
    /* Adjacent taps make one long run. */
    int32_t joined = patch->step_x == p->depth * element_bytes ? patch->width : 1;
    for (int32_t c = 0, offset = 0, left = filters_each; c < w->out.channels; c++, channel++) {
        int64_t sum = channel->bias;
        for (int32_t y = 0; y < patch->height; y++) {
            for (int32_t x = 0; x < patch->width; x += joined) {
                const int8_t *weights =
                    filter + (ptrdiff_t)((c * w->height + y) * w->width + x) * p->depth;
                const char *codes = (const char *)wick_patch_tap(patch, y, x) + offset;
                sum = wick_sum(sum, wick_dot(&p->input, codes, weights, joined * p->depth));
            }
        }
        wick_put(&p->output, patch->output, (uint32_t)c, wick_rescaled(sum, &channel->rescale));
        if (--left) continue;
        left = filters_each;
        offset += element_bytes;
    }
}

int wick_portable_conv(const wick_call *call) {
    wick_patches_run(call, convolve);
    return 0;
}

static bool describe(const wick_window *window, const wick_source *input, const wick_sink *output,
                     wick_footprint *footprint) {
    uint32_t in_bytes = wick_type_bytes(input->type), out_bytes = wick_type_bytes(output->type);
    return in_bytes && out_bytes && wick_window_describe(window, in_bytes, out_bytes, footprint);
}

bool wick_portable_conv_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_conv_params *p = params;
    const wick_window *w = &p->window;
    uint32_t weights = wick_size_product(wick_size_product(w->height, w->width), p->depth);
    footprint->constant_bytes =
        wick_size_product(wick_size_sum(weights, sizeof(wick_portable_channel)), w->out.channels);
    return describe(w, &p->input, &p->output, footprint) &&
           (p->input.type == WICK_INT8 || p->input.type == WICK_INT16) &&
           wick_depth_suits(w, p->depth);
}

static void pool(const wick_call *call, const wick_patch *patch) {
    const wick_portable_pool_params *p = call->params;
    int32_t count = patch->height ? patch->height * patch->width : 1;
    for (uint32_t c = 0; c < (uint32_t)p->window.out.channels; c++) {
        int64_t result = p->kind == WICK_POOL_MAX ? INT32_MIN : 0;
        for (int32_t y = 0; y < patch->height; y++) {
            for (int32_t x = 0; x < patch->width; x++) {
                int32_t code = wick_get(&p->input, wick_patch_tap(patch, y, x), c);
                if (p->kind != WICK_POOL_MAX)
                    result += code;
                else if (code > result)
                    result = code;
            }
        }
        if (p->kind == WICK_POOL_RESCALED)
            result = wick_rescaled(result, (const wick_rescale *)call->constants + count - 1);
        if (p->kind == WICK_POOL_DIVIDED)
            result = wick_divided_average(result, count, &p->input, &p->output);
        wick_put(&p->output, patch->output, c, result);
    }
}

int wick_portable_pool(const wick_call *call) {
    wick_patches_run(call, pool);
    return 0;
}

bool wick_portable_pool_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_pool_params *p = params;
    uint32_t taps = wick_size_product(p->window.height, p->window.width);
    if (p->kind == WICK_POOL_RESCALED)
        footprint->constant_bytes = wick_size_product(taps, sizeof(wick_rescale));
    return describe(&p->window, &p->input, &p->output, footprint) && taps < WICK_TOO_LARGE &&
           p->window.in.channels == p->window.out.channels;
}

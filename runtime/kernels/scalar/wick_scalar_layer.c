#include "wick_scalar_layer.h"

bool wick_layer_describe(const wick_layer *layer, uint32_t in_bytes, uint32_t out_bytes,
                         wick_footprint *footprint) {
    return layer->in_bytes == in_bytes && layer->out_bytes == out_bytes &&
           wick_window_describe(&layer->window, in_bytes, out_bytes, footprint);
}

uint32_t wick_layer_depth(const wick_window *window) {
    uint32_t taps = wick_size_product((uint32_t)window->height, (uint32_t)window->width);
    return wick_size_product(taps, (uint32_t)window->in.channels);
}

static void copy_column(int8_t *to, int32_t to_step, const int8_t *from, int32_t from_step,
                        int32_t count) {
    WICK_ROLLED
    for (; count; count--, to += to_step, from += from_step) *to = *from;
}

void wick_layer_copy_patch(const wick_call *call, int32_t y, int32_t x, int8_t *patch) {
    const wick_layer *layer = call->params;
    const wick_window *w = &layer->window;
    int32_t pixel = w->in.channels * layer->in_bytes, row_bytes = w->width * pixel;
    wick_run rows =
        wick_run_inside(y * w->stride_y - w->pad_top, w->height, w->dilation_y, w->in.height);
    wick_run taps =
        wick_run_inside(x * w->stride_x - w->pad_left, w->width, w->dilation_x, w->in.width);
    if (rows.count < w->height || taps.count < w->width)
        wick_scalar_fill(patch, wick_repeated(layer->padding), (uint32_t)(w->height * row_bytes));
    if (!rows.count || !taps.count) return;

    const int8_t *in = call->input[0];
    in += (rows.at - wick_window_first_input_row(w, call)) * w->in.row_stride +
          taps.at * w->in.pixel_stride;
    patch += rows.skipped * row_bytes + taps.skipped * pixel;
    int32_t tap_step = w->dilation_x * w->in.pixel_stride;
    int32_t row_step = w->dilation_y * w->in.row_stride;
    int32_t runs = tap_step == pixel ? 1 : taps.count;
    uint32_t bytes = (uint32_t)(tap_step == pixel ? taps.count * pixel : pixel);
    enum { WORTH_A_CALL = 8 };
    for (; runs; runs--, patch += pixel, in += tap_step) {
        WICK_ROLLED
        for (int32_t row = 0; bytes >= WORTH_A_CALL && row < rows.count; row++)
            wick_scalar_copy_bytes(patch + row * row_bytes, in + row * row_step, bytes);
        WICK_ROLLED
        for (uint32_t i = 0; bytes < WORTH_A_CALL && i < bytes; i++)
            copy_column(patch + i, row_bytes, in + i, row_step, rows.count);
    }
}

void wick_clamp_bytes(int8_t *codes, int32_t count, int32_t min, int32_t max) {
    WICK_ROLLED
    for (int8_t *end = codes + count; codes < end; codes++) {
        if (*codes < min) *codes = (int8_t)min;
        if (*codes > max) *codes = (int8_t)max;
    }
}

static void clamp_halves(int16_t *codes, int32_t count, int32_t min, int32_t max) {
    WICK_ROLLED
    for (int16_t *end = codes + count; codes < end; codes++) {
        if (*codes < min) *codes = (int16_t)min;
        if (*codes > max) *codes = (int16_t)max;
    }
}

void wick_layer_clamp(const wick_call *call) {
    const wick_layer *layer = call->params;
    const wick_image *image = &layer->window.out;
    if (layer->max - layer->min == (1 << 8 * layer->out_bytes) - 1) return;
    for (int32_t y = 0; y < (int32_t)call->row_count; y++) {
        for (int32_t x = 0; x < image->width; x++) {
            void *out = (char *)call->output + y * image->row_stride + x * image->pixel_stride;
            if (layer->out_bytes == 1)
                wick_clamp_bytes(out, image->channels, layer->min, layer->max);
            else
                clamp_halves(out, image->channels, layer->min, layer->max);
        }
    }
}

#include "wick_dsp_conv.h"

enum { TILE = 4 };

wick_dsp_layout wick_dsp_conv_layout(const wick_layer *layer) {
    const wick_window *w = &layer->window;
    bool gaps = w->dilation_x * w->in.pixel_stride != w->in.channels * layer->in_bytes;
    wick_dsp_layout layout = {gaps ? w->width : 1, w->in.channels * (gaps ? 1 : w->width), 0};
    layout.steps = layout.parts * w->height * ((layout.row_elements + 1) >> 1);
    if (layout.steps < 2) layout.steps = 2;
    return layout;
}

/* The outputs along one axis whose windows lie wholly in the input. */
typedef struct {
    int32_t first, end;
} inside;

static inside inside_of(int32_t size, int32_t span, int32_t stride, int32_t padding) {
    inside range = {(padding + stride - 1) / stride, (size + padding - span + stride) / stride};
    return range;
}

static inside inside_rows(const wick_window *w) {
    return inside_of(w->in.height, (w->height - 1) * w->dilation_y + 1, w->stride_y, w->pad_top);
}

static inside inside_columns(const wick_window *w) {
    inside range =
        inside_of(w->in.width, (w->width - 1) * w->dilation_x + 1, w->stride_x, w->pad_left);
    if (range.end > w->out.width) range.end = w->out.width;
    return range;
}

#if WICK_HAS_DSP
typedef struct {
    inside rows, columns;
    wick_dsp_windows windows;
    wick_dsp_widener *widen;
    int32_t parts, part_words;
    bool rows_continue; /* from one's last window to the next one's first is a pixel's step */
    int32_t y, x;
} cursor;

static void begin(cursor *at, const wick_call *call, const wick_dsp_layout *layout) {
    const wick_layer *layer = call->params;
    const wick_window *w = &layer->window;
    int32_t down = w->stride_y * w->in.row_stride;
    at->rows = inside_rows(w);
    at->columns = inside_columns(w);
    at->windows.pixel_step = w->out.width == 1 ? down : w->stride_x * w->in.pixel_stride;
    at->parts = layout->parts;
    at->part_words = w->height * ((layout->row_elements + 1) & ~1);
    at->windows.rows = w->height;
    at->windows.row_bytes = layout->row_elements * layer->in_bytes;
    at->windows.pair_bytes = 8 * layout->steps;
    at->rows_continue = at->columns.end - at->columns.first == w->out.width &&
                        w->out.width * at->windows.pixel_step == down;
    at->y = (int32_t)call->first_row;
    at->x = 0;
}

/* Widens the next `count` pixels. `patch` is room for a window that has padding. */
static void gather(cursor *at, const wick_call *call, int32_t count, int8_t *patch) {
    const wick_window *w = &((const wick_layer *)call->params)->window;
    for (int32_t done = 0, run; done < count; done += run) {
        uint32_t *to = (uint32_t *)call->scratch + (done >> 1) * (at->windows.pair_bytes >> 2);
        to += done & 1;
        const int8_t *in = patch;
        int32_t part_step = at->windows.row_bytes;
        if (at->y >= at->rows.first && at->y < at->rows.end && at->x >= at->columns.first &&
            at->x < at->columns.end) {
            run = at->columns.end - at->x;
            if (at->rows_continue) run += (at->rows.end - at->y - 1) * w->out.width;
            if (run > count - done) run = count - done;
            int32_t row = at->y * w->stride_y - w->pad_top - wick_window_first_input_row(w, call);
            in = (const int8_t *)call->input[0] + row * w->in.row_stride +
                 (at->x * w->stride_x - w->pad_left) * w->in.pixel_stride;
            part_step = w->dilation_x * w->in.pixel_stride;
            at->windows.row_step = w->dilation_y * w->in.row_stride;
        } else {
            run = 1;
            wick_layer_copy_patch(call, at->y, at->x, patch);
            at->windows.row_step = at->parts * part_step;
        }
        for (int32_t left = at->parts; left; left--, in += part_step, to += at->part_words)
            at->widen(&at->windows, in, to, run);
        at->x += run;
        at->y += at->x / w->out.width;
        at->x %= w->out.width;
    }
}

/* A tile always writes four channels, so fewer go through the scratch. */
static WICK_INLINE void finish(wick_dsp_multiplier *multiply, const wick_dsp_product *product,
                               int8_t *out, int32_t count, int8_t *spare, int32_t bytes) {
    if (product->channels >= TILE) {
        multiply(product, out, count);
        return;
    }
    wick_dsp_product whole = *product;
    whole.channels = TILE, whole.out_step = TILE * bytes;
    multiply(&whole, spare, count);
    for (int32_t at = 0; at < product->channels * bytes; at++)
        for (int32_t i = 0; i < count; i++)
            out[i * product->out_step + at] = spare[i * TILE * bytes + at];
}

/* Inlined, so that a model of int8 layers links nothing for int16. */
static WICK_INLINE void convolve(const wick_call *call, wick_dsp_multiplier *multiply,
                                 bool general) {
    const wick_layer *layer = call->params;
    const wick_image *image = &layer->window.out;
    wick_dsp_layout layout = wick_dsp_conv_layout(layer);
    wick_dsp_product product;
    product.constants = call->constants, product.patches = call->scratch;
    product.steps = layout.steps, product.channels = image->channels;
    product.out_step = image->width == 1 ? image->row_stride : image->pixel_stride;
    product.min = layer->min, product.max = layer->max, product.out_bytes = layer->out_bytes;
    cursor at;
    begin(&at, call, &layout);
    at.widen = general && layer->in_bytes == 2 ? wick_dsp_interleave : wick_dsp_widen;
    void *spare = (char *)call->scratch + 4 * product.steps * layer->batch;
    bool flat = image->width * product.out_step == image->row_stride;
    int32_t line = flat ? (int32_t)call->row_count * image->width : image->width;
    for (int32_t row = 0; row < (flat ? 1 : (int32_t)call->row_count); row++) {
        int8_t *out = (int8_t *)call->output + row * image->row_stride;
        for (int32_t left = line, count; left; left -= count, out += count * product.out_step) {
            count = left < layer->batch ? left : layer->batch;
            gather(&at, call, count, spare);
            finish(multiply, &product, out, count, spare, general ? layer->out_bytes : 1);
        }
    }
}

static int run(const wick_call *call, wick_dsp_multiplier *multiply) {
    convolve(call, multiply, false);
    wick_layer_clamp(call);
    return 0;
}

WICK_DEFINE_RUN(dsp_conv_line, run, wick_dsp_multiply_line)
WICK_DEFINE_RUN(dsp_conv_exact, run, wick_dsp_multiply_exact)
WICK_DEFINE_RUN(dsp_conv_split, run, wick_dsp_multiply_split)

int wick_dsp_conv_general(const wick_call *call) {
    convolve(call, wick_dsp_multiply_general, true);
    return 0;
}
#endif

static bool describe_gathering(const wick_layer *layer, wick_footprint *footprint) {
    const wick_window *w = &layer->window;
    if (wick_layer_depth(w) >= WICK_TOO_LARGE / 8 || !layer->batch || layer->batch % 2)
        return false;
    inside rows = inside_rows(w), columns = inside_columns(w);
    bool copies =
        rows.first || rows.end < w->out.height || columns.first || columns.end < w->out.width;
    uint32_t spare =
        copies ? wick_size_rounded((wick_layer_depth(w) + 1) * layer->in_bytes, 16) : 0;
    uint32_t pixel_bytes = w->out.channels < TILE ? TILE * layer->out_bytes : 0;
    if (spare < pixel_bytes * layer->batch) spare = pixel_bytes * layer->batch;
    wick_dsp_layout layout = wick_dsp_conv_layout(layer);
    footprint->scratch_bytes =
        wick_size_sum(wick_size_product(4 * (uint32_t)layout.steps, layer->batch), spare);
    footprint->input[0].overread = (uint32_t)layout.row_elements % 2 * layer->in_bytes;
    return true;
}

static bool describe(const wick_layer *layer, wick_footprint *footprint, uint32_t record_bytes,
                     bool general) {
    if (!wick_layer_describe_up_to(layer, general ? 2 : 1, footprint) ||
        !describe_gathering(layer, footprint))
        return false;
    footprint->constant_bytes =
        wick_size_product(wick_size_rounded((uint32_t)layer->window.out.channels, TILE),
                          4 + 2 * (uint32_t)wick_dsp_conv_layout(layer).steps + record_bytes);
    return true;
}

WICK_DEFINE_DESCRIBE(dsp_conv_line, describe, sizeof(wick_dsp_line_record), false)
WICK_DEFINE_DESCRIBE(dsp_conv_exact, describe, sizeof(wick_exact_record), false)
WICK_DEFINE_DESCRIBE(dsp_conv_split, describe, sizeof(wick_exact_record), false)
WICK_DEFINE_DESCRIBE(dsp_conv_general, describe, sizeof(wick_exact_record), true)

#include "wick_dsp_winograd.h"

enum { SIDE = WICK_WINOGRAD_SIDE, POINTS = 6, TILE = 2, SUMS_BYTES = POINTS * SIDE * TILE * 4 };
enum { WEIGHT_BYTES = 9 * 4, RECORD_BYTES = 4 + sizeof(wick_exact_record) };

#if WICK_HAS_DSP
/* A block's first output, with the row counted from the call's first. */
typedef struct {
    int32_t y, x;
} corner;

static void step(corner *at, int32_t width) {
    at->x += SIDE;
    if (at->x >= width) at->x = 0, at->y += SIDE;
}

static void transform_block(const wick_call *call, corner at, const int8_t *padding, uint32_t *to) {
    const wick_window *w = call->params;
    int32_t top = (int32_t)call->first_row + at.y - w->pad_top, left = at.x - w->pad_left;
    int32_t rows = (int32_t)call->row_count - at.y, words = (w->in.channels + 3) >> 2;
    wick_run across = wick_run_inside(left, POINTS, 1, w->in.width);
    const int8_t *pixels[POINTS];
    for (int32_t y = top; y < top + (rows < SIDE ? rows : SIDE) + 2; y++) {
        bool outside = y < 0 || y >= w->in.height;
        if (y == top || outside)
            for (int32_t i = 0; i < POINTS; i++) pixels[i] = padding;
        if (!outside) {
            const int8_t *in = (const int8_t *)call->input[0] + across.at * w->in.pixel_stride +
                               (y - wick_window_first_input_row(w, call)) * w->in.row_stride;
            for (int32_t i = 0; i < across.count; i++, in += w->in.pixel_stride)
                pixels[across.skipped + i] = in;
        }
        wick_dsp_winograd_inputs(pixels, to++, words);
    }
}

static void multiply_blocks(const wick_call *call, wick_dsp_winograd_group *group, corner at,
                            const uint32_t *inputs, const uint32_t *end, int8_t *out) {
    const wick_window *w = call->params;
    for (; inputs < end; inputs += group->words * (WICK_WINOGRAD_WORD_BYTES / 4)) {
        int32_t rows = (int32_t)call->row_count - at.y;
        int8_t *to = out + at.y * group->row_step + at.x * group->pixel_step;
        group->columns = w->out.width - at.x;
        wick_dsp_winograd_block(group, inputs, to, rows < SIDE ? rows : SIDE);
        step(&at, w->out.width);
    }
}

int wick_dsp_winograd(const wick_call *call) {
    const wick_layer *layer = call->params;
    const wick_image *image = &layer->window.out;
    int32_t words = (layer->window.in.channels + 3) >> 2;
    char *filters = call->scratch, *sums = filters + words * WICK_WINOGRAD_WORD_BYTES;
    uint32_t *inputs = (void *)(sums + SUMS_BYTES);
    wick_dsp_winograd_group group = {
        filters, NULL, (void *)sums, words, image->pixel_stride, image->row_stride, 0};
    for (corner next = {0, 0}; next.y < (int32_t)call->row_count;) {
        corner first = next;
        uint32_t *end = inputs;
        /* Until the weights need it, their room holds a pixel of padding. */
        wick_scalar_fill(filters, wick_repeated(layer->padding), 4 * (uint32_t)words);
        for (int32_t i = 0; i < layer->batch && next.y < (int32_t)call->row_count; i++) {
            transform_block(call, next, (const int8_t *)filters, end);
            end += words * (WICK_WINOGRAD_WORD_BYTES / 4);
            step(&next, image->width);
        }
        const char *constants = call->constants;
        for (int32_t channel = 0; channel < image->channels; channel += TILE) {
            group.records = wick_dsp_winograd_weights(constants, filters, words);
            constants = (const char *)group.records + TILE * RECORD_BYTES;
            int32_t from = channel + TILE <= image->channels ? channel : image->channels - TILE;
            multiply_blocks(call, &group, first, inputs, end, (int8_t *)call->output + from);
        }
    }
    wick_layer_clamp(call);
    return 0;
}
#endif

bool wick_dsp_winograd_describe(const void *params, wick_footprint *footprint) {
    const wick_layer *layer = params;
    const wick_window *w = &layer->window;
    if (!wick_layer_describe(layer, 1, 1, footprint) || w->height != 3 || w->width != 3 ||
        (w->stride_y | w->stride_x | w->dilation_y | w->dilation_x) != 1 ||
        w->out.channels < TILE || !layer->batch)
        return false;
    uint32_t words = wick_size_rounded((uint32_t)w->in.channels, 4) / 4;
    footprint->constant_bytes =
        wick_size_product(wick_size_rounded((uint32_t)w->out.channels, TILE),
                          wick_size_sum(wick_size_product(words, WEIGHT_BYTES), RECORD_BYTES));
    footprint->scratch_bytes = wick_size_sum(
        wick_size_product(words, (1U + layer->batch) * WICK_WINOGRAD_WORD_BYTES), SUMS_BYTES);
    footprint->input[0].overread = (uint32_t)-w->in.channels & 3;
    return true;
}

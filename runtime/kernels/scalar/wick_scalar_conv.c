#include "wick_scalar_conv.h"

#if !WICK_HAS_THUMB
static void multiply(wick_scalar_tile *tile, int32_t bytes, int32_t offset) {
    const uint32_t *weights = tile->weights + WICK_SCALAR_TILE;
    uint32_t above = 0;
    for (int i = WICK_SCALAR_TILE - 1; i >= 0; i--) {
        uint32_t sum = tile->weights[i];
        for (int32_t k = 0; k < tile->depth; k++)
            sum += (uint32_t)(wick_load((const char *)tile->patch + k * bytes, bytes) + offset) *
                   (uint32_t)((int32_t)weights[2 * k + i / 4] >> i % 4 * 8);
        tile->sums[i] = (int32_t)(i % 4 == 3 ? sum : sum - (above << 8) - tile->excess);
        above = sum;
    }
    tile->weights = weights + 2 * tile->depth;
}

void wick_scalar_multiply(wick_scalar_tile *tile) {
    multiply(tile, 1, 0);
}

void wick_scalar_multiply_int16(wick_scalar_tile *tile) {
    multiply(tile, 2, 0);
}

void wick_scalar_multiply_skipping(wick_scalar_tile *tile) {
    multiply(tile, 1, 128);
}
#endif

static bool reads_in_place(const wick_window *w) {
    return w->height == 1 && w->width == 1 && !w->pad_top && !w->pad_left &&
           (w->out.height - 1) * w->stride_y < w->in.height &&
           (w->out.width - 1) * w->stride_x < w->in.width;
}

static uint32_t sum_halves(const int16_t *halves, int32_t count) {
    uint32_t sum = 0;
    WICK_ROLLED
    while (count--) sum += (uint32_t)*halves++;
    return sum;
}

/* Inlined, so that a model of int8 layers links nothing for int16. */
static WICK_INLINE int convolve(const wick_call *call, wick_requantiser *requantise,
                                int32_t record_bytes, bool general) {
    const wick_layer *layer = call->params;
    const wick_window *w = &layer->window;
    bool in_place = reads_in_place(w), halves = general && layer->in_bytes == 2;
    wick_scalar_tile tile;
    tile.depth = w->height * w->width * w->in.channels;
    void (*multiply_tile)(wick_scalar_tile *) = halves         ? wick_scalar_multiply_int16
                                                : layer->skips ? wick_scalar_multiply_skipping
                                                               : wick_scalar_multiply;
    uint32_t offsets = layer->skips ? 128 * (uint32_t)tile.depth : 0;
    wick_sums sums;
    sums.sums = tile.sums;
    sums.record_step = layer->shared_record ? 0 : record_bytes;
    sums.out_step = general ? layer->out_bytes : 1;
    sums.min = layer->min, sums.max = layer->max;
    const char *weights = call->constants;
    weights += record_bytes + (w->out.channels - 1) * sums.record_step;
    for (int32_t y = 0; y < (int32_t)call->row_count; y++) {
        for (int32_t x = 0; x < w->out.width; x++) {
            tile.patch = call->scratch;
            if (in_place)
                tile.patch = (const int8_t *)call->input[0] + y * w->stride_y * w->in.row_stride +
                             x * w->stride_x * w->in.pixel_stride;
            else
                wick_layer_copy_patch(call, (int32_t)call->first_row + y, x, call->scratch);
            uint32_t total =
                halves ? sum_halves(tile.patch, tile.depth)
                       : (uint32_t)wick_scalar_sum_bytes(tile.patch, tile.depth) + offsets;
            tile.excess = total << 7;
            tile.weights = (const void *)weights;
            sums.records = call->constants;
            sums.out = (int8_t *)call->output + y * w->out.row_stride + x * w->out.pixel_stride;
            for (int32_t left = w->out.channels; left > 0; left -= WICK_SCALAR_TILE) {
                multiply_tile(&tile);
                sums.count = left < WICK_SCALAR_TILE ? left : WICK_SCALAR_TILE;
                requantise(&sums);
                sums.records = (const char *)sums.records + WICK_SCALAR_TILE * sums.record_step;
                sums.out += WICK_SCALAR_TILE * (general ? sums.out_step : 1);
            }
        }
    }
    return 0;
}

static int run(const wick_call *call, wick_requantiser *requantise, int32_t record_bytes) {
    return convolve(call, requantise, record_bytes, false);
}

int wick_scalar_conv_general(const wick_call *call) {
    bool halves = ((const wick_layer *)call->params)->out_bytes == 2;
    return convolve(call, halves ? wick_scalar_requantise_int16 : wick_scalar_requantise_exact,
                    sizeof(wick_exact_record), true);
}

static bool describe(const wick_layer *layer, wick_footprint *footprint, uint32_t record_bytes,
                     uint32_t most_bytes) {
    const wick_window *w = &layer->window;
    if (!wick_layer_describe_up_to(layer, most_bytes, footprint)) return false;
    uint32_t depth = wick_layer_depth(w), channels = (uint32_t)w->out.channels;
    footprint->constant_bytes = wick_size_sum(
        wick_size_product(layer->shared_record ? 1 : channels, record_bytes),
        wick_size_product(wick_size_rounded(channels, WICK_SCALAR_TILE), wick_size_sum(depth, 4)));
    footprint->scratch_bytes =
        reads_in_place(w) ? 0 : wick_size_rounded(depth * layer->in_bytes, 16);
    return true;
}

WICK_DEFINE_RUN(scalar_conv_line, run, wick_scalar_requantise_line, sizeof(wick_line_record))
WICK_DEFINE_RUN(scalar_conv_exact, run, wick_scalar_requantise_exact, sizeof(wick_exact_record))
WICK_DEFINE_DESCRIBE(scalar_conv_line, describe, sizeof(wick_line_record), 1)
WICK_DEFINE_DESCRIBE(scalar_conv_exact, describe, sizeof(wick_exact_record), 1)
WICK_DEFINE_DESCRIBE(scalar_conv_general, describe, sizeof(wick_exact_record), 2)

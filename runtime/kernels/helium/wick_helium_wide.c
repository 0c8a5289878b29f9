#include "wick_helium_wide.h"

/* So many passes make at most 504 products of 22 bits. */
enum { SAFE_PASSES = 21, SLOT_TOTALS_BYTES = 2 * WICK_HELIUM_SLOT_BYTES };

static uint32_t totals_bytes(const wick_helium_conv_params *params) {
    return (uint32_t)params->tile_rows * params->tile_width * SLOT_TOTALS_BYTES;
}

bool wick_helium_conv_wide_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_conv_params *params = untyped;
    if (!wick_helium_conv_i16_describe(params, footprint)) return false;
    footprint->scratch_bytes = wick_size_sum(footprint->scratch_bytes, totals_bytes(params));
    return params->rescale.form >= WICK_HELIUM_ANY_DOUBLE;
}

bool wick_helium_matmul_wide_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_matmul_wide_params *params = untyped;
    const uint8_t input_bytes[2] = {2, 2};
    footprint->scratch_bytes =
        params->shape.transposed ? 0 : wick_size_product(params->shape.depth, 4);
    if ((params->out_bytes != 1 && params->out_bytes != 2) ||
        !wick_matmul_describe(&params->shape, input_bytes, params->out_bytes, footprint))
        return false;
    footprint->input[0].overread = 16;
    return true;
}

static uint32_t four_filters_bytes(const wick_helium_linear_params *params) {
    return 4 * (wick_round_up(params->depth, 8) + (uint32_t)sizeof(wick_helium_wide_channel));
}

bool wick_helium_linear_wide_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_linear_params *params = untyped;
    if (!wick_helium_linear_i16_describe(params, footprint)) return false;
    footprint->constant_bytes =
        wick_size_product((params->channels + 3) / 4, four_filters_bytes(params));
    footprint->scratch_bytes = 0;
    return true;
}

#if WICK_HAS_THUMB

static inline void put_result(void *output, int32_t index, int64_t sum,
                              const wick_helium_wide_channel *channel,
                              const wick_helium_rescale *rescale) {
    uint64_t bias = (uint64_t)channel->bias_high << 32 | channel->bias_low;
    int64_t product = (int64_t)(((uint64_t)sum + bias) * (uint64_t)channel->multiplier);
    int64_t code = (((product >> ((channel->shift - 1) & 63)) + 1) >> 1) + rescale->zero_point;
    code = code < rescale->min ? rescale->min : code > rescale->max ? rescale->max : code;
    if (wick_helium_result_bytes(rescale) == 2)
        ((int16_t *)output)[index] = (int16_t)code;
    else
        ((int8_t *)output)[index] = (int8_t)code;
}

/* Runs one group's passes, a safe number at a time, and moves the sums to the totals. */
static void add_passes(wick_helium_tile *tile, int32_t channels, int64_t *totals) {
    wick_helium_pass *first = tile->passes;
    int32_t *sums = tile->sums.sums, count = tile->sums.rows * tile->sums.width * WICK_HELIUM_GROUP;
    wick_helium_fill(totals, 0, count * 8, 1, 0);
    for (;;) {
        wick_helium_pass *end = tile->passes;
        while (end < tile->passes + SAFE_PASSES && end->routine != wick_helium_end_passes) end++;
        wick_helium_routine next = end->routine;
        end->routine = wick_helium_end_passes;
        tile->sums.channels_left = channels;
        wick_helium_multiply_tile(tile);
        end->routine = next;
        for (int32_t i = 0; i < count; i++) totals[i] += sums[i];
        if (next == wick_helium_end_passes) break;
        wick_helium_fill(sums, 0, count * 4, 1, 0);
        tile->passes = end;
        tile->weights = (const int8_t *)tile->weights - WICK_HELIUM_SLOT_BYTES; /* for no biases */
    }
    tile->passes = first;
}

static void multiply_wide(const wick_call *call, wick_helium_tile *tile) {
    const wick_helium_conv_params *params = call->params;
    wick_helium_sums *sums = &tile->sums;
    int64_t *totals = (int64_t *)call->scratch - totals_bytes(params) / 8;
    int8_t *corner = sums->output;
    sums->finish = sums->trimmed = wick_helium_pause;
    tile->weights = call->constants;
    for (int32_t first = 0; first < params->window.out.channels; first += WICK_HELIUM_GROUP) {
        int32_t count = wick_min(params->window.out.channels - first, WICK_HELIUM_GROUP);
        add_passes(tile, count, totals);
        const wick_helium_wide_channel *channels = tile->weights;
        tile->weights = channels + WICK_HELIUM_GROUP;
        const int64_t *total = totals;
        int8_t *output = corner;
        for (int32_t y = 0; y < sums->rows; y++, output += sums->skip)
            for (int32_t x = 0; x < sums->width; x++, output += sums->step, total += 8)
                for (int32_t i = 0; i < count; i++)
                    put_result(output, first + i, total[i], &channels[i], &params->rescale);
    }
}

int wick_helium_conv_wide(const wick_call *call) {
    wick_call rest;
    rest.params = call->params, rest.constants = call->constants;
    rest.output = call->output, rest.input[0] = call->input[0];
    rest.scratch = (int8_t *)call->scratch + totals_bytes(call->params);
    rest.first_row = call->first_row, rest.row_count = call->row_count;
    return wick_helium_conv_tiles(&rest, &wick_helium_passes_i16, multiply_wide);
}

int wick_helium_linear_wide(const wick_call *call) {
    const wick_helium_linear_params *params = call->params;
    for (uint32_t row = 0; row < call->row_count; row++) {
        const int8_t *input = (const int8_t *)call->input[0] + row * params->in_row_stride;
        int8_t *output = (int8_t *)call->output + row * params->out_row_stride;
        const int8_t *weights = call->constants;
        for (uint32_t first = 0; first < params->channels; first += 4) {
            int64_t sums[4];
            wick_helium_four_dots(sums, input, weights, (params->depth + 7) / 8);
            weights += four_filters_bytes(params);
            const wick_helium_wide_channel *channels =
                (const wick_helium_wide_channel *)weights - 4;
            for (uint32_t i = 0; i < 4 && first + i < params->channels; i++)
                put_result(output, (int32_t)(first + i), sums[i], &channels[i], &params->rescale);
        }
    }
    return 0;
}

static void multiply_rows(const wick_call *call, uint32_t row, uint32_t count) {
    const wick_helium_matmul_wide_params *params = call->params;
    const wick_matmul *shape = &params->shape;
    wick_matmul_row at = wick_matmul_row_at(shape, call, row);
    wick_helium_columns dots;
    dots.depth = (int32_t)shape->depth;
    dots.multiplier = params->multiplier, dots.shift = params->shift;
    dots.zero_point = params->zero_point;
    dots.out_step = (int32_t)shape->output.stride[WICK_BY_ROW] * params->out_bytes;
    dots.row_step = (int32_t)shape->left.stride[WICK_BY_ROW] * 2;
    wick_helium_box box;
    box.bytes = box.to_step = 2;
    box.count = dots.depth, box.from_step = 2 * (int32_t)at.depth_step, box.outer_count = 1;
    for (uint32_t column = 0; column < shape->columns; column += 2) {
        uint32_t last = column + 1 < shape->columns;
        dots.rows = (const int16_t *)call->input[0] + at.left, dots.count = (int32_t)count;
        dots.output = (int8_t *)call->output + (at.output + column) * params->out_bytes;
        dots.second_offset = (int32_t)last * params->out_bytes;
        for (uint32_t i = 0; i <= last; i++) {
            dots.columns[i] =
                (const int16_t *)call->input[1] + at.right + (column + i) * at.column_step;
            if (shape->transposed) continue;
            box.from = dots.columns[i];
            dots.columns[i] = box.to = (int16_t *)call->scratch + i * shape->depth;
            wick_helium_copy_elements(&box);
        }
        dots.columns[1] = dots.columns[last];
        (params->out_bytes == 1 ? wick_helium_column_dots_i8 : wick_helium_column_dots_i16)(&dots);
    }
}

int wick_helium_matmul_wide(const wick_call *call) {
    for (uint32_t row = 0, count; row < call->row_count; row += count) {
        count = wick_matmul_run(call->params, call, row);
        multiply_rows(call, row, count);
    }
    return 0;
}

#endif

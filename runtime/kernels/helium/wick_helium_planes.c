#include "wick_helium_planes.h"

typedef struct {
    int32_t quads, columns; /* a window's vectors hold 4 * quads rows of this many columns */
    int32_t most_rows;      /* that a window may span */
} plane_shape;

static const plane_shape small = {1, 4, 3}, medium = {2, 6, 8}, large = {2, 8, 8};

static int32_t plane_bytes(const plane_shape *shape, int32_t width, int32_t stride) {
    return ((width - 1) * stride + shape->columns) * 4 * shape->quads;
}

/* There is a spare slot before the sums. */
static int32_t sums_bytes(const wick_helium_planes_params *params) {
    return (params->tile_rows * params->tile_width + 1) * WICK_HELIUM_SLOT_BYTES;
}

static int32_t span(const wick_helium_axis *axis) {
    return (axis->taps - 1) * axis->dilation + 1;
}

static uint32_t constant_bytes(const wick_helium_planes_params *params, int32_t window_bytes) {
    uint32_t groups = ((uint32_t)params->window.in.channels + 7) / WICK_HELIUM_GROUP;
    return wick_size_product(groups, WICK_HELIUM_GROUP * (4 + (uint32_t)window_bytes) +
                                         wick_helium_group_constant_bytes(&params->rescale));
}

static bool describe(const wick_helium_planes_params *params, const plane_shape *shape,
                     wick_footprint *footprint) {
    const wick_window *window = &params->window;
    if (params->rescale.form >= WICK_HELIUM_FORMS || !params->tile_rows || !params->tile_width ||
        !wick_window_describe(window, 1, wick_helium_result_bytes(&params->rescale), footprint))
        return false;
    wick_helium_axis outer, inner;
    wick_helium_whole_axes(window, params->turned, &outer, &inner);
    if (window->in.channels != window->out.channels || span(&outer) > shape->most_rows ||
        span(&inner) > shape->columns || inner.stride > 2)
        return false;
    if (params->tile_rows > 1 &&
        (outer.stride != inner.stride ||
         (params->tile_rows - 1) * outer.stride + span(&outer) > 4 * shape->quads ||
         (shape == &small && (params->tile_rows > 2 || inner.stride > 1))))
        return false;
    uint32_t channels = wick_round_up((uint32_t)window->in.channels, WICK_HELIUM_GROUP);
    footprint->constant_bytes = constant_bytes(params, plane_bytes(shape, 1, 1));
    int32_t planes = WICK_HELIUM_GROUP * plane_bytes(shape, params->tile_width, inner.stride);
    footprint->scratch_bytes = wick_size_sum((uint32_t)(sums_bytes(params) + planes), channels);
    footprint->input[0].overread = WICK_HELIUM_GROUP - 1;
    return true;
}

bool wick_helium_depthwise_small_describe(const void *params, wick_footprint *footprint) {
    return describe(params, &small, footprint);
}

bool wick_helium_depthwise_medium_describe(const void *params, wick_footprint *footprint) {
    return describe(params, &medium, footprint);
}

bool wick_helium_depthwise_large_describe(const void *params, wick_footprint *footprint) {
    return describe(params, &large, footprint);
}

/* The words of a plane at which `count` results' windows start. */
static int32_t sequence_columns(const wick_window *window, int32_t count) {
    return (count * window->stride_y + 3) / 4;
}

static int32_t sequence_sums_bytes(const wick_helium_planes_params *params) {
    return (int32_t)wick_round_up(params->tile_width, 4) * WICK_HELIUM_SLOT_BYTES;
}

bool wick_helium_depthwise_sequence_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_planes_params *params = untyped;
    const wick_window *window = &params->window;
    int32_t window_bytes = 16 * params->tile_rows;
    if (params->rescale.form >= WICK_HELIUM_FORMS || !params->tile_width ||
        (params->tile_rows != 1 && params->tile_rows != 3) ||
        !wick_window_describe(window, 1, wick_helium_result_bytes(&params->rescale), footprint) ||
        window->in.channels != window->out.channels || window->out.width > 1 || window->width > 1 ||
        window->pad_left || window->stride_y > 2 || window->in.row_stride > UINT16_MAX / 7 ||
        (int32_t)footprint->input[0].window + 4 - window->stride_y > window_bytes)
        return false;
    footprint->constant_bytes = constant_bytes(params, window_bytes);
    int32_t plane = 4 * sequence_columns(window, params->tile_width) + window_bytes;
    footprint->scratch_bytes = (uint32_t)(sequence_sums_bytes(params) + WICK_HELIUM_GROUP * plane);
    footprint->input[0].overread = WICK_HELIUM_GROUP - 1;
    return true;
}

#if WICK_HAS_THUMB

static WICK_INLINE void run(const wick_call *call, const plane_shape *shape,
                            wick_helium_planes_routine *one_row,
                            wick_helium_planes_routine *several_rows) {
    const wick_helium_planes_params *params = call->params;
    wick_helium_axis axes[2], *outer = &axes[0], *inner = &axes[1];
    wick_helium_axes(&params->window, call, params->turned ? inner : outer,
                     params->turned ? outer : inner);
    int32_t channels = params->window.in.channels;
    wick_helium_planes tile;
    wick_helium_sums_begin(&tile.sums, &params->rescale, inner->out_step);
    tile.sums.sums = (int8_t *)call->scratch + WICK_HELIUM_SLOT_BYTES;
    tile.planes = (int8_t *)call->scratch + sums_bytes(params);
    tile.zero_point = params->input_zero_point;
    tile.weights = call->constants;
    int8_t *padding = (int8_t *)tile.planes +
                      WICK_HELIUM_GROUP * plane_bytes(shape, params->tile_width, inner->stride);
    if (outer->start < 0 ||
        outer->start + (outer->count - 1) * outer->stride + span(outer) > outer->limit)
        wick_helium_fill(padding, wick_repeated(tile.zero_point), channels, 1, 0);

    for (int32_t x = 0; x < inner->count; x += params->tile_width) {
        tile.width = wick_min(inner->count - x, params->tile_width);
        int32_t start = inner->start + x * inner->stride;
        int32_t extent = (tile.width - 1) * inner->stride + span(inner);
        wick_helium_range inside = wick_helium_inside(start, extent, inner->limit);
        tile.plane_bytes = plane_bytes(shape, tile.width, inner->stride);
        tile.pad_before = inside.first * shape->quads;
        tile.columns = inside.end - inside.first;
        tile.pad_after = (extent - inside.end) * shape->quads;
        const int8_t *column =
            (const int8_t *)call->input[0] + (start + inside.first) * inner->in_step + channels;
        for (int32_t y = 0; y < outer->count; y += params->tile_rows) {
            tile.rows = wick_min(outer->count - y, params->tile_rows);
            int32_t top = outer->start + y * outer->stride;
            int32_t end =
                wick_min(outer->limit, top + (tile.rows - 1) * outer->stride + span(outer));
            for (int32_t i = 0; i < 4 * shape->quads; i++) {
                bool real = top + i >= 0 && top + i < end;
                tile.quads[i >> 2].row[i & 3] =
                    real ? column + (top + i) * outer->in_step : padding + channels;
                tile.quads[i >> 2].step[i & 3] = real ? inner->in_step : 0;
            }
            int8_t *output = (int8_t *)call->output + y * outer->out_step + x * inner->out_step;
            wick_helium_sums_tile(&tile.sums, output, tile.rows, tile.width, outer->out_step,
                                  channels);
            (tile.rows > 1 ? several_rows : one_row)(&tile);
        }
    }
}

static bool has_inner_stride_1(const wick_helium_planes_params *params) {
    return (params->turned ? params->window.stride_y : params->window.stride_x) == 1;
}

int wick_helium_depthwise_small(const wick_call *call) {
    run(call, &small,
        has_inner_stride_1(call->params) ? wick_helium_small_stride_1 : wick_helium_small_stride_2,
        wick_helium_small_two_rows);
    return 0;
}

int wick_helium_depthwise_medium(const wick_call *call) {
    wick_helium_planes_routine *routine = has_inner_stride_1(call->params)
                                              ? wick_helium_medium_stride_1
                                              : wick_helium_medium_stride_2;
    run(call, &medium, routine, routine);
    return 0;
}

int wick_helium_depthwise_large(const wick_call *call) {
    wick_helium_planes_routine *routine =
        has_inner_stride_1(call->params) ? wick_helium_large_stride_1 : wick_helium_large_stride_2;
    run(call, &large, routine, routine);
    return 0;
}

int wick_helium_depthwise_sequence(const wick_call *call) {
    static wick_helium_planes_routine *const routines[2][2] = {
        {wick_helium_sequence_1_1, wick_helium_sequence_1_3},
        {wick_helium_sequence_2_1, wick_helium_sequence_2_3}};
    const wick_helium_planes_params *params = call->params;
    wick_helium_axis time, across;
    wick_helium_axes(&params->window, call, &time, &across);
    int32_t channels = params->window.in.channels;
    wick_helium_planes tile;
    wick_helium_sums_begin(&tile.sums, &params->rescale, time.out_step);
    tile.sums.sums = call->scratch;
    tile.planes = (int8_t *)call->scratch + sequence_sums_bytes(params);
    tile.weights = call->constants;
    tile.rows = 4 / time.stride;
    tile.quads[0].step[0] = time.in_step;
    for (int32_t at = 0; at < time.count; at += params->tile_width) {
        int32_t count = wick_min(time.count - at, params->tile_width);
        int32_t start = time.start + at * time.stride,
                extent = (count - 1) * time.stride + span(&time);
        wick_helium_range inside = wick_helium_inside(start, extent, time.limit);
        tile.width = sequence_columns(&params->window, count);
        tile.plane_bytes = 4 * tile.width + 16 * params->tile_rows;
        tile.pad_before = inside.first;
        tile.columns = inside.end - inside.first;
        tile.quads[0].row[0] =
            (const int8_t *)call->input[0] + (start + inside.first) * time.in_step + channels;
        if (tile.columns < extent)
            wick_helium_fill(tile.planes, wick_repeated(params->input_zero_point),
                             WICK_HELIUM_GROUP * tile.plane_bytes, 1, 0);
        wick_helium_sums_tile(&tile.sums, (int8_t *)call->output + at * time.out_step, 1, count, 0,
                              channels);
        routines[time.stride - 1][params->tile_rows / 2](&tile);
    }
    return 0;
}

#endif

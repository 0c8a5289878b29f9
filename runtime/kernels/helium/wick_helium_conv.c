#include "wick_helium_conv.h"

enum { OUTER, INNER, SPARE_SLOTS = 2 };

static int32_t pixel_bytes(const wick_helium_conv_params *params) {
    return params->window.in.channels * params->element_bytes;
}

static int32_t staged_pixel_bytes(const wick_helium_conv_params *params) {
    return params->joined ? pixel_bytes(params) : (pixel_bytes(params) + 3) & ~3;
}

/* The input positions that `count` outputs span, for one tap if `split`, else for all. */
static int32_t extent(const wick_helium_axis *axis, int32_t count, bool split) {
    return (count - 1) * axis->stride + 1 + (split ? 0 : (axis->taps - 1) * axis->dilation);
}

static uint32_t sums_bytes(const wick_helium_conv_params *params) {
    return ((uint32_t)params->tile_rows * params->tile_width + SPARE_SLOTS) *
           WICK_HELIUM_SLOT_BYTES;
}

wick_helium_segments wick_helium_conv_segments(const wick_helium_conv_params *params) {
    const wick_window *window = &params->window;
    uint32_t outer = (uint32_t)(params->turned ? window->width : window->height);
    uint32_t inner = (uint32_t)(params->turned ? window->height : window->width);
    uint32_t taps = wick_size_product(outer, inner), bytes = (uint32_t)pixel_bytes(params);
    wick_helium_segments segments = {taps, bytes};
    if (params->joined || params->gathered) {
        segments.count = params->gathered ? 1 : outer;
        segments.bytes = wick_size_product(params->gathered ? taps : inner, bytes);
    }
    return segments;
}

static bool meets_padding(const wick_helium_axis *axis, int32_t count) {
    return axis->start < 0 || axis->start + extent(axis, count, false) > axis->limit;
}

static bool source_suits(const wick_helium_conv_params *params, const wick_helium_axis *axes) {
    const wick_helium_axis *outer = &axes[OUTER], *inner = &axes[INNER];
    if (params->joined && (inner->dilation > 1 || params->split[INNER])) return false;
    if (params->source == WICK_HELIUM_STAGE_ALWAYS) return true;
    if (params->joined && inner->in_step != pixel_bytes(params)) return false;
    if (params->source == WICK_HELIUM_STAGE_EDGES) return true;
    if (meets_padding(outer, outer->count) || meets_padding(inner, inner->count)) return false;
    return params->source == WICK_HELIUM_DIRECT ||
           (params->source == WICK_HELIUM_FLAT && !params->turned &&
            inner->count * inner->stride * inner->in_step == outer->stride * outer->in_step &&
            (int64_t)inner->count * inner->out_step == outer->out_step);
}

static uint32_t staged_length(const wick_helium_axis *axis, uint32_t count, bool split) {
    uint32_t reach = wick_size_product(count - 1, (uint32_t)axis->stride);
    uint32_t block = wick_size_sum(reach, (uint32_t)extent(axis, 1, split));
    return wick_size_product(block, split ? (uint32_t)axis->taps : 1);
}

/* Scratch holds the sums, the list of passes, the gathered windows and the staged input. */
static uint32_t scratch_bytes(const wick_helium_conv_params *params, const wick_helium_axis *axes,
                              uint32_t segments, uint32_t segment_bytes) {
    uint32_t passes = wick_size_product(segments, (segment_bytes / 16 + 2) / 3);
    uint32_t bytes = wick_size_sum(sums_bytes(params) + WICK_HELIUM_SLOT_BYTES,
                                   wick_size_product(passes, WICK_HELIUM_PASS_BYTES));
    if (params->gathered)
        bytes = wick_size_sum(bytes, wick_size_product(segment_bytes, (uint32_t)params->tile_rows *
                                                                          params->tile_width));
    if (params->source < WICK_HELIUM_STAGE_EDGES) return bytes;
    uint32_t pixels =
        wick_size_product(staged_length(&axes[OUTER], params->tile_rows, params->split[OUTER]),
                          staged_length(&axes[INNER], params->tile_width, params->split[INNER]));
    return wick_size_sum(bytes + 16,
                         wick_size_product(pixels, (uint32_t)staged_pixel_bytes(params)));
}

static bool describe(const wick_helium_conv_params *params, uint32_t element_bytes,
                     wick_footprint *footprint) {
    if (params->rescale.form >= WICK_HELIUM_FORMS || !params->tile_rows || !params->tile_width ||
        params->element_bytes != element_bytes ||
        !wick_window_describe(&params->window, params->element_bytes,
                              wick_helium_result_bytes(&params->rescale), footprint))
        return false;
    wick_helium_axis axes[2];
    wick_helium_whole_axes(&params->window, params->turned, &axes[OUTER], &axes[INNER]);
    wick_helium_segments segments = wick_helium_conv_segments(params);
    uint32_t segment_bytes = wick_round_up(segments.bytes, 16);
    uint32_t channels = (uint32_t)params->window.out.channels;
    uint32_t filter_bytes =
        wick_size_product(segments.count, segment_bytes / params->element_bytes);
    uint32_t group_bytes =
        WICK_HELIUM_SLOT_BYTES + wick_helium_group_constant_bytes(&params->rescale);
    footprint->constant_bytes = wick_size_sum(
        wick_size_product(wick_round_up(channels, segment_bytes == 16 ? 4 : 2), filter_bytes),
        wick_size_product((channels + WICK_HELIUM_GROUP - 1) / WICK_HELIUM_GROUP, group_bytes));
    footprint->scratch_bytes = scratch_bytes(params, axes, segments.count, segment_bytes);
    footprint->input[0].overread = 15;
    return source_suits(params, axes);
}

bool wick_helium_conv_describe(const void *params, wick_footprint *footprint) {
    return describe(params, 1, footprint);
}

bool wick_helium_conv_i16_describe(const void *params, wick_footprint *footprint) {
    return describe(params, 2, footprint);
}

#if WICK_HAS_THUMB

/* Where a tile's windows are. Along each axis, the bytes to the next pixel and the next tap. */
typedef struct {
    const int8_t *first;
    int32_t step[2], tap_step[2];
} source_view;

typedef struct {
    const wick_helium_conv_params *params;
    wick_helium_axis axes[2]; /* their starts are the tile's */
    int32_t count[2];         /* of the tile */
    source_view view;
    int32_t vectors; /* of a segment */
    int8_t *spare;   /* scratch after the list of passes */
} conv_state;

static WICK_APART void stage_rows(conv_state *state, const int8_t *input, int8_t *to) {
    const wick_helium_axis *outer = &state->axes[OUTER], *inner = &state->axes[INNER];
    int32_t height = extent(outer, state->count[OUTER], false);
    int32_t width = extent(inner, state->count[INNER], false);
    wick_helium_range rows = wick_helium_inside(outer->start, height, outer->limit);
    wick_helium_range columns = wick_helium_inside(inner->start, width, inner->limit);
    int32_t step = inner->in_step, row_step = width * step;
    wick_helium_padded_rows copy;
    copy.to = to;
    copy.from = input + (outer->start + rows.first) * outer->in_step +
                (inner->start + columns.first) * step;
    copy.padding = wick_repeated(state->params->input_zero_point);
    copy.bytes = (columns.end - columns.first) * step;
    copy.rows = copy.bytes ? rows.end - rows.first : 0;
    copy.before = copy.rows ? rows.first * row_step + columns.first * step : height * row_step;
    copy.from_step = outer->in_step;
    copy.between = row_step - copy.bytes;
    copy.after = (height - rows.end) * row_step + (width - columns.end) * step;
    wick_helium_pad_rows(&copy);
    state->view.first = to;
    state->view.step[OUTER] = row_step * outer->stride;
    state->view.tap_step[OUTER] = row_step * outer->dilation;
}

/* The slower way, for input that is not dense and for taps that are copied apart. */
static WICK_APART void stage_pixels(conv_state *state, const int8_t *input, int8_t *to) {
    const wick_helium_axis *outer = &state->axes[OUTER], *inner = &state->axes[INNER];
    const uint8_t *split = state->params->split;
    source_view *view = &state->view;
    int32_t size[2], step[2], bytes = staged_pixel_bytes(state->params);
    for (int i = INNER; i >= OUTER; i--) {
        const wick_helium_axis *axis = &state->axes[i];
        size[i] = extent(axis, state->count[i], split[i]);
        step[i] = bytes;
        view->step[i] = bytes * axis->stride;
        view->tap_step[i] = bytes * (split[i] ? size[i] : axis->dilation);
        bytes *= size[i] * (split[i] ? axis->taps : 1);
    }
    view->first = to;
    wick_helium_fill(to, wick_repeated(state->params->input_zero_point), bytes, 1, 0);
    for (int32_t y = 0; y < (split[OUTER] ? outer->taps : 1); y++) {
        for (int32_t x = 0; x < (split[INNER] ? inner->taps : 1); x++) {
            int32_t top = outer->start + y * outer->dilation;
            int32_t left = inner->start + x * inner->dilation;
            wick_helium_range rows = wick_helium_inside(top, size[OUTER], outer->limit);
            wick_helium_range columns = wick_helium_inside(left, size[INNER], inner->limit);
            wick_helium_box box = {to + (y * size[OUTER] + rows.first) * step[OUTER] +
                                       (x * size[INNER] + columns.first) * step[INNER],
                                   input + (top + rows.first) * outer->in_step +
                                       (left + columns.first) * inner->in_step,
                                   pixel_bytes(state->params),
                                   columns.end - columns.first,
                                   step[INNER],
                                   inner->in_step,
                                   rows.end - rows.first,
                                   step[OUTER],
                                   outer->in_step};
            if (box.count && box.outer_count) wick_helium_copy_box(&box);
        }
    }
}

static WICK_APART void gather(conv_state *state) {
    source_view *view = &state->view;
    int32_t runs = state->params->joined ? 1 : state->axes[INNER].taps;
    int32_t tap_row_bytes = state->axes[INNER].taps * pixel_bytes(state->params);
    int32_t taps = state->axes[OUTER].taps, width = state->count[INNER];
    int32_t window_bytes = 16 * state->vectors;
    wick_helium_box box = {NULL,  NULL,          tap_row_bytes / runs,
                           width, window_bytes,  view->step[INNER],
                           taps,  tap_row_bytes, view->tap_step[OUTER]};
    if (width < taps) {
        box.count = taps, box.to_step = tap_row_bytes, box.from_step = view->tap_step[OUTER];
        box.outer_count = width, box.outer_to_step = window_bytes;
        box.outer_from_step = view->step[INNER];
    }
    for (int32_t x = 0; x < runs; x++) {
        for (int32_t y = 0; y < state->count[OUTER]; y++) {
            box.to = state->spare + y * width * window_bytes + x * box.bytes;
            box.from = view->first + y * view->step[OUTER] + x * view->tap_step[INNER];
            wick_helium_copy_box(&box);
        }
    }
    view->first = state->spare;
    view->step[INNER] = window_bytes;
    view->step[OUTER] = width * window_bytes;
}

static void find_windows(conv_state *state, const int8_t *input) {
    const wick_helium_conv_params *params = state->params;
    const wick_helium_axis *outer = &state->axes[OUTER], *inner = &state->axes[INNER];
    source_view *view = &state->view;
    view->first = input + outer->start * outer->in_step + inner->start * inner->in_step;
    for (int i = OUTER; i <= INNER; i++) {
        view->step[i] = state->axes[i].in_step * state->axes[i].stride;
        view->tap_step[i] = state->axes[i].in_step * state->axes[i].dilation;
    }
    if (params->source == WICK_HELIUM_STAGE_ALWAYS ||
        (params->source == WICK_HELIUM_STAGE_EDGES &&
         (meets_padding(inner, state->count[INNER]) ||
          meets_padding(outer, state->count[OUTER])))) {
        int8_t *to = state->spare;
        if (params->gathered) to += state->count[OUTER] * state->count[INNER] * 16 * state->vectors;
        if (inner->in_step == pixel_bytes(params) && inner->in_step == staged_pixel_bytes(params) &&
            !params->split[OUTER] && !params->split[INNER])
            stage_rows(state, input, to);
        else
            stage_pixels(state, input, to);
    }
    if (params->gathered) gather(state);
}

static int32_t segments_along(const conv_state *state, int axis) {
    bool one = state->params->gathered || (axis == INNER && state->params->joined);
    return one ? 1 : state->axes[axis].taps;
}

static WICK_APART void list_passes(const conv_state *state, const wick_helium_pass_table *tables,
                                   wick_helium_tile *tile) {
    const source_view *view = &state->view;
    int32_t rows = state->count[OUTER], width = state->count[INNER];
    tile->step = view->step[INNER];
    tile->row_skip = view->step[OUTER] - width * tile->step;
    if (!tile->row_skip) width *= rows, rows = 1;
    tile->rows = rows;
    tile->width_and_one = width + 1;
    if (rows == 1 && state->params->element_bytes == 1)
        tables += wick_helium_step_class(tile->step);
    const wick_helium_routine *routines = (*tables)[0];
    wick_helium_pass *end = tile->passes;
    for (int32_t y = 0; y < segments_along(state, OUTER); y++) {
        for (int32_t x = 0; x < segments_along(state, INNER); x++, routines = (*tables)[1]) {
            const int8_t *source =
                view->first + y * view->tap_step[OUTER] + x * view->tap_step[INNER];
            end = wick_helium_list_segment(end, source, (uint32_t)state->vectors, routines,
                                           (*tables)[1]);
        }
    }
    end->routine = wick_helium_end_passes;
}

static WICK_APART void begin_call(const wick_call *call, conv_state *state,
                                  wick_helium_tile *tile) {
    const wick_helium_conv_params *params = call->params;
    wick_helium_axis *outer = &state->axes[OUTER], *inner = &state->axes[INNER];
    state->params = params;
    wick_helium_axes(&params->window, call, params->turned ? inner : outer,
                     params->turned ? outer : inner);
    if (params->source == WICK_HELIUM_FLAT) inner->count *= outer->count, outer->count = 1;
    int32_t taps = params->gathered ? outer->taps * inner->taps : params->joined ? inner->taps : 1;
    state->vectors = (taps * pixel_bytes(params) + 15) >> 4;
    wick_helium_sums_begin(&tile->sums, &params->rescale, inner->out_step);
    tile->sums.sums = (int8_t *)call->scratch + SPARE_SLOTS * WICK_HELIUM_SLOT_BYTES;
    tile->weights = call->constants;
    tile->passes = (wick_helium_pass *)((int8_t *)call->scratch + sums_bytes(params));
    int32_t segments = segments_along(state, OUTER) * segments_along(state, INNER);
    state->spare = (int8_t *)(tile->passes + segments * ((state->vectors + 2) / 3) + 1);
}

int wick_helium_conv_tiles(const wick_call *call, const wick_helium_pass_table *tables,
                           void (*multiply)(const wick_call *call, wick_helium_tile *tile)) {
    const wick_helium_conv_params *params = call->params;
    conv_state state;
    wick_helium_tile tile;
    wick_helium_axis *outer = &state.axes[OUTER], *inner = &state.axes[INNER];
    begin_call(call, &state, &tile);
    for (int32_t y = 0; y < outer->count; y += params->tile_rows) {
        state.count[OUTER] = wick_min(outer->count - y, params->tile_rows);
        for (int32_t x = 0; x < inner->count; x += params->tile_width) {
            state.count[INNER] = wick_min(inner->count - x, params->tile_width);
            find_windows(&state, call->input[0]);
            list_passes(&state, tables, &tile);
            int8_t *output = (int8_t *)call->output + y * outer->out_step + x * inner->out_step;
            wick_helium_sums_tile(&tile.sums, output, state.count[OUTER], state.count[INNER],
                                  outer->out_step, params->window.out.channels);
            if (multiply)
                multiply(call, &tile);
            else
                wick_helium_multiply_tile(&tile);
            inner->start += state.count[INNER] * inner->stride;
        }
        inner->start -= inner->count * inner->stride;
        outer->start += state.count[OUTER] * outer->stride;
    }
    return 0;
}

int wick_helium_conv(const wick_call *call) {
    return wick_helium_conv_tiles(call, wick_helium_passes_i8, NULL);
}

int wick_helium_conv_i16(const wick_call *call) {
    return wick_helium_conv_tiles(call, &wick_helium_passes_i16, NULL);
}

#endif

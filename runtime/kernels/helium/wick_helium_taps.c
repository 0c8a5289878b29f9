#include "wick_helium_taps.h"

static bool describe(const wick_helium_taps_params *params, uint32_t result_bytes,
                     wick_footprint *footprint) {
    if (params->rescale.form >= WICK_HELIUM_FORMS || !params->tile_width ||
        params->element_bytes < 1 || params->element_bytes > 2 ||
        !wick_window_describe(&params->window, params->element_bytes, result_bytes, footprint))
        return false;
    footprint->input[0].overread = 15;
    return true;
}

static uint32_t tap_count(const wick_window *window) {
    return wick_size_product((uint32_t)window->height, (uint32_t)window->width);
}

bool wick_helium_depthwise_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_taps_params *params = untyped;
    const wick_window *window = &params->window;
    if (!describe(params, wick_helium_result_bytes(&params->rescale), footprint)) return false;
    uint32_t channels = wick_round_up((uint32_t)window->out.channels, WICK_HELIUM_GROUP);
    uint32_t words = 4 + wick_helium_group_constant_bytes(&params->rescale) / WICK_HELIUM_GROUP;
    footprint->constant_bytes =
        wick_size_product(channels, wick_size_sum(tap_count(window), words));
    footprint->scratch_bytes = (uint32_t)params->tile_width * WICK_HELIUM_SLOT_BYTES;
    return window->out.channels % window->in.channels == 0 &&
           window->out.channels / window->in.channels <= WICK_HELIUM_MOST_MULTIPLIER;
}

bool wick_helium_max_pool_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_taps_params *params = untyped;
    return describe(params, params->element_bytes, footprint) &&
           params->window.in.channels == params->window.out.channels;
}

bool wick_helium_average_pool_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_taps_params *params = untyped;
    if (params->element_bytes != 1 || !wick_helium_max_pool_describe(params, footprint))
        return false;
    footprint->constant_bytes = wick_size_product(
        params->counts_vary ? tap_count(&params->window) + 1 : 1, sizeof(wick_helium_average));
    return true;
}

#if WICK_HAS_THUMB

static wick_helium_range taps_inside(const wick_helium_axis *axis, int32_t start) {
    int32_t dilation = axis->dilation;
    wick_helium_range taps =
        wick_helium_inside(start, (axis->taps - 1) * dilation + 1, axis->limit);
    if (dilation > 1) {
        taps.first = (taps.first + dilation - 1) / dilation;
        taps.end = (taps.end + dilation - 1) / dilation;
    }
    return taps;
}

/* How many windows, from the one at `start` on, have these same taps. */
static int32_t run_length(const wick_helium_axis *axis, int32_t start, wick_helium_range taps) {
    if (taps.first == taps.end) return 1;
    int32_t room = axis->limit - 1 - (start + (taps.end - 1) * axis->dilation);
    if (taps.first) room = wick_min(room, -1 - (start + (taps.first - 1) * axis->dilation));
    return room / axis->stride + 1;
}

typedef struct {
    wick_helium_run run;
    wick_helium_axis outer, inner;
    int32_t first_column; /* of the run's taps */
} taps_walk;

static WICK_APART void begin_walk(const wick_call *call, int32_t setting, taps_walk *walk) {
    const wick_helium_taps_params *params = call->params;
    wick_helium_axis *outer = &walk->outer, *inner = &walk->inner;
    wick_helium_axes(&params->window, call, params->turned ? inner : outer,
                     params->turned ? outer : inner);
    wick_helium_run *run = &walk->run;
    run->sums.step = inner->out_step;
    run->sums.zero_point = params->rescale.zero_point;
    run->sums.min = params->rescale.min, run->sums.max = params->rescale.max;
    run->sums.sums = call->scratch;
    run->sums.rows = 1;
    run->tap_step = inner->in_step * inner->dilation;
    run->step = inner->in_step * inner->stride;
    run->constants = call->constants;
    run->all_inner_taps = inner->taps;
    run->all_taps = inner->taps * outer->taps;
    run->input_zero_point = params->input_zero_point;
    run->setting = setting;
    run->channels = params->window.out.channels;
}

/* Sets the run that starts at x along the inner axis. */
static WICK_APART void aim_across(const wick_call *call, int32_t x, taps_walk *walk) {
    const wick_helium_taps_params *params = call->params;
    const wick_helium_axis *outer = &walk->outer, *inner = &walk->inner;
    wick_helium_run *run = &walk->run;
    int32_t left = inner->start + x * inner->stride;
    wick_helium_range columns = taps_inside(inner, left);
    run->sums.width =
        wick_min(run_length(inner, left, columns), wick_min(inner->count - x, params->tile_width));
    run->inner_taps = columns.end - columns.first;
    run->tap_skip = outer->in_step * outer->dilation - run->inner_taps * run->tap_step;
    walk->first_column = columns.first;
}

static WICK_APART void aim_down(const wick_call *call, int32_t x, int32_t y, taps_walk *walk) {
    const wick_helium_axis *outer = &walk->outer, *inner = &walk->inner;
    wick_helium_run *run = &walk->run;
    int32_t left = inner->start + x * inner->stride + walk->first_column * inner->dilation;
    int32_t top = outer->start + y * outer->stride;
    wick_helium_range rows = taps_inside(outer, top);
    run->outer_taps = run->inner_taps ? rows.end - rows.first : 0;
    run->first_tap = rows.first * inner->taps + walk->first_column;
    run->source = (const int8_t *)call->input[0] + left * inner->in_step +
                  (top + rows.first * outer->dilation) * outer->in_step;
    run->sums.output = (int8_t *)call->output + y * outer->out_step + x * inner->out_step;
    run->sums.channels_left = run->channels;
}

static WICK_INLINE int run_all(const wick_call *call, wick_helium_run_routine *routine,
                               taps_walk *walk) {
    for (int32_t x = 0; x < walk->inner.count; x += walk->run.sums.width) {
        aim_across(call, x, walk);
        for (int32_t y = 0; y < walk->outer.count; y++) {
            aim_down(call, x, y, walk);
            routine(&walk->run);
        }
    }
    return 0;
}

int wick_helium_depthwise(const wick_call *call) {
    const wick_helium_taps_params *params = call->params;
    int32_t multiplier = params->window.out.channels / params->window.in.channels;
    taps_walk walk;
    begin_walk(call, multiplier, &walk);
    wick_helium_sums_begin(&walk.run.sums, &params->rescale, walk.inner.out_step);
    wick_helium_run_routine *routine =
        multiplier > 1 ? wick_helium_multiplied_i8 : wick_helium_depthwise_i8;
    if (params->element_bytes == 2)
        routine = multiplier > 1 ? wick_helium_multiplied_i16 : wick_helium_depthwise_i16;
    return run_all(call, routine, &walk);
}

int wick_helium_max_pool(const wick_call *call) {
    const wick_helium_taps_params *params = call->params;
    taps_walk walk;
    begin_walk(call, 0, &walk);
    return run_all(call,
                   params->element_bytes == 1 ? wick_helium_max_pool_i8 : wick_helium_max_pool_i16,
                   &walk);
}

int wick_helium_average_pool(const wick_call *call) {
    const wick_helium_taps_params *params = call->params;
    taps_walk walk;
    begin_walk(call, params->counts_vary ? sizeof(wick_helium_average) : 0, &walk);
    return run_all(call, wick_helium_average_pool_i8, &walk);
}

#endif

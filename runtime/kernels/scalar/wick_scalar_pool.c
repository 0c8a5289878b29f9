#include "wick_scalar_pool.h"

static WICK_INLINE void total_area(const wick_area *area, int32_t *totals, wick_pooling pooling,
                                   int32_t bytes) {
    int32_t step = area->column_step, length = area->columns * step;
    for (int32_t row = 0; row < area->rows; row++) {
        const int8_t *in = area->in + row * area->row_step;
        for (int32_t *at = totals, *end = at + area->channels; at < end; at++, in += bytes) {
            int32_t total = *at;
            for (int32_t offset = length; (offset -= step) >= 0;) {
                int32_t code = wick_load(in + offset, bytes);
                if (pooling == WICK_SUM)
                    total = (int32_t)((uint32_t)total + (uint32_t)code);
                else if (code > total)
                    total = code;
            }
            *at = total;
        }
    }
}

static void add_area(const wick_area *area, int32_t *totals) {
    total_area(area, totals, WICK_SUM, 1);
}

static void add_int16(const wick_area *area, int32_t *totals) {
    total_area(area, totals, WICK_SUM, 2);
}

static void maximise_int16(const wick_area *area, int32_t *totals) {
    total_area(area, totals, WICK_MAX, 2);
}

static void maximise_area(const wick_area *area, int8_t *maxima) {
    for (int32_t row = 0; row < area->rows; row++) {
        for (int32_t column = 0; column < area->columns; column++) {
            const int8_t *in = area->in + row * area->row_step + column * area->column_step;
            for (int32_t channel = area->channels; --channel >= 0;)
                if (in[channel] > maxima[channel]) maxima[channel] = in[channel];
        }
    }
}

/* Returns how many of the window's pixels are in the input. */
static int32_t find_area(const wick_call *call, int32_t y, int32_t x, wick_area *area) {
    const wick_window *w = call->params;
    wick_run rows = wick_run_inside(((int32_t)call->first_row + y) * w->stride_y - w->pad_top,
                                    w->height, w->dilation_y, w->in.height);
    wick_run columns =
        wick_run_inside(x * w->stride_x - w->pad_left, w->width, w->dilation_x, w->in.width);
    if (!rows.count || !columns.count) return 0;
    area->in = (const int8_t *)call->input[0] +
               (rows.at - wick_window_first_input_row(w, call)) * w->in.row_stride +
               columns.at * w->in.pixel_stride;
    area->channels = w->in.channels;
    area->columns = columns.count, area->column_step = w->dilation_x * w->in.pixel_stride;
    area->rows = rows.count, area->row_step = w->dilation_y * w->in.row_stride;
    return rows.count * columns.count;
}

static WICK_INLINE void finish_sums(const wick_mean *mean, const int32_t *totals, int32_t count,
                                    int8_t *out, int32_t min, int32_t max, int32_t bytes) {
    wick_sums sums = {totals, count, &mean->record, 0, out, bytes, min, max};
    (bytes == 1 ? wick_scalar_requantise_exact : wick_scalar_requantise_int16)(&sums);
}

static void start_maxima(void *maxima, int32_t count, int8_t min) {
    wick_scalar_fill(maxima, wick_repeated(min), (uint32_t)count);
}

static void finish_maxima(int8_t *maxima, int32_t count, int8_t *out, int32_t max) {
    if (max < INT8_MAX) wick_clamp_bytes(maxima, count, INT8_MIN, max);
    wick_scalar_copy_bytes(out, maxima, (uint32_t)count);
}

static int8_t *output_at(const wick_call *call, int32_t y, int32_t x) {
    const wick_window *w = call->params;
    return (int8_t *)call->output + y * w->out.row_stride + x * w->out.pixel_stride;
}

static WICK_INLINE int pool_totals(const wick_call *call, wick_adder *add, int32_t bytes) {
    const wick_layer *layer = call->params;
    int32_t channels = layer->window.in.channels;
    wick_area area;
    for (int32_t y = 0; y < (int32_t)call->row_count; y++) {
        for (int32_t x = 0; x < layer->window.out.width; x++) {
            int32_t count = find_area(call, y, x, &area);
            const wick_mean *mean =
                (const wick_mean *)call->constants + (layer->shared_record ? 0 : count);
            wick_scalar_fill(call->scratch, (uint32_t)mean->start, 4 * (uint32_t)channels);
            if (count) add(&area, call->scratch);
            finish_sums(mean, call->scratch, channels, output_at(call, y, x), layer->min,
                        layer->max, bytes);
        }
    }
    return 0;
}

int wick_average_pool(const wick_call *call, wick_adder *add) {
    return pool_totals(call, add, 1);
}

static int pool_int16(const wick_call *call, wick_adder *add) {
    return pool_totals(call, add, 2);
}

int wick_max_pool(const wick_call *call, wick_maximiser *maximise) {
    const wick_layer *layer = call->params;
    int32_t channels = layer->window.in.channels;
    wick_area area;
    for (int32_t y = 0; y < (int32_t)call->row_count; y++) {
        for (int32_t x = 0; x < layer->window.out.width; x++) {
            start_maxima(call->scratch, channels, (int8_t)layer->min);
            if (find_area(call, y, x, &area)) maximise(&area, call->scratch);
            finish_maxima(call->scratch, channels, output_at(call, y, x), layer->max);
        }
    }
    return 0;
}

/* A call reduces several whole blocks, or some lines of the only one. */
typedef struct {
    int32_t blocks, pixels; /* the latter of one block */
    bool starts, ends;
} share;

static share share_of(const wick_call *call) {
    const wick_reduce *p = call->params;
    share whole = {(int32_t)call->row_count, (int32_t)p->shape.count, true, true};
    share part = {1, (int32_t)call->row_count * p->line_pixels, !call->first_row,
                  call->first_row + call->row_count == p->shape.lines};
    return p->shape.lines == 1 ? whole : part;
}

static WICK_INLINE int reduce_totals(const wick_call *call, wick_adder *add, int32_t bytes) {
    const wick_reduce *p = call->params;
    int32_t inner = (int32_t)p->shape.inner, pixel_bytes = inner * bytes;
    share s = share_of(call);
    wick_area area = {call->input[0], inner, 1, pixel_bytes, 1, 0};
    for (int8_t *out = call->output; s.blocks; s.blocks--, out += pixel_bytes) {
        if (s.starts) wick_scalar_fill(call->scratch, (uint32_t)p->mean.start, 4 * (uint32_t)inner);
        for (int32_t left = s.pixels; left;
             left -= area.columns, area.in += area.columns * pixel_bytes) {
            area.columns = wick_within(left, 1, WICK_MOST_ADDED);
            add(&area, call->scratch);
        }
        if (s.ends) finish_sums(&p->mean, call->scratch, inner, out, p->min, p->max, bytes);
    }
    return 0;
}

int wick_reduce_sum(const wick_call *call, wick_adder *add) {
    return reduce_totals(call, add, 1);
}

static int reduce_int16(const wick_call *call, wick_adder *add) {
    return reduce_totals(call, add, 2);
}

int wick_reduce_max(const wick_call *call, wick_maximiser *maximise) {
    const wick_reduce *p = call->params;
    int32_t inner = (int32_t)p->shape.inner;
    share s = share_of(call);
    wick_area area = {call->input[0], inner, s.pixels, inner, 1, 0};
    for (int8_t *out = call->output; s.blocks;
         s.blocks--, out += inner, area.in += s.pixels * inner) {
        if (s.starts) start_maxima(call->scratch, inner, (int8_t)p->min);
        maximise(&area, call->scratch);
        if (s.ends) finish_maxima(call->scratch, inner, out, p->max);
    }
    return 0;
}

WICK_DEFINE_RUN(scalar_average_pool, wick_average_pool, add_area)
WICK_DEFINE_RUN(scalar_max_pool, wick_max_pool, maximise_area)
WICK_DEFINE_RUN(scalar_sum, wick_reduce_sum, add_area)
WICK_DEFINE_RUN(scalar_max, wick_reduce_max, maximise_area)
WICK_DEFINE_RUN(scalar_average_pool_int16, pool_int16, add_int16)
WICK_DEFINE_RUN(scalar_max_pool_int16, pool_int16, maximise_int16)
WICK_DEFINE_RUN(scalar_sum_int16, reduce_int16, add_int16)
WICK_DEFINE_RUN(scalar_max_int16, reduce_int16, maximise_int16)

static void describe_scratch(uint32_t channels, wick_pooling pooling, uint32_t group,
                             wick_footprint *footprint) {
    footprint->scratch_bytes =
        wick_size_product(wick_size_rounded(channels, 16), pooling == WICK_SUM ? 4 : 1);
    footprint->input[0].overread = wick_size_rounded(channels, group) - channels;
}

bool wick_pool_describe(const wick_layer *layer, wick_footprint *footprint, wick_pooling pooling,
                        uint32_t group, uint32_t bytes) {
    const wick_window *w = &layer->window;
    if (!wick_layer_describe(layer, bytes, bytes, footprint) || w->in.channels != w->out.channels)
        return false;
    describe_scratch((uint32_t)w->in.channels, pooling, group, footprint);
    uint32_t taps = wick_size_product((uint32_t)w->height, (uint32_t)w->width);
    if (pooling == WICK_MAX) return taps < WICK_TOO_LARGE;
    footprint->constant_bytes =
        wick_size_product(layer->shared_record ? 1 : taps + 1, sizeof(wick_mean));
    return taps <= WICK_MOST_ADDED;
}

bool wick_reduce_describe(const wick_reduce *p, wick_footprint *footprint, wick_pooling pooling,
                          uint32_t group, uint32_t bytes) {
    if (!wick_reduction_describe(&p->shape, bytes, bytes, footprint)) return false;
    describe_scratch(p->shape.inner, pooling, group, footprint);
    return wick_size_product((uint32_t)p->line_pixels, p->shape.lines) == p->shape.count;
}

WICK_DEFINE_DESCRIBE(scalar_average_pool, wick_pool_describe, WICK_SUM, 1, 1)
WICK_DEFINE_DESCRIBE(scalar_max_pool, wick_pool_describe, WICK_MAX, 1, 1)
WICK_DEFINE_DESCRIBE(scalar_sum, wick_reduce_describe, WICK_SUM, 1, 1)
WICK_DEFINE_DESCRIBE(scalar_max, wick_reduce_describe, WICK_MAX, 1, 1)
WICK_DEFINE_DESCRIBE(scalar_average_pool_int16, wick_pool_describe, WICK_SUM, 1, 2)
WICK_DEFINE_DESCRIBE(scalar_max_pool_int16, wick_pool_describe, WICK_SUM, 1, 2)
WICK_DEFINE_DESCRIBE(scalar_sum_int16, wick_reduce_describe, WICK_SUM, 1, 2)
WICK_DEFINE_DESCRIBE(scalar_max_int16, wick_reduce_describe, WICK_SUM, 1, 2)

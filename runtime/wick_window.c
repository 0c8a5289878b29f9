#include "wick_window.h"

static uint32_t extent(int32_t count, int32_t stride, uint32_t last) {
    return wick_size_sum(wick_size_product((uint32_t)count - 1, (uint32_t)stride), last);
}

static bool describe_image(const wick_image *image, uint32_t element_bytes, wick_access *access) {
    uint32_t pixel_bytes = wick_size_product((uint32_t)image->channels, element_bytes);
    uint32_t row_bytes = extent(image->width, image->pixel_stride, pixel_bytes);
    *access = wick_access_by_row((uint32_t)image->height, (uint32_t)image->row_stride, row_bytes,
                                 element_bytes);
    return !((uint32_t)(image->pixel_stride | image->row_stride) & (element_bytes - 1)) &&
           pixel_bytes <= (uint32_t)image->pixel_stride && row_bytes <= access->row_stride &&
           extent(image->height, image->row_stride, row_bytes) < WICK_TOO_LARGE;
}

/* Whether the byte offset of any tap along one axis, in the padding or not, fits 31 bits. Loops go
 * one `step` further: a stride and a dilation. */
static bool taps_fit(uint32_t last_tap, int32_t step, int32_t padding, int32_t byte_stride) {
    uint32_t reach = wick_size_sum(wick_size_sum(last_tap, (uint32_t)step), (uint32_t)padding);
    return wick_size_product(reach, (uint32_t)byte_stride) < WICK_TOO_LARGE;
}

bool wick_window_describe(const wick_window *window, uint32_t in_bytes, uint32_t out_bytes,
                          wick_footprint *footprint) {
    const int32_t *fields = (const int32_t *)window;
    for (size_t i = 0; i < offsetof(wick_window, pad_top) / sizeof *fields; i++)
        if (fields[i] < 1 || (uint32_t)fields[i] >= WICK_TOO_LARGE) return false;
    wick_access *in = &footprint->input[0];
    if (!describe_image(&window->in, in_bytes, in) ||
        !describe_image(&window->out, out_bytes, &footprint->output))
        return false;
    footprint->rows = (uint32_t)window->out.height;
    in->step = (uint32_t)window->stride_y;
    in->lead = (uint32_t)window->pad_top;
    in->window = extent(window->height, window->dilation_y, 1);
    uint32_t span_x = extent(window->width, window->dilation_x, 1);
    return taps_fit(extent(window->out.height, window->stride_y, in->window),
                    window->stride_y + window->dilation_y, window->pad_top,
                    window->in.row_stride) &&
           taps_fit(extent(window->out.width, window->stride_x, span_x),
                    window->stride_x + window->dilation_x, window->pad_left,
                    window->in.pixel_stride);
}

#include "wick_loops.h"

static bool describe_operand(const uint32_t *size, const uint32_t *stride, uint32_t element_bytes,
                             wick_access *access) {
    uint32_t row_bytes = element_bytes;
    for (int loop = 0; loop < WICK_LOOPS; loop++) {
        if (!size[loop] || stride[loop] & (element_bytes - 1)) return false;
        if (loop)
            row_bytes = wick_size_sum(row_bytes, wick_size_product(size[loop] - 1, stride[loop]));
    }
    *access = stride[0] ? wick_access_by_row(size[0], stride[0], row_bytes, element_bytes)
                        : wick_access_whole(row_bytes, element_bytes);
    return true;
}

bool wick_loops_describe(const wick_loops *loops, uint32_t output_bytes,
                         const uint8_t input_bytes[WICK_MAX_INPUTS], wick_footprint *footprint) {
    footprint->rows = loops->size[0];
    for (int i = 0; i < WICK_MAX_INPUTS; i++)
        if (input_bytes[i] && !describe_operand(loops->size, loops->input_stride[i], input_bytes[i],
                                                &footprint->input[i]))
            return false;
    /* Each element has its own place in the output, which bounds the work by the memory. */
    uint32_t written = output_bytes;
    for (int loop = WICK_INNER; loop >= 0; loop--) {
        if (loops->size[loop] > 1 && loops->output_stride[loop] < written) return false;
        written = wick_size_sum(
            written, wick_size_product(loops->size[loop] - 1, loops->output_stride[loop]));
    }
    return describe_operand(loops->size, loops->output_stride, output_bytes, &footprint->output);
}

static bool rows_continue(const wick_loops *loops) {
    uint32_t count = loops->size[WICK_INNER];
    bool continues = loops->size[1] == 1 && loops->size[2] == 1 &&
                     loops->output_stride[0] == count * loops->output_stride[WICK_INNER];
    for (int i = 0; i < WICK_MAX_INPUTS; i++)
        continues =
            continues && loops->input_stride[i][0] == count * loops->input_stride[i][WICK_INNER];
    return continues;
}

static uint32_t offset_at(const uint32_t *stride, uint32_t row, uint32_t outer) {
    return row * stride[0] + outer * stride[1];
}

/* An unused operand may be null, so addresses are stepped as integers. */
static const void *moved(const void *address, uint32_t bytes) {
    return (const void *)((uintptr_t)address + bytes); /* NOLINT(performance-no-int-to-ptr) */
}

void wick_loops_run(const wick_loops *loops, const wick_call *call,
                    void (*run)(const wick_call *call, const wick_span *span)) {
    bool as_one = rows_continue(loops);
    wick_span span;
    span.count = loops->size[WICK_INNER] * (as_one ? call->row_count : 1);
    for (uint32_t row = 0; row < (as_one ? 1 : call->row_count); row++) {
        for (uint32_t outer = 0; outer < loops->size[1]; outer++) {
            span.output = (char *)call->output + offset_at(loops->output_stride, row, outer);
            for (int i = 0; i < WICK_MAX_INPUTS; i++)
                span.input[i] =
                    moved(call->input[i], offset_at(loops->input_stride[i], row, outer));
            for (uint32_t left = loops->size[2];;) {
                run(call, &span);
                if (!--left) break;
                span.output = (char *)span.output + loops->output_stride[2];
                for (int i = 0; i < WICK_MAX_INPUTS; i++)
                    span.input[i] = moved(span.input[i], loops->input_stride[i][2]);
            }
        }
    }
}

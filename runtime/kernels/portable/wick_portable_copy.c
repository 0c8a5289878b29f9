#include "wick_portable_copy.h"

#ifdef __GNUC__
typedef uint32_t __attribute__((may_alias)) word;
#else
typedef uint32_t word;
#endif

/* Volatile keeps compilers from turning the loops into calls to the C library. */
static void copy_forwards(void *to, const void *from, uint32_t bytes) {
    uint32_t done = 0;
    if (!(((uintptr_t)to | (uintptr_t)from) & 3)) {
        volatile word *out = to;
        const word *in = from;
        for (; bytes - done >= 16; done += 16, in += 4, out += 4) {
            out[0] = in[0];
            out[1] = in[1];
            out[2] = in[2];
            out[3] = in[3];
        }
        for (; bytes - done >= 4; done += 4) *out++ = *in++;
    }
    for (; done < bytes; done++) ((volatile uint8_t *)to)[done] = ((const uint8_t *)from)[done];
}

static void copy_span(const wick_call *call, const wick_span *span) {
    const wick_portable_copy_params *p = call->params;
    uint32_t out_step = p->loops.output_stride[WICK_INNER],
             in_step = p->loops.input_stride[0][WICK_INNER];
    if (out_step == p->element_bytes && in_step == p->element_bytes) {
        copy_forwards(span->output, span->input[0], span->count * p->element_bytes);
        return;
    }
    for (uint32_t byte = 0; byte < p->element_bytes; byte++) {
        volatile uint8_t *out = (uint8_t *)span->output + byte;
        const uint8_t *in = (const uint8_t *)span->input[0] + byte;
        for (size_t i = 0, count = span->count; i < count; i++) out[i * out_step] = in[i * in_step];
    }
}

int wick_portable_copy(const wick_call *call) {
    wick_loops_run(call->params, call, copy_span);
    return 0;
}

bool wick_portable_copy_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_copy_params *p = params;
    uint32_t bytes = p->element_bytes;
    const uint8_t input_bytes[WICK_MAX_INPUTS] = {(uint8_t)bytes};
    return (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8) &&
           wick_loops_describe(&p->loops, bytes, input_bytes, footprint);
}

int wick_portable_gather(const wick_call *call) {
    const wick_portable_gather_params *p = call->params;
    const int32_t *indices = call->input[1];
    uint32_t groups = p->outer > 1 ? call->row_count : 1,
             items = p->outer > 1 ? p->gathered : call->row_count;
    for (size_t group = 0; group < groups; group++) {
        for (size_t item = 0; item < items; item++) {
            uint32_t index = indices[item] < 0 ? 0 : (uint32_t)indices[item];
            if (index >= p->count) index = p->count - 1;
            copy_forwards((char *)call->output + (group * items + item) * p->item_bytes,
                          (const char *)call->input[0] + (group * p->count + index) * p->item_bytes,
                          p->item_bytes);
        }
    }
    return 0;
}

bool wick_portable_gather_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_gather_params *p = params;
    uint32_t in_bytes = wick_size_product(p->count, p->item_bytes);
    uint32_t row_bytes =
        p->outer > 1 ? wick_size_product(p->gathered, p->item_bytes) : p->item_bytes;
    footprint->rows = p->outer > 1 ? p->outer : p->gathered;
    footprint->output = wick_access_by_row(footprint->rows, row_bytes, row_bytes, 1);
    footprint->input[0] = p->outer > 1 ? wick_access_by_row(p->outer, in_bytes, in_bytes, 1)
                                       : wick_access_whole(in_bytes, 1);
    footprint->input[1] = p->outer > 1 ? wick_access_whole(wick_size_product(p->gathered, 4), 4)
                                       : wick_access_by_row(p->gathered, 4, 4, 4);
    return in_bytes && p->gathered;
}

int wick_portable_move(const wick_call *call) {
    copy_forwards(call->output, call->input[0], call->row_count);
    return 0;
}

bool wick_portable_move_describe(const void *params, wick_footprint *footprint) {
    (void)params;
    return wick_describe_move(footprint);
}

#include "wick_helium_reduce.h"

enum { MOST_ROWS = 256, ROW_SUMS = 32 };

static uint32_t sums_bytes(const wick_reduction *shape) {
    uint32_t count = shape->inner == 1 ? ROW_SUMS : shape->inner;
    return wick_round_up(wick_size_product(count, 4), WICK_HELIUM_SLOT_BYTES);
}

bool wick_helium_reduce_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_reduce_params *params = untyped;
    if (params->rescale.form >= WICK_HELIUM_FORMS || params->element_bytes > 2 ||
        !wick_reduction_describe(&params->shape, params->element_bytes,
                                 wick_helium_result_bytes(&params->rescale), footprint))
        return false;
    footprint->constant_bytes = wick_helium_group_constant_bytes(&params->rescale);
    footprint->scratch_bytes = sums_bytes(&params->shape);
    footprint->input[0].overread = 15;
    return params->shape.inner > 1 || params->shape.lines == 1;
}

#if WICK_HAS_THUMB

static void begin_sums(const wick_call *call) {
    const wick_helium_reduce_params *params = call->params;
    wick_helium_fill(call->scratch, (uint32_t)params->bias, (int32_t)sums_bytes(&params->shape), 1,
                     0);
}

static void finish_sums(const wick_call *call, uint32_t first, uint32_t count) {
    const wick_helium_reduce_params *params = call->params;
    wick_helium_sums sums;
    wick_helium_row_begin(&sums, &params->rescale, call->scratch);
    sums.output = (int8_t *)call->output + first * wick_helium_result_bytes(&params->rescale);
    sums.channels_left = (int32_t)count;
    wick_helium_finish_row(&sums, call->constants);
}

static void add_rows(const wick_call *call, uint32_t first, uint32_t rows, uint32_t columns) {
    const wick_helium_reduce_params *params = call->params;
    bool narrow = params->element_bytes == 1;
    wick_helium_matrix_routine *routine =
        narrow ? wick_helium_add_columns_i8 : wick_helium_add_columns_i16;
    if (params->shape.inner == 1)
        routine = narrow ? wick_helium_add_rows_i8 : wick_helium_add_rows_i16;
    uint32_t row_bytes = columns * params->element_bytes;
    for (uint32_t done = 0; done < rows; done += MOST_ROWS) {
        wick_helium_matrix matrix = {
            call->scratch, (const int8_t *)call->input[0] + (first + done) * row_bytes,
            wick_min((int32_t)(rows - done), MOST_ROWS), (int32_t)columns, (int32_t)row_bytes};
        routine(&matrix);
    }
}

int wick_helium_reduce(const wick_call *call) {
    const wick_reduction *shape = call->params;
    if (shape->lines > 1) {
        if (!call->first_row) begin_sums(call);
        add_rows(call, 0, call->row_count * (shape->count / shape->lines), shape->inner);
        if (call->first_row + call->row_count == shape->lines) finish_sums(call, 0, shape->inner);
    } else if (shape->inner > 1) {
        for (uint32_t row = 0; row < call->row_count; row++) {
            begin_sums(call);
            add_rows(call, row * shape->count, shape->count, shape->inner);
            finish_sums(call, row * shape->inner, shape->inner);
        }
    } else {
        for (uint32_t row = 0; row < call->row_count; row += ROW_SUMS) {
            uint32_t rows = (uint32_t)wick_min((int32_t)(call->row_count - row), ROW_SUMS);
            begin_sums(call);
            add_rows(call, row, rows, shape->count);
            finish_sums(call, row, rows);
        }
    }
    return 0;
}

#endif

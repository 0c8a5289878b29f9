#include "wick_helium_matmul.h"

/* Scratch holds a tile's sums with their spare slots, a group's constants, each row's total, and
 * the list of passes. */
static uint32_t sums_bytes(const wick_helium_matmul_params *params) {
    return (params->tile_rows + 2U) * WICK_HELIUM_SLOT_BYTES;
}

static uint32_t group_bytes(const wick_helium_matmul_params *params) {
    uint32_t weights = wick_size_product(wick_round_up(params->shape.depth, 16), 8);
    return weights + WICK_HELIUM_SLOT_BYTES + wick_helium_group_constant_bytes(&params->rescale);
}

bool wick_helium_matmul_describe(const void *untyped, wick_footprint *footprint) {
    const wick_helium_matmul_params *params = untyped;
    const uint8_t input_bytes[2] = {1, 1};
    if (params->rescale.form >= WICK_HELIUM_FORMS || !params->tile_rows ||
        !wick_matmul_describe(&params->shape, input_bytes,
                              wick_helium_result_bytes(&params->rescale), footprint))
        return false;
    footprint->constant_bytes = wick_helium_group_constant_bytes(&params->rescale);
    uint32_t list_bytes = (params->shape.depth / 48 + 2) * WICK_HELIUM_PASS_BYTES;
    footprint->scratch_bytes = wick_size_sum(wick_size_sum(group_bytes(params), list_bytes),
                                             sums_bytes(params) + 4U * params->tile_rows);
    footprint->input[0].overread = footprint->input[1].overread = 15;
    return true;
}

#if WICK_HAS_THUMB

/* Packs up to eight columns after the group's biases, and their zero point terms into those.
 * Returns where the weights end. */
static int8_t *pack_columns(const wick_helium_matmul_params *params, const wick_matmul_row *at,
                            const int8_t *right, int32_t columns, int32_t *biases) {
    int32_t depth = (int32_t)params->shape.depth, vectors = (depth + 15) >> 4;
    int32_t packed = (int32_t)wick_round_up((uint32_t)columns, vectors == 1 ? 4 : 2);
    int8_t *to = (int8_t *)(biases + WICK_HELIUM_GROUP);
    wick_helium_fill(biases, (uint32_t)(-depth * params->zero_point[1]), WICK_HELIUM_SLOT_BYTES, 1,
                     0);
    for (int32_t done = 0; done < depth;) {
        int32_t step = 16 * (int32_t)wick_helium_pass_vectors((uint32_t)(vectors - done / 16));
        int32_t count = wick_min(depth - done, step);
        const int8_t *from = right + (uint32_t)done * at->depth_step;
        if (count < step) wick_helium_fill(to, 0, packed * step, 1, 0);
        if (params->shape.transposed) {
            wick_helium_box box = {to, from, count, columns, step, (int32_t)at->column_step,
                                   1,  0,    0};
            wick_helium_copy_box(&box);
        } else {
            wick_helium_box box = {to,      from, 1, count, 1, (int32_t)at->depth_step,
                                   columns, step, 1};
            wick_helium_copy_elements(&box);
        }
        wick_helium_matrix matrix = {biases, to, columns, count, step};
        wick_helium_add_rows_i8(&matrix);
        to += packed * step;
        done += count;
    }
    for (int i = 0; i < WICK_HELIUM_GROUP; i++)
        biases[i] = (int32_t)((uint32_t)biases[i] * (uint32_t)-params->zero_point[0]);
    return to;
}

static void multiply_rows(const wick_call *call, uint32_t row, int32_t rows,
                          wick_helium_tile *tile) {
    const wick_helium_matmul_params *params = call->params;
    const wick_matmul *shape = &params->shape;
    int32_t *biases = (int32_t *)call->scratch + sums_bytes(params) / 4;
    int32_t *totals = biases + group_bytes(params) / 4;
    wick_matmul_row at = wick_matmul_row_at(shape, call, row);
    tile->weights = biases;
    const int8_t *source = (const int8_t *)call->input[0] + at.left;
    const wick_helium_routine *going_on = wick_helium_passes_i8[0][1];
    tile->passes = (wick_helium_pass *)(totals + params->tile_rows);
    wick_helium_list_segment(tile->passes, source, (shape->depth + 15) >> 4, going_on, going_on)
        ->routine = wick_helium_end_passes;
    tile->width_and_one = rows + 1;
    wick_helium_matrix left = {totals, source, rows, (int32_t)shape->depth, tile->step};
    wick_helium_fill(totals, 0, 4 * rows, 1, 0);
    wick_helium_add_rows_i8(&left);
    int8_t *output =
        (int8_t *)call->output + at.output * wick_helium_result_bytes(&params->rescale);
    for (uint32_t first = 0; first < shape->columns; first += WICK_HELIUM_GROUP) {
        int32_t columns = wick_min((int32_t)(shape->columns - first), WICK_HELIUM_GROUP);
        const int8_t *right = (const int8_t *)call->input[1] + at.right + first * at.column_step;
        wick_helium_box rescales = {pack_columns(params, &at, right, columns, biases),
                                    call->constants,
                                    (int32_t)wick_helium_group_constant_bytes(&params->rescale),
                                    1,
                                    0,
                                    0,
                                    1,
                                    0,
                                    0};
        wick_helium_copy_box(&rescales);
        wick_helium_begin_products(tile->sums.sums, biases, totals, -params->zero_point[1], rows);
        wick_helium_sums_tile(&tile->sums,
                              output + first * wick_helium_result_bytes(&params->rescale), 1, rows,
                              0, columns);
        wick_helium_multiply_tile(tile);
    }
}

int wick_helium_matmul(const wick_call *call) {
    const wick_helium_matmul_params *params = call->params;
    const wick_matmul *shape = &params->shape;
    wick_helium_tile tile;
    wick_helium_sums_begin(
        &tile.sums, &params->rescale,
        (int32_t)(shape->output.stride[WICK_BY_ROW] * wick_helium_result_bytes(&params->rescale)));
    tile.sums.sums = (int8_t *)call->scratch + 2 * WICK_HELIUM_SLOT_BYTES;
    tile.rows = 1;
    tile.step = (int32_t)shape->left.stride[WICK_BY_ROW];
    for (uint32_t row = 0; row < call->row_count;) {
        uint32_t in_batch = shape->rows - (call->first_row + row) % shape->rows;
        int32_t rows = wick_min((int32_t)(call->row_count - row), params->tile_rows);
        rows = wick_min(rows, (int32_t)in_batch);
        multiply_rows(call, row, rows, &tile);
        row += (uint32_t)rows;
    }
    return 0;
}

#endif

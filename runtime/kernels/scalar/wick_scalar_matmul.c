#include "wick_scalar_matmul.h"

/* The lanes from `count` on repeat the last column. */
static void pack_tile(const wick_call *call, const wick_matmul_row *at, uint32_t column,
                      uint32_t count) {
    const wick_scalar_matmul_params *p = call->params;
    uint32_t *starts = call->scratch, depth = p->shape.depth, step = at->depth_step;
    for (uint32_t lane = WICK_SCALAR_TILE; lane--;) {
        const int8_t *in = (const int8_t *)call->input[1] + at->right +
                           (column + (lane < count ? lane : count - 1)) * at->column_step;
        uint8_t *to = (uint8_t *)(starts + WICK_SCALAR_TILE) + lane;
        bool is_top = lane % 4 == 3;
        uint32_t sum = 0, offset = is_top ? 0 : 128;
        WICK_ROLLED for (uint32_t left = depth; left; left--, in += step, to += WICK_SCALAR_TILE) {
            sum += (uint32_t)*in;
            *to = (uint8_t)((uint32_t)*in + offset);
        }
        starts[lane] = (depth * (uint32_t)p->zero_points[1] - sum) * (uint32_t)p->zero_points[0] +
                       (is_top ? 0 : starts[lane + 1] << 8);
    }
}

static void multiply_row(const wick_call *call, const int8_t *left, int8_t *out, uint32_t count) {
    const wick_scalar_matmul_params *p = call->params;
    wick_scalar_tile tile;
    tile.patch = left;
    tile.weights = call->scratch;
    tile.depth = (int32_t)p->shape.depth;
    uint32_t sum = (uint32_t)wick_scalar_sum_bytes(left, tile.depth);
    tile.excess = sum << 7;
    wick_scalar_multiply(&tile);
    for (uint32_t i = 0; i < count; i++)
        tile.sums[i] = (int32_t)((uint32_t)tile.sums[i] - sum * (uint32_t)p->zero_points[1]);
    int32_t max = p->out_bytes == 1 ? INT8_MAX : INT16_MAX;
    wick_sums sums = {tile.sums, (int32_t)count, &p->result, 0, out, p->out_bytes, -max - 1, max};
    (p->out_bytes == 1 ? wick_scalar_requantise_exact : wick_scalar_requantise_int16)(&sums);
}

int wick_scalar_matmul(const wick_call *call) {
    const wick_scalar_matmul_params *p = call->params;
    const wick_matmul *shape = &p->shape;
    for (uint32_t row = 0, rows; row < call->row_count; row += rows) {
        wick_matmul_row at = wick_matmul_row_at(shape, call, row);
        rows = wick_matmul_run(shape, call, row);
        for (uint32_t column = 0; column < shape->columns; column += WICK_SCALAR_TILE) {
            uint32_t count = shape->columns - column;
            if (count > WICK_SCALAR_TILE) count = WICK_SCALAR_TILE;
            pack_tile(call, &at, column, count);
            for (uint32_t i = 0; i < rows; i++) {
                size_t left = at.left + i * shape->left.stride[WICK_BY_ROW];
                size_t out = at.output + i * shape->output.stride[WICK_BY_ROW] + column;
                multiply_row(call, (const int8_t *)call->input[0] + left,
                             (int8_t *)call->output + out * p->out_bytes, count);
            }
        }
    }
    return 0;
}

bool wick_scalar_matmul_describe(const void *params, wick_footprint *footprint) {
    static const uint8_t input_bytes[2] = {1, 1};
    const wick_scalar_matmul_params *p = params;
    footprint->scratch_bytes =
        wick_size_product(wick_size_sum(p->shape.depth, 4), WICK_SCALAR_TILE);
    return (p->out_bytes == 1 || p->out_bytes == 2) &&
           wick_matmul_describe(&p->shape, input_bytes, p->out_bytes, footprint);
}

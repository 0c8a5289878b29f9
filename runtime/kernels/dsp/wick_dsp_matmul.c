#include "wick_dsp_matmul.h"

enum { TILE = 4 };

/* Those of the depth, rounded up to words of bytes, and the zero point's. */
static uint32_t steps_of(const wick_matmul *shape) {
    return (shape->depth + 3) / 4 * 2 + 1;
}

static uint32_t tile_bytes(const wick_matmul *shape) {
    return TILE * (4 + 2 * steps_of(shape) + sizeof(wick_exact_record));
}

#if WICK_HAS_DSP
static void pack_column(const wick_dsp_matmul_params *p, const int8_t *in, uint32_t step,
                        uint32_t lane, uint32_t *tile) {
    int8_t *to = (int8_t *)(tile + TILE) + lane + (lane & 2);
    int32_t sum = 0, left = (int32_t)p->shape.depth;
    for (; left >= 4; left -= 4, in += 4 * step, to += 16) {
        int32_t a = in[0], b = in[step], c = in[2 * step], d = in[3 * step];
        to[0] = (int8_t)a, to[8] = (int8_t)b, to[2] = (int8_t)c, to[10] = (int8_t)d;
        sum += a + b + c + d;
    }
    for (int32_t i = 0; left && i < 4; i++) {
        int8_t code = i < left ? in[(uint32_t)i * step] : 0;
        to[i % 2 * 8 + (i & 2)] = code;
        sum += code;
    }
    to += left ? 16 : 0;
    to[0] = to[2] = p->zero_points[1];
    tile[lane] =
        (uint32_t)(((int32_t)p->shape.depth * p->zero_points[1] - sum) * p->zero_points[0]);
    const uint32_t *record = (const uint32_t *)&p->result;
    uint32_t *copy = tile + TILE + 2 * steps_of(&p->shape) + 3 * lane;
    copy[0] = record[0], copy[1] = record[1], copy[2] = record[2];
}

static uint32_t *pack_right(const wick_call *call, const wick_matmul_row *at) {
    const wick_dsp_matmul_params *p = call->params;
    uint32_t *tile = call->scratch, columns = p->shape.columns;
    for (uint32_t first = 0; first < columns; first += TILE, tile += tile_bytes(&p->shape) / 4) {
        uint32_t column = first + TILE <= columns ? first : columns - TILE;
        for (uint32_t lane = 0; lane < TILE; lane++)
            pack_column(
                p, (const int8_t *)call->input[1] + at->right + (column + lane) * at->column_step,
                at->depth_step, lane, tile);
    }
    return tile;
}

static void widen_left(const wick_matmul *shape, const int8_t *in, uint32_t count,
                       uint32_t *patches) {
    int32_t depth = (int32_t)shape->depth, steps = (int32_t)steps_of(shape);
    int32_t step = (int32_t)shape->left.stride[WICK_BY_ROW];
    wick_dsp_windows rows = {step, 0, 1, 2 * (steps - 1), 8 * steps};
    wick_dsp_widen(&rows, in, patches, (int32_t)count);
    for (uint32_t i = 0; i < count; i++, in += step) {
        int32_t sum = -wick_scalar_sum_bytes(in, depth), half = sum / 2;
        patches[(i / 2 + 1) * 2 * (uint32_t)steps - 2 + i % 2] =
            (uint16_t)half | (uint32_t)(sum - half) << 16;
    }
}

int wick_dsp_matmul(const wick_call *call) {
    const wick_matmul *shape = call->params;
    wick_dsp_product product = {call->scratch,
                                NULL,
                                (int32_t)steps_of(shape),
                                (int32_t)shape->columns,
                                (int32_t)shape->output.stride[WICK_BY_ROW],
                                0,
                                0,
                                1};
    uint32_t *patches = NULL, packed = 0;
    for (uint32_t row = 0, count; row < call->row_count; row += count) {
        wick_matmul_row at = wick_matmul_row_at(shape, call, row);
        if (!row || at.right != packed) product.patches = patches = pack_right(call, &at);
        packed = at.right;
        count = wick_matmul_run(shape, call, row);
        if (count > WICK_DSP_MATMUL_ROWS) count = WICK_DSP_MATMUL_ROWS;
        widen_left(shape, (const int8_t *)call->input[0] + at.left, count, patches);
        wick_dsp_multiply_split(&product, (int8_t *)call->output + at.output, (int32_t)count);
    }
    return 0;
}
#endif

bool wick_dsp_matmul_describe(const void *params, wick_footprint *footprint) {
    static const uint8_t input_bytes[2] = {1, 1};
    const wick_matmul *shape = params;
    if (!wick_matmul_describe(shape, input_bytes, 1, footprint) || shape->columns < TILE ||
        shape->depth > WICK_DSP_MATMUL_DEPTH)
        return false;
    footprint->scratch_bytes = wick_size_sum(
        wick_size_product(wick_size_rounded(shape->columns, TILE) / TILE, tile_bytes(shape)),
        4 * steps_of(shape) * WICK_DSP_MATMUL_ROWS);
    footprint->input[0].overread = -shape->depth & 3;
    return true;
}

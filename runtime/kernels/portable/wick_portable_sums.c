#include "wick_portable_sums.h"

static int64_t identity(int32_t kind) {
    if (kind == WICK_REDUCE_MIN) return INT32_MAX;
    return kind == WICK_REDUCE_MAX || kind == WICK_REDUCE_ARGMAX ? INT32_MIN : 0;
}

/* Takes in `count` elements from `first` on. An argmax gives the index. */
static int64_t combine(const wick_call *call, int64_t total, uint32_t first, uint32_t count) {
    const wick_portable_reduce_params *p = call->params;
    uint32_t chosen = 0;
    for (uint32_t i = 0; i < count; i++) {
        int32_t code = wick_get(&p->input, call->input[0], first + i * p->shape.inner);
        if (p->kind < WICK_REDUCE_MAX) {
            total += code;
        } else if (p->kind == WICK_REDUCE_MIN ? code < total : code > total) {
            total = code;
            chosen = i;
        }
    }
    return p->kind == WICK_REDUCE_ARGMAX ? chosen : total;
}

static void finish(const wick_call *call, uint32_t index, int64_t total) {
    const wick_portable_reduce_params *p = call->params;
    int32_t count = (int32_t)p->shape.count;
    if (p->kind == WICK_REDUCE_SUM) total = wick_rescaled(total, &p->rescale);
    if (p->kind == WICK_REDUCE_DIVIDED)
        total = wick_divided_average(total, count, &p->input, &p->output);
    if (p->kind == WICK_REDUCE_PLAIN_MEAN) total = (int32_t)total / count;
    wick_put(&p->output, call->output, index, total);
}

static void accumulate(const wick_call *call) {
    const wick_portable_reduce_params *p = call->params;
    int32_t *totals = call->scratch;
    for (uint32_t i = 0; i < p->shape.inner; i++) {
        int64_t total = call->first_row ? totals[i] : identity(p->kind);
        totals[i] =
            (int32_t)combine(call, total, i, p->shape.count / p->shape.lines * call->row_count);
        if (call->first_row + call->row_count == p->shape.lines) finish(call, i, totals[i]);
    }
}

int wick_portable_reduce(const wick_call *call) {
    const wick_portable_reduce_params *p = call->params;
    const wick_reduction *shape = &p->shape;
    if (shape->lines > 1) accumulate(call);
    for (uint32_t row = 0; shape->lines == 1 && row < call->row_count; row++)
        for (uint32_t i = 0; i < shape->inner; i++)
            finish(call, row * shape->inner + i,
                   combine(call, identity(p->kind), row * shape->count * shape->inner + i,
                           shape->count));
    return 0;
}

bool wick_portable_reduce_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_reduce_params *p = params;
    return wick_reduction_describe(&p->shape, wick_type_bytes(p->input.type),
                                   wick_type_bytes(p->output.type), footprint);
}

static int32_t dot_bytes(const int8_t *a, int32_t a_zero, const int8_t *b, int32_t b_zero,
                         uint32_t b_step, uint32_t count) {
    uint32_t sum = 0;
    for (const int8_t *end = a + count; a < end; a++, b += b_step)
        sum += (uint32_t)((*a - a_zero) * (*b - b_zero));
    return (int32_t)sum;
}

static int64_t dot_halves(const int16_t *a, const int16_t *b, uint32_t b_step, uint32_t count) {
    int64_t sum = 0;
    for (const int16_t *end = a + count; a < end; a++, b += b_step) sum += (int32_t)(*a * *b);
    return sum;
}

static int64_t dot(const wick_call *call, const wick_matmul_row *at) {
    const wick_portable_matmul_params *p = call->params;
    const wick_source *left = &p->input[0], *right = &p->input[1];
    if (left->type == WICK_INT8 && right->type == WICK_INT8)
        return dot_bytes((const int8_t *)call->input[0] + at->left, (int8_t)left->zero_point,
                         (const int8_t *)call->input[1] + at->right, (int8_t)right->zero_point,
                         at->depth_step, p->shape.depth);
    if (left->type == WICK_INT16 && right->type == WICK_INT16 && !left->zero_point &&
        !right->zero_point)
        return dot_halves((const int16_t *)call->input[0] + at->left,
                          (const int16_t *)call->input[1] + at->right, at->depth_step,
                          p->shape.depth);
    int64_t sum = 0;
    for (uint32_t i = 0; i < p->shape.depth; i++)
        sum = wick_sum(sum, (int64_t)wick_get(left, call->input[0], at->left + i) *
                                wick_get(right, call->input[1], at->right + i * at->depth_step));
    return sum;
}

int wick_portable_matmul(const wick_call *call) {
    const wick_portable_matmul_params *p = call->params;
    for (uint32_t row = 0; row < call->row_count; row++) {
        wick_matmul_row at = wick_matmul_row_at(&p->shape, call, row);
        for (uint32_t column = 0; column < p->shape.columns; column++, at.right += at.column_step) {
            wick_put(&p->output, call->output, at.output + column,
                     wick_rescaled(dot(call, &at), &p->rescale));
        }
    }
    return 0;
}

bool wick_portable_matmul_describe(const void *params, wick_footprint *footprint) {
    const wick_portable_matmul_params *p = params;
    const uint8_t input_bytes[] = {wick_type_bytes(p->input[0].type),
                                   wick_type_bytes(p->input[1].type)};
    return wick_matmul_describe(&p->shape, input_bytes, wick_type_bytes(p->output.type), footprint);
}

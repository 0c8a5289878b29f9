#include "eval/matrices.h"

#include <cblas.h>

#include "eval/vectors.h"

enum { BLOCK_DEPTH = 256, BLOCK_COLUMNS = 128 }; // 256 * 255 * 255 is under 2^24, a float's limit

static bool is_byte_code(const Value *value) {
    return (value->type == I8 || value->type == U8) &&
           value->quant.zero_point >= type_info[value->type].min &&
           value->quant.zero_point <= type_info[value->type].max;
}

size_t number_bytes(const Call *call) {
    bool narrow =
        is_byte_code(node_input(call->node, 0)) && is_byte_code(node_input(call->node, 1));
    return is_float(call) || narrow ? sizeof(float) : sizeof(double);
}

WIDE_VECTORS static void load_numbers(const Call *call, int input, size_t bytes, size_t first,
                                      int count, void *numbers) {
    const Value *value = node_input(call->node, input);
    const int8_t *restrict codes = call->inputs[input];
    float *restrict floats = numbers;
    int zero_point = value->quant.zero_point;
    if (bytes == sizeof(double))
        load_run(call, input, first, 1, count, numbers);
    else if (value->type == I8)
        for (int i = 0; i < count; i++) floats[i] = (float)(codes[first + i] - zero_point);
    else
        for (int i = 0; i < count; i++) floats[i] = (float)((uint8_t)codes[first + i] - zero_point);
}

const void *input_numbers(const Call *call, int input) {
    if (is_float(call)) return call->inputs[input];
    int count = value_elements(node_input(call->node, input));
    void *numbers = pool_alloc(call->pool, count, number_bytes(call));
    load_numbers(call, input, number_bytes(call), 0, count, numbers);
    return numbers;
}

Multiplier multiplier_of(const Call *call, int most_rows, int depth, int columns) {
    const Node *node = call->node;
    Multiplier m = {call, !is_float(call), number_bytes(call), depth, columns};
    m.transposed = node->op != OP_MATMUL || node->attributes.transposed;
    m.stride = shape_last(&node_result(node)->shape);
    if (!m.exact) return m;
    size_t line_bytes = MIN(columns, BLOCK_COLUMNS) * m.bytes;
    m.block = pool_alloc(call->pool, MIN(depth, BLOCK_DEPTH), line_bytes);
    m.partial_sums = pool_alloc(call->pool, most_rows, line_bytes);
    return m;
}

// For one row, a matrix product would spend its time on repacking `b`.
static void blas_product(const Multiplier *m, const void *a, const void *b, int rows, int columns,
                         int depth, void *sums, int stride) {
    CBLAS_TRANSPOSE order = m->transposed ? CblasTrans : CblasNoTrans;
    int lines = m->transposed ? columns : depth, width = m->transposed ? depth : columns;
    if (m->bytes == sizeof(double))
        cblas_dgemm(CblasRowMajor, CblasNoTrans, order, rows, columns, depth, 1, a, m->depth, b,
                    width, 0, sums, stride);
    else if (rows == 1 && m->transposed)
        cblas_sgemv(CblasRowMajor, CblasNoTrans, lines, width, 1, b, width, a, 1, 0, sums, 1);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, order, rows, columns, depth, 1, a, m->depth, b,
                    width, 0, sums, stride);
}

static void load_block(const Multiplier *m, size_t matrix, int column, int columns, int from,
                       int depth) {
    size_t stride = m->transposed ? m->depth : m->columns, first = matrix * m->depth * m->columns;
    first += m->transposed ? column * stride + from : from * stride + column;
    int lines = m->transposed ? columns : depth, width = m->transposed ? depth : columns;
    for (int line = 0; line < lines; line++)
        load_numbers(m->call, 1, m->bytes, first + line * stride, width,
                     (char *)m->block + line * m->bytes * width);
}

WIDE_VECTORS static void add_partial_sums(const Multiplier *m, size_t rows, int columns,
                                          bool is_first, double *restrict sums) {
    const float *floats = m->partial_sums;
    const double *doubles = m->partial_sums;
    bool narrow = m->bytes == sizeof(float);
    for (size_t row = 0; row < rows; row++, sums += m->stride)
        for (int c = 0; c < columns; c++)
            sums[c] = (is_first ? 0 : sums[c]) +
                      (narrow ? floats[row * columns + c] : doubles[row * columns + c]);
}

// Codes become numbers a block at a time, which stays in the cache.
void multiply(const Multiplier *m, const void *numbers, int rows, size_t matrix, void *sums) {
    if (!m->exact) {
        const float *b = (const float *)m->call->inputs[1] + matrix * m->depth * m->columns;
        blas_product(m, numbers, b, rows, m->columns, m->depth, sums, m->stride);
        return;
    }
    for (int column = 0; column < m->columns; column += BLOCK_COLUMNS) {
        int columns = MIN(m->columns - column, BLOCK_COLUMNS);
        for (int from = 0; from < m->depth; from += BLOCK_DEPTH) {
            int depth = MIN(m->depth - from, BLOCK_DEPTH);
            load_block(m, matrix, column, columns, from, depth);
            blas_product(m, (const char *)numbers + from * m->bytes, m->block, rows, columns, depth,
                         m->partial_sums, columns);
            add_partial_sums(m, rows, columns, !from, (double *)sums + column);
        }
    }
}

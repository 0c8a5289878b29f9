/* The geometry of operators without a window, which integer and float kernels share. */
#ifndef WICK_BLOCKS_H
#define WICK_BLOCKS_H

#include "../wick_common.h"

/* [outer][count][inner], reduced along `count`. With `lines` above 1 there is one outer index,
 * and a row is count / lines of it, which the kernel adds to totals in its scratch. */
typedef struct {
    uint32_t outer, count, inner, lines;
} wick_reduction;
bool wick_reduction_describe(const wick_reduction *shape, uint32_t in_bytes, uint32_t out_bytes,
                             wick_footprint *footprint);

/* Rows of `count` elements, each of which gives a row of the output. */
typedef struct {
    uint32_t rows, count;
} wick_vectors;
bool wick_vectors_describe(const wick_vectors *shape, uint32_t in_bytes, uint32_t out_bytes,
                           wick_footprint *footprint);

enum { WICK_BY_ROW, WICK_BY_HEAD, WICK_BY_BATCH, WICK_MATMUL_AXES };

/* How an operand's matrices lie, in elements. A matrix's own rows are dense. From the axis `even`
 * on, its rows, heads and batches form one even sequence, of which a call sees only its part. */
typedef struct {
    uint32_t stride[WICK_MATMUL_AXES], even;
} wick_matrices;

/* A kernel's row is one of the output's, counted through all heads and batches. */
typedef struct {
    uint32_t batches, heads, rows, depth, columns, transposed;
    wick_matrices left, right, output;
} wick_matmul;
bool wick_matmul_describe(const wick_matmul *shape, const uint8_t input_bytes[2],
                          uint32_t out_bytes, wick_footprint *footprint);

/* Where the operands of a call's row start, in elements from the call's own. */
typedef struct {
    uint32_t left, right, output, depth_step, column_step;
} wick_matmul_row;
wick_matmul_row wick_matmul_row_at(const wick_matmul *shape, const wick_call *call, uint32_t row);

/* How many of the call's rows, from `row` on, belong to one matrix. */
static inline uint32_t wick_matmul_run(const wick_matmul *shape, const wick_call *call,
                                       uint32_t row) {
    uint32_t count = shape->rows - (call->first_row + row) % shape->rows;
    return count < call->row_count - row ? count : call->row_count - row;
}

/* All steps are one row, since each reads the one before.
 * The scratch has four bytes for each gate. An LSTM's cell follows the output, on a word. */
typedef struct {
    uint32_t steps, batch, size, gates, reversed, batch_first;
} wick_recurrence;
bool wick_recurrence_describe(const wick_recurrence *shape, uint32_t gate_bytes, uint32_t h_bytes,
                              wick_footprint *footprint);

/* An integer one's constants begin with the curves of sigmoid and tanh, padded to this. With
 * TensorFlow Lite's rounding, the first curve's place holds its 256 points instead. */
enum { WICK_CURVES_BYTES = 2064 };

/* The operands of one sequence at one step. */
typedef struct {
    const void *gates, *old_h, *old_c;
    void *h, *c;
} wick_cell;
wick_cell wick_cell_at(const wick_recurrence *shape, const wick_call *call, uint32_t index,
                       uint32_t gate_bytes, uint32_t h_bytes);

#endif

// The compile side of the scalar kernels, and what the DSP kernels share with it.
#pragma once

#include "backends/cortex_m/portable/portable.h"
#include "backends/cortex_m/scalar/requantise.h"
#include "base/writer.h"
#include "kernels/scalar/wick_scalar_pointwise.h"

#define SCALAR(name, file) KERNEL(name, "scalar/wick_scalar_" #file ".c")

// The setting of a convolution.
enum { EXACT_RECORDS, LINE_RECORDS };
Proposer propose_scalar_conv, propose_scalar_depthwise, propose_scalar_matmul, propose_scalar_move,
    propose_scalar_transpose, propose_scalar_recurrent, propose_scalar_resize,
    propose_scalar_argmax;
Proposer propose_scalar_add; // its setting is the bytes of the widest operand
Proposer propose_scalar_add_exact, propose_scalar_mul, propose_scalar_convert, propose_scalar_table,
    propose_scalar_prelu, propose_scalar_where, propose_scalar_curve;

// The DSP set shares these. Their setting is a wick_pooling, plus one of these or neither.
enum { POOL_WITH_DSP = 2, POOL_INT16 = 4 };
Proposer propose_pool, propose_reduce;

// The params of a pointwise job, but for its arithmetic. False unless the operands are codes.
bool make_pointwise(const Job *job, wick_pointwise *params);
bool make_product(const Job *job, wick_pointwise *params);
void set_pointwise_costs(const Job *job, Variant *variant, double element_cycles);

// Sets the weights and offset with which (a * w0 >> drop) + (b * w1 >> drop) + offset, shifted
// right by `shift`, is an int8 add or sub. False if none are exact for every pair of codes.
bool fit_add(const Job *job, int drop, int shift, wick_pointwise *params);

// False unless the operands are int8 codes and a record can rescale every sum of their product.
bool make_matmul_record(const Job *job, wick_exact_record *record, int8_t zero_points[2]);

double requantise_cycles(const Job *job, int setting); // for one sum

// Whether it is quantised int8, or int16 with a zero point of 0.
bool is_code(const Operand *operand);

// False if the kernel does not take the job's types or geometry.
bool make_layer(const Job *job, const Kernel *kernel, wick_layer *layer);

// Cycles: to start a channel of a strip, to spread one input, to sum one row of a channel, and to
// finish all channels of a pixel.
typedef struct {
    double channel, input, row, pixel;
} StripCosts;
void estimate_strips(const wick_layer *layer, StripCosts costs, Variant *variant);

// How many rows of a strip fit the scratch.
uint16_t strip_batch(const wick_window *window, int plane_pitch, int scratch_bytes);

// The share of a layer's inputs that is likely to be above a zero point of -128, judged by the
// operator that makes them. It is 1 where there is no reason to expect zeros.
double nonzero_share(const Job *job);

// Where a channel's sum starts, for a kernel that multiplies raw codes or, if it skips, centred
// ones.
int64_t start_of(const Job *job, int channel, bool skips);

// The share of the output's pixels whose window is partly padding.
double padded_share(const wick_window *window);

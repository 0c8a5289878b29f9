// The compiler's side of the portable kernels, which take every job that no tuned kernel does.
#pragma once

#include "backends/cortex_m/filters.h"
#include "ir/arithmetic_recurrent.h"
#include "kernels/portable/wick_blocks.h"
#include "kernels/portable/wick_numbers.h"

wick_source source_of(const Operand *operand);
wick_sink sink_of_job(const Job *job);
wick_rescale device_rescale(Rescale rescale, Rounding rounding, bool wide);
wick_rescale unit_rescale(void);

// Sets the costs from an estimate for one row on a Cortex-M4.
void set_costs(const Job *job, Variant *variant, double row_cycles);
double loop_elements(const wick_loops *loops); // in one row
bool needs_float(const Job *job);              // of a pointwise job
int data_input_count(const Node *node);
bool is_plain_conversion(const Node *node); // with no scales per channel
// The result of a table, clamp or plain conversion. A table's entries are numbered from INT8_MIN.
int64_t tabulated(const Job *job, int code);

wick_reduction reduction_of(const Job *job, bool accumulates);
int reduction_kind(const Job *job);
wick_recurrence recurrence_of(const Job *job);

// The state's share of a recurrent layer's gates, as a linear layer with int16 results.
bool propose_shares(const Job *job, const Kernel *linear, Variant *shares);
Bytes recurrent_constant_bytes(const Job *job, const RecurrentConstants *k, const Variant *shares);
// For a kernel that is wick_gates_run() around `linear`.
bool propose_gates(const Job *job, const Kernel *linear, Variant *variant);

Proposer propose_portable_conv, propose_portable_pool, propose_portable_resize,
    propose_portable_pointwise, propose_portable_copy, propose_portable_gather,
    propose_portable_move, propose_portable_reduce, propose_portable_top_k, propose_portable_matmul,
    propose_portable_softmax, propose_portable_norm, propose_portable_recurrent;
Proposer propose_float_conv, propose_float_pool, propose_float_pointwise, propose_float_reduce,
    propose_float_matmul, propose_float_normalise, propose_float_recurrent;

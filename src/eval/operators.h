// What the reference's operators share. Most work on runs of doubles, which hold a float or a code
// exactly, so that one loop serves every type.
#pragma once

#include <string.h>

#include "eval/eval.h"
#include "eval/int64.h"
#include "ir/arithmetic.h"

typedef struct {
    Pool *pool; // freed after the node
    const Node *node;
    const void *const *inputs;
    void *const *outputs;
} Call;

void evaluate_weighted(const Call *call);
void evaluate_matmul(const Call *call);
void evaluate_pointwise(const Call *call);
void evaluate_convert(const Call *call);
void evaluate_pool(const Call *call);
void evaluate_bilinear(const Call *call);
void evaluate_reduction(const Call *call);
void evaluate_argmax(const Call *call);
void evaluate_top_k(const Call *call);
void evaluate_softmax(const Call *call);
void evaluate_norm(const Call *call);
void evaluate_recurrent(const Call *call);
void evaluate_rearrangement(const Call *call);
void evaluate_concat(const Call *call);
void evaluate_gather(const Call *call);

// Each replaces the numbers of a run.
void apply_function(Function function, double alpha, double *run, int count);
void apply_exponential(double *run, int count);

// Reads an input's elements `step` apart, less its zero point.
void load_run(const Call *call, int input, size_t first, int step, int count, double *run);
double *load_all(const Call *call, int input);

// Adds the result's zero point, applies the node's clamp and writes. Plain integers wrap instead.
typedef struct {
    Type type;
    void *data;
    double zero_point, min, max;
    const Call *checked; // if the result stands for int64
} Sink;
Sink sink_of(const Call *call, int output);
void store_run(const Sink *sink, size_t first, int count, const double *run);

// Visits a shape in runs along its last axes, with up to three operands that broadcast to it.
enum { LONGEST_RUN = 512, MAX_OPERANDS = 3 };
typedef struct {
    Shape shape; // with axes merged where every operand allows
    int strides[MAX_OPERANDS][MAX_RANK];
    int first, count;                             // the current run
    int offset[MAX_OPERANDS], step[MAX_OPERANDS]; // and where it lies in each operand
} Walk;
Walk walk_start(const Shape *shape, const Shape *const *operands, int count);
bool walk_next(Walk *walk);

// Constant sizes need no call.
static inline void copy_element(void *to, const void *from, size_t bytes) {
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, bytes);
    }
}

static inline bool is_float(const Call *call) {
    return node_result(call->node)->type == F32;
}

static inline int64_t rescale_narrow(const Node *node, int64_t x, Rescale rescale) {
    return rescale_apply(x, rescale, node->attributes.rounding, false);
}

static inline int leading_zeros(int64_t positive) {
    return __builtin_clz((uint32_t)positive);
}

// What the lowering asks of a kernel. Every kernel that the target can run is offered each job.
#pragma once

#include "backends/lowered.h"
#include "ir/arithmetic.h"
#include "kernels/portable/wick_blocks.h"
#include "wick_loops.h"
#include "wick_window.h"

typedef enum {
    // `window` and `filters`. A linear layer is a 1x1 window on an image of width 1, as high as it
    // has vectors. Batches, groups and the phases of a transposed convolution are separate jobs.
    JOB_CONV,
    JOB_DEPTHWISE, // likewise; output channel c reads input channel c / (out.channels /
                   // in.channels)
    JOB_POOL,      // `window`; the node is a max_pool or an average_pool
    JOB_POINTWISE, // `loops`; the node is any AXES_POINTWISE operator. A table is not an operand.
    JOB_COPY,      // `loops`, from input 0
    JOB_REDUCE,    // `block`; the node is a reduction, an argmax, or a whole-image pool
    JOB_NORMALISE, // `block` with inner 1; the node is a softmax, layer_norm or rms_norm
    JOB_MATMUL,    // `matmul`
    JOB_GATHER,    // `block`; input 1 holds `gathered` int32 indices
    JOB_TOP_K,     // `block`; the output has `gathered` in place of `count`
    JOB_RESIZE,    // the two images of `window`; the node is a resize_bilinear
    JOB_RECURRENT, // the inputs are the gates, h and c; the output is every h, then the last c
    JOB_MOVE,      // see Lowered.mover
    JOB_KIND_COUNT
} JobKind;

// How an operand's elements are stored, and the alignment of its first one (a power of two to 16).
typedef struct {
    Type type;
    Quant quant;
    int align;
    const void *data; // of a constant operand, at its first element
} Operand;

// result = clamp(rescale(bias + sum((x - zero_x) * weight)) + zero_result), where padding adds 0.
typedef struct {
    const void *weights; // [out][height][width][in], or [out][height][width] for depthwise;
                         // int8 with zero point 0, or float
    const int64_t *bias;
    const float *float_bias;
    const Rescale *rescales;
    Rounding rounding;
    CodeRange clamp;
} Filters;

// Dense [outer][count][inner], worked along `count`. Of an image, `count` is `lines` rows of it.
typedef struct {
    int outer, count, inner;
    int lines;
    int gathered;
} Block;

typedef struct Job {
    Pool *pool; // for the variant's params and constants
    const Target *target;
    JobKind kind;
    const Node *node;
    Operand output, inputs[WICK_MAX_INPUTS];
    wick_window window;
    Filters filters;
    wick_loops loops;
    Block block;
    wick_matmul matmul;
} Job;

static inline uint8_t element_bytes(const Operand *operand) {
    return (uint8_t)type_info[operand->type].bytes;
}

static inline bool is_sum(const Job *job) {
    return job->node->op == OP_ADD || job->node->op == OP_SUB;
}

// Each ends with a null name. A target has the portable list, and those of its set and below.
extern const Kernel portable_kernels[], scalar_kernels[], dsp_kernels[], helium_kernels[];

// The first three fields of a row.
#define KERNEL(name, source) #name, "kernels/" source, wick_##name##_describe

#define PARAMS(job, params)                                                                        \
    ((Bytes){pool_copy((job)->pool, &(params), sizeof(params)), sizeof(params)})

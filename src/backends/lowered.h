// A program as kernels applied to buffers. Back ends make it; the planner gives it addresses.
#pragma once

#include "ir/program.h"
#include "ir/target.h"
#include "wick_kernel.h"

_Static_assert((int)WICK_FLOAT32 == F32 && (int)WICK_INT8 == I8 && (int)WICK_UINT8 == U8 &&
                   (int)WICK_INT16 == I16 && (int)WICK_INT32 == I32 && (int)WICK_INT64 == I64 &&
                   (int)WICK_BOOL == BOOL,
               "the device numbers types as the IR does");

struct Job;
struct Variant;

// Sets the params, constants and costs of a variant that has only its kernel, or returns false if
// the job is not for that kernel.
typedef bool Proposer(const struct Job *job, struct Variant *variant);

// Code that several kernels call. Each counts it in its own size, and a program holds it once.
typedef struct {
    int bytes; // a lower bound
} SharedCode;

// One row of a kernel list. The lists drive selection, emission, tests and benchmarks.
typedef struct Kernel {
    const char *name;   // the device has wick_NAME and wick_NAME_describe
    const char *source; // under runtime/; what it includes comes with it. Null for a user's kernel.
    wick_describe *describe;
    int job_kind; // a JobKind
    Proposer *propose;
    int code_bytes, stack_bytes; // upper bounds, with all that it calls; see docs/memory.md
    int setting;                 // for `propose`, when one function serves several rows
    const SharedCode *shared;    // may be null
} Kernel;

// One way to run a layer. A call costs call_cycles, plus row_cycles for each row, with the rows
// rounded up to row_multiple. Every call reads all the constants at least once.
typedef struct Variant {
    const Kernel *kernel;
    Bytes params, constants;
    double call_cycles, row_cycles;
    int row_multiple;
    wick_footprint footprint;
} Variant;

typedef enum {
    BUFFER_ARENA,
    BUFFER_CONSTANT,
    BUFFER_STATE, // the caller's whole state block
    BUFFER_FAST,  // the NPU's fast scratch, a memory of its own
} BufferKind;

// Several layers may write parts of a buffer, as those of a concat do, and read parts of it.
typedef struct {
    int id; // its index in the method
    BufferKind kind;
    size_t bytes;
    int align;
    const void *data; // of a constant
    bool whole;       // it must lie at one address from its first use to its last
} Buffer;

typedef struct {
    Buffer *buffer; // null for an unused operand
    size_t offset;  // of the operand's row 0
} Place;

typedef struct {
    VEC(Variant) variants; // fastest first; the later ones need less scratch or less flash
    Place output, inputs[WICK_MAX_INPUTS];
    const Node *node; // several layers may come from one node
    int64_t macs;
} Layer;

// Where the numbers of a value are once its writers have run. Strides are in bytes.
typedef struct {
    Place place;
    int strides[MAX_RANK];
} View;

typedef struct {
    const Graph *graph;
    VEC(Buffer *) buffers;
    VEC(Layer *) layers; // in a valid order. Those that write state must stay after all others.
    View *views;         // by value id. The ports' are dense.
} LoweredMethod;

typedef struct {
    Target target;
    const Program *program;
    VEC(LoweredMethod) methods;
    Bytes initial_state;
    // For the plan's own use: copies row_count bytes from input[0] to the output, which may overlap
    // it at a lower address.
    Variant mover;
} Lowered;

// Turns a lowered program into kernel calls at fixed addresses. See docs/memory.md.
#pragma once

#include "backends/lowered.h"
#include "wick_steps.h"

// A region that the user describes. One named "arena", "ram" or "sram" bounds the arena itself.
typedef struct {
    const char *name;
    size_t bytes;
    bool holds_weights; // a linker section for the weights that are read most, not working memory
} Memory;
typedef VEC(Memory) Memories;

// Zero takes the default.
typedef struct {
    size_t ram;         // arena and stack
    size_t flash;       // code and constants
    Memories memories;  // fastest first
    double step_cycles; // a longer call is split, as far as its rows allow
} PlanOptions;

// A memory's number and an offset, as in wick_steps.h.
typedef uint32_t Address;

static inline Address address_in(int memory, size_t offset) {
    return (Address)memory << WICK_OFFSET_BITS | (Address)offset;
}

static inline int address_memory(Address address) {
    return (int)(address >> WICK_OFFSET_BITS);
}

static inline size_t address_offset(Address address) {
    return address & WICK_OFFSET_MASK;
}

// A layer as it will run. Its totals are for one run of its method, or of all for the mover.
typedef struct {
    const Layer *layer; // null for the mover
    const Variant *variant;
    int method; // -1 for the mover
    Address scratch;
    int calls;
    double cycles;         // estimated
    size_t weight_traffic; // bytes of constants read, counting each call once
    size_t ram;            // arena bytes in use while it runs
    size_t flash;          // its params and constants, unless an earlier layer has the same
    const char *section;   // the memory that holds its constants, or null for ordinary flash
} PlannedLayer;

// Null for the mover, and for a copy of a port.
static inline const Node *planned_node(const PlannedLayer *planned) {
    return planned->layer ? planned->layer->node : NULL;
}

// One kernel call. The mover's rows are bytes.
typedef struct {
    int layer; // in Plan.layers
    uint32_t first_row, row_count;
    Address output, inputs[WICK_MAX_INPUTS];
} Step;
typedef VEC(Step) Steps;

// A rectangle in the picture of a memory over time. Those of an output and of the input that it
// overwrites overlap.
typedef struct {
    const Buffer *buffer; // null for scratch
    Address address;
    size_t bytes; // less than the buffer's for a line buffer
    int first_step, last_step;
} Placement;

typedef struct {
    Steps steps;
    Bytes schedule; // the steps in the form of wick_steps.h
    bool has_loops;
    VEC(Placement) placements;
    Address *inputs, *outputs; // of the graph's ports
    double cycles, longest_step_cycles;
    size_t weight_traffic;
} PlannedMethod;

typedef struct {
    const Lowered *lowered;
    VEC(PlannedLayer) layers; // method by method in the order of Lowered, then the mover if used
    VEC(PlannedMethod) methods;
    VEC(const Kernel *) kernels; // those in use, once each
    Bytes constant_operands;     // the memory WICK_CONSTANTS
    Memories further;            // from WICK_FURTHER_MEMORY on, with the bytes in use
    size_t arena_bytes, arena_align, state_bytes;
    size_t stack_bytes, flash_bytes; // upper bounds
} Plan;

// `options` may be null. Fails with the least that would fit if a budget cannot be met.
Plan *plan_program(Pool *pool, const Lowered *lowered, const PlanOptions *options);

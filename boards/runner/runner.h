// The application behind `wick run --on qemu`: a script of invocations in, their outputs out.
// runner.c drives a model that is either generated code or a .wick file (loaded.c).
#ifndef RUNNER_H
#define RUNNER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RUNNER_MEMORIES = 8, RUNNER_ARENA = 0, RUNNER_CONSTANTS = 1, RUNNER_STATE = 2 };

typedef enum {
    RUN_WHOLE,
    RUN_INTERRUPTED,  // stepwise, under SysTick
    RUN_TRACED,       // stepwise; for each step, the inputs are followed by a ScriptSpan
    RUN_METERED_STEPS // each step is a region of the cycle model
} RunMode;

// The script is this, then invocations.
typedef struct {
    uint32_t memory_bytes[RUNNER_MEMORIES];
    uint32_t checked;
} ScriptHeader;

// Each input follows as a count of bytes and the bytes. So does each output, but with its bytes
// only in a self-test.
typedef struct {
    uint32_t method, mode, inputs, outputs;
} ScriptInvocation;

// The bytes that a step writes, which are then added to trace.bin.
typedef struct {
    uint32_t memory, offset, bytes;
} ScriptSpan;

// What runner.c needs of a model. The step's `start` begins a new run.
void runner_open(const ScriptHeader *header, void *const *memories);
void *runner_input(int method, int index, void *arena);
const void *runner_output(int method, int index, void *arena);
int runner_run(int method, void *const *memories, size_t *stack_bytes);
int runner_step(int method, void *const *memories, bool start, bool *done);

// Brackets the call that runner_run() makes.
#define RUNNER_MEASURED(status, stack_bytes, call)                                                 \
    do {                                                                                           \
        board_stack_paint();                                                                       \
        meter_start();                                                                             \
        (status) = (call);                                                                         \
        meter_stop();                                                                              \
        *(stack_bytes) = board_stack_used();                                                       \
    } while (0)

#endif

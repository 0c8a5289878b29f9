// Runs a compiled model on an emulated board.
#pragma once

#include "device/cycles.h"
#include "ir/graph.h"

// One call of a method. Buffers are for the user's ports, in the type of each port's value.
typedef struct {
    int method;
    const void *const *inputs;
    void *const *outputs;
} Invocation;

typedef struct {
    const char *name;  // as in Value.name, so it may be null
    const char *label; // as node_label() gives it
    Bytes data;        // dense
} TracedValue;

typedef struct {
    const char *path;      // an output folder, or a .wick file for the generic runner
    FirmwareOptions build; // optional: the compiler and its flags, more sources, another core
    QemuOptions qemu;      // optional
    const Firmware *built; // optional: that of an earlier run of this path, if no self-test
    const Invocation *invocations; // in order; state carries from one to the next
    int count;
    bool stepwise; // one step at a time, under SysTick interrupts
    bool checked;  // the generic runner checks each call again just before it makes it
    // The generic runner holds the inputs, and the outputs as those to expect, in its own flash. It
    // prints PASS, or FAIL, which fails the run.
    bool self_test;
    bool profiles;       // models the cycles of the first invocation, and runs no other
    bool counts_traffic; // in a profile; see cycles_measure()
    // Optional. Sees the results of each node that has layers, in the order of the lowered graph.
    void (*observe)(void *user, int invocation, const TracedValue *value);
    void *user;
} DeviceRun;

typedef struct {
    size_t stack_bytes;  // the deepest seen
    uint32_t interrupts; // that a stepwise run took
    const char *printed;
    Cycles cycles;        // of a profile, whose first region is the whole run
    double *layer_cycles; // the same by layer, numbered as in Plan.layers, dispatch included
    Firmware firmware;
} DeviceResult;

// Working memory starts as noise and lies between guard words. Fails if the model reports an error
// or writes outside its memory.
DeviceResult device_run(Pool *pool, const DeviceRun *run);

// Adds a folder's .c and .S files to the sources, and the folder to the include path.
void firmware_add_folder(Pool *pool, FirmwareOptions *options, const char *folder);

// Holds kernels against the integer reference under QEMU: many graphs in one firmware.
//
// Each graph runs on random data, first with one call a layer, then in random ranges of rows in
// random order, in place where the footprint allows. A call sees only the bytes that its footprint
// states, at the least alignment that it allows, between guard bytes, with noise in its scratch.
#pragma once

#include "device/firmware.h"
#include "ir/program.h"
#include "support/samples.h"

typedef struct Rig Rig;

Rig *rig_new(Pool *pool, const char *cpu, const char *isa); // a null `isa` is the core's best

// Adds each method of a quantised text, and returns how many layers the kernel of that name
// took; if none, nothing is added. With a null name, every variant of every layer is run.
int rig_add_text(Rig *rig, const char *kernel, const char *pattern, ...) PRINTF_LIKE(3);

// Fails the test on a wrong result, a stray write, or a kernel that passes its stack_bytes.
// `build` may be null, or choose the compiler and its options. A rig can run many times.
void rig_run(Rig *rig, const FirmwareOptions *build);

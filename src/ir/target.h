// The chip that a program is compiled for.
#pragma once

#include "base/pool.h"

// Each set includes those before it.
typedef enum { ISA_SCALAR, ISA_DSP, ISA_HELIUM, ISA_COUNT } Isa;
extern const char *const isa_names[ISA_COUNT];

typedef struct {
    const char *name; // as in -mcpu
    Isa isa;
    bool baseline; // Armv6-M or Armv8-M Baseline: 16-bit Thumb, and no unaligned access
} Cpu;
extern const Cpu cpus[]; // ends with a null name

typedef enum { NPU_U55, NPU_U65, NPU_U85 } NpuFamily;
typedef struct {
    const char *name; // "ethos-u55-128"
    NpuFamily family;
    int macs;
} Npu;

typedef struct {
    const Cpu *cpu;
    Isa isa;
    const Npu *npu; // or null
} Target;

// A null `isa` is the CPU's best. An unknown name or an impossible pair is a usage error.
Target target_named(Context *cx, const char *cpu, const char *isa, const char *npu);

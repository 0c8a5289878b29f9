#include "ir/target.h"

#include <stdio.h>

#include "base/choices.h"

const char *const isa_names[ISA_COUNT] = {"scalar", "dsp", "helium"};

const Cpu cpus[] = {
    {"cortex-m0", ISA_SCALAR, true},
    {"cortex-m0plus", ISA_SCALAR, true},
    {"cortex-m3", ISA_SCALAR},
    {"cortex-m23", ISA_SCALAR, true},
    {"cortex-m4", ISA_DSP},
    {"cortex-m7", ISA_DSP},
    {"cortex-m33", ISA_DSP},
    {"cortex-m35p", ISA_DSP},
    {"cortex-m55", ISA_HELIUM},
    {"cortex-m85", ISA_HELIUM},
    {0},
};

static const Npu npus[] = {
    {"ethos-u55-32", NPU_U55, 32},     {"ethos-u55-64", NPU_U55, 64},
    {"ethos-u55-128", NPU_U55, 128},   {"ethos-u55-256", NPU_U55, 256},
    {"ethos-u65-256", NPU_U65, 256},   {"ethos-u65-512", NPU_U65, 512},
    {"ethos-u85-128", NPU_U85, 128},   {"ethos-u85-256", NPU_U85, 256},
    {"ethos-u85-512", NPU_U85, 512},   {"ethos-u85-1024", NPU_U85, 1024},
    {"ethos-u85-2048", NPU_U85, 2048}, {0},
};

Target target_named(Context *cx, const char *cpu, const char *isa, const char *npu) {
    char in_full[64];
    if (cpu[0] == 'm') {
        snprintf(in_full, sizeof in_full, "cortex-%.50s", cpu);
        cpu = in_full;
    }
    Target target = {&cpus[CHOOSE(cx, "target", cpu, cpus)]};
    target.isa = isa ? (Isa)CHOOSE(cx, "instruction set", isa, isa_names) : target.cpu->isa;
    if (target.isa > target.cpu->isa)
        fail_usage(cx, "the %s has no %s instructions; use --isa %s, or another --target", cpu, isa,
                   isa_names[target.cpu->isa]);
    if (npu) target.npu = &npus[CHOOSE(cx, "NPU", npu, npus)];
    return target;
}

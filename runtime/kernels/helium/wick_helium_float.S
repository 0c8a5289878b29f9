#include "wick_helium_asm.inc"

#if defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE & 2
#ifndef __clang__
    .arch_extension mve.fp
#endif

/* r0: the output      r1: the input      r3: the factor      r4: the zero point */
.macro begin_conversion name
entry \name
    push {r4, lr}
    ldrd r3, r4, [r3]
    dlstp.32 lr, r2
1:
.endm

.irp bits, 8, 16
    begin_conversion wick_helium_quantise_i\bits
    vldrw.u32 q0, [r1], #16
    vmul.f32 q0, q0, r3
    vcvtn.s32.f32 q0, q0
    vqadd.s32 q0, q0, r4
    vqmovnb.s32 q0, q0
    .if \bits == 8
        vqmovnb.s16 q0, q0
    .endif
    store_codes q0, r0, \bits, 32
    letp lr, 1b
    pop {r4, pc}

    begin_conversion wick_helium_dequantise_i\bits
    load_codes q0, r1, \bits, 32
    vsub.i32 q0, q0, r4
    vcvt.f32.s32 q0, q0
    vmul.f32 q0, q0, r3
    vstrw.32 q0, [r0], #16
    letp lr, 1b
    pop {r4, pc}
.endr

#endif

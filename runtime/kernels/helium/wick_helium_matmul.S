#include "wick_helium_asm.inc"

entry wick_helium_begin_products
    ldr r12, [sp]
    push {r4, lr}
    vldrw.u32 q2, [r1]
    dls lr, r12
    vldrw.u32 q3, [r1, #16]
1:  ldr r4, [r2], #4
    mul r4, r3, r4
    vadd.i32 q0, q2, r4
    vstrw.32 q0, [r0], #16
    vadd.i32 q1, q3, r4
    vstrw.32 q1, [r0], #16
    le lr, 1b
    pop {r4, pc}

#include "wick_helium_asm.inc"

/* r0: the output      r1-r4: the corners      r5-r8: their weights      r9-r11: the rescale */
.macro blend name, double
entry \name
    push {r4-r11, lr}
    mov r12, r2
    ldm r1, {r9-r11}
    ldm r0, {r0-r8}
    dlstp.32 lr, r12
1:  vldrb.s32 q0, [r1], #4
    vmul.i32 q0, q0, r5
    vldrb.s32 q1, [r2], #4
    vmla.s32 q0, q1, r6
    vldrb.s32 q1, [r3], #4
    vmla.s32 q0, q1, r7
    vldrb.s32 q1, [r4], #4
    vmla.s32 q0, q1, r8
    vqshl.s32 q0, r9
    rescale q0, r10, r11, \double
    vstrb.32 q0, [r0], #4
    letp lr, 1b
    pop {r4-r11, pc}
.endm

    blend wick_helium_blend_nearest, 0
    blend wick_helium_blend_double, 1

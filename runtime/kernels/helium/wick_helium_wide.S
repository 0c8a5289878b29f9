#include "wick_helium_asm.inc"

    sums_fields
    fields WEIGHTS

routine wick_helium_pause
    str r7, [r11, #WEIGHTS]
    bx lr

/* r0: the output      r1: the row      r2: the column      r3: rows left      r4, r5: the sum
 * r6: the depth       r7: the multiplier      r8: the shift      r9: the zero point
 * r10, r11: the steps of the output and of the rows */
.macro column_dots bits, store
entry wick_helium_column_dots_i\bits
    push {r4-r11, lr}
    ldm r0, {r0-r3, r6-r11}
1:  movs r4, #0
    movs r5, #0
    strd r1, r2, [sp, #-8]!
    dlstp.16 lr, r6
2:  vldrh.u16 q0, [r1], #16
    vldrh.u16 q1, [r2], #16
    vmlaldava.s16 r4, r5, q0, q1
    letp lr, 2b
    ldrd r1, r2, [sp], #8
    umull r4, r12, r4, r7
    add r1, r11
    mla r5, r5, r7, r12
    sqrshrl r4, r5, #64, r8
    sqshll r4, r5, #32
    qadd r5, r5, r9
    ssat r5, #\bits, r5
    \store r5, [r0]
    add r0, r10
    subs r3, #1
    bne 1b
    pop {r4-r11, pc}
.endm

    column_dots 8, strb
    column_dots 16, strh

entry wick_helium_four_dots
    push {r4-r11, lr}
    .irp half, r4, r5, r6, r7, r8, r9, r10, r11
        mov \half, #0
    .endr
    dls lr, r3
1:  vldrh.u16 q0, [r1], #16
    .irp sum, "r4, r5", "r6, r7", "r8, r9", "r10, r11"
        vldrb.s16 q1, [r2], #8
        vmlaldava.s16 \sum, q0, q1
    .endr
    le lr, 1b
    stm r0, {r4-r11}
    pop {r4-r11, pc}

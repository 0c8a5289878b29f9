#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

/* Adds the products of `count` elements, 4 or 8, to the sum in r12 and lr. */
.macro products count
    .irp at, 0, 8
    .if \at < 2 * \count
    ldr r3, [r0, #\at]
    ldr r4, [r0, #\at + 4]
    ldr r5, [r1, #\at]
    ldr r6, [r1, #\at + 4]
    smlald r12, lr, r3, r5
    smlald r12, lr, r4, r6
    .endif
    .endr
    adds r0, #2 * \count
    adds r1, #2 * \count
.endm

begin wick_dsp_dot_int16
    push {r4-r6, lr}
    mov r12, #0
    mov lr, #0
    subs r2, #8
    blo 2f
1:  products 8
    subs r2, #8
    bhs 1b
2:  tst r2, #4
    beq 3f
    products 4
3:  ands r2, #3
    beq 5f
4:  ldrsh r3, [r0], #2
    ldrsh r5, [r1], #2
    smlal r12, lr, r3, r5
    subs r2, #1
    bne 4b
5:  mov r0, r12
    mov r1, lr
    pop {r4-r6, pc}
finish wick_dsp_dot_int16

#endif

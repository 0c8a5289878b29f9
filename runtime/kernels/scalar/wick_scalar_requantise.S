#include "../wick_common.h"
#if WICK_HAS_THUMB
#include "wick_scalar_asm.inc"

/* Stores `code` at r0, steps on by lr, and goes back to 1 until the sums at r1 reach r12. */
.macro store_and_repeat code
    strb \code, [r0]
    add r0, lr
    cmp r1, r12
    bne 1b
.endm

/* The record is r4 low, r5 high, r6 whole, and r7 the rest. If `each`, the next is at r3. */
.macro apply_line each, spare
1:  ldm r1!, {r2}
    .if \each
    ldm r3!, {r4-r7}
    .endif
    cmp r2, r4
    ble 3f
    cmp r2, r5
    bgt 4f
2:  uxth \spare, r7
    muls \spare, r2
    asrs \spare, \spare, #12
    muls r2, r6
    adds r2, \spare
    asrs r2, r2, #24
    asrs \spare, r7, #16
    adds r2, \spare
    store_and_repeat r2
    pop {r4-r7, pc}
3:  asrs r2, r7, #24
    store_and_repeat r2
    pop {r4-r7, pc}
4:  movs r2, r5
    b 2b
.endm

begin wick_scalar_requantise_line
    push {r4-r7, lr}
    ldm r0!, {r1-r4}            /* sums, count, records, record_step */
    lsls r2, r2, #2
    adds r2, r1
    mov r12, r2
    ldr r2, [r0, #4]
    ldr r0, [r0]
    mov lr, r2
    cmp r4, #0
    beq 5f
    apply_line 1, r4
5:  ldm r3!, {r4-r7}
    apply_line 0, r3
finish wick_scalar_requantise_line

#endif

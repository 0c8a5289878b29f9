#include "../wick_common.h"
#if WICK_HAS_THUMB
#include "wick_scalar_asm.inc"

.set offset, 0                  /* wick_scalar_tile */
field PATCH
field WEIGHTS
field DEPTH
field EXCESS
field SUMS

.set STEPS, 8                   /* in one pass of the loop */


/* Adds the element in r2 times the four shifts of `word`. */
.macro products word, sum0, sum1, sum2, sum3
    asrs r5, \word, #8
    muls r5, r2
    add \sum1, r5
    asrs r5, \word, #16
    muls r5, r2
    add \sum2, r5
    asrs r5, \word, #24
    muls r5, r2
    add \sum3, r5
    muls \word, r2
    add \sum0, \word
.endm

/* sum -= 256 * above + excess, for low registers */
.macro separate sum, above, excess, spare
    lsls \spare, \above, #8
    subs \sum, \spare
    subs \sum, \excess
.endm

/* r0 patch, r1 weights; the sums are r8 to r11, then r12, lr, r6 and r7. */
.macro multiplier name, skips, step_bytes, bytes=1
begin \name
    save_all
    ldr r1, [r0, #WEIGHTS]
    ldm r1!, {r2-r7}
    mov r8, r2
    mov r9, r3
    mov r10, r4
    mov r11, r5
    mov r12, r6
    mov lr, r7
    ldm r1!, {r6, r7}
    ldr r2, [r0, #DEPTH]
    ldr r3, [r0, #PATCH]
    adds r4, r3, r2
    .if \bytes == 2
    adds r4, r2
    .endif
    push {r0, r4}
    rsbs r2, r2, #0             /* the first pass skips steps, so that the last is whole */
    movs r4, #STEPS - 1
    ands r2, r4
    subs r0, r3, r2
    .if \bytes == 2
    subs r0, r2
    .endif
    .if \skips
    lsls r4, r2, #3
    subs r1, r4
    .endif
    movs r4, #\step_bytes
    muls r2, r4
    add pc, r2
    nop
1:  .set step, 0
    .rept STEPS
    .if \bytes == 1
    ldrb r2, [r0, #step]
    sxtb r2, r2
    .else
    ldrh r2, [r0, #2 * step]
    sxth r2, r2
    .endif
    .if \skips
    adds r2, #128
    beq 3f
    ldr r3, [r1, #8 * step]
    ldr r4, [r1, #8 * step + 4]
    .else
    ldm r1!, {r3, r4}
    .endif
    products r3, r8, r9, r10, r11
    products r4, r12, lr, r6, r7
3:  .set step, step + 1
    .endr
    .if \skips
    adds r1, #8 * STEPS
    .endif
    adds r0, #STEPS * \bytes
    ldr r2, [sp, #4]
    cmp r0, r2
    beq 2f
    b 1b
2:  pop {r0, r2}
    str r1, [r0, #WEIGHTS]
    ldr r1, [r0, #EXCESS]
    adds r0, #SUMS + 16
    mov r4, r12
    mov r5, lr
    separate r4, r5, r1, r2
    separate r5, r6, r1, r2
    separate r6, r7, r1, r2
    stm r0!, {r4-r7}
    subs r0, #32
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    separate r4, r5, r1, r2
    separate r5, r6, r1, r2
    separate r6, r7, r1, r2
    stm r0!, {r4-r7}
    restore_all_and_return
finish \name
.endm

multiplier wick_scalar_multiply, skips=0, step_bytes=50
multiplier wick_scalar_multiply_skipping, skips=1, step_bytes=56
multiplier wick_scalar_multiply_int16, skips=0, step_bytes=50, bytes=2

#endif

#include "../wick_common.h"
#if WICK_HAS_THUMB
#include "wick_scalar_asm.inc"
#include "wick_scalar_strip_fields.inc"

.macro load_code to, at, bytes
    .if \bytes == 1
    ldrsb \to, [r1, \at]
    .else
    ldrsh \to, [r1, \at]
    .endif
.endm

/* Goes along a row two elements at a time. r1 row, r2 plane's row, r3 step, r12 end of the rows */
.macro spreader name, bytes
begin \name
    push {r4-r7, lr}
    ldr r3, [r0, #DOWN_INPUTS]
    ldr r4, [r0, #DOWN_IN_STEP]
    muls r3, r4
    adds r3, r1
    mov r12, r3
    ldr r3, [r0, #ACROSS_IN_STEP]
    ldr r5, [r0, #ACROSS_INPUTS]
    ldr r6, [r0, #STRIP_PITCH]
    lsls r7, r5, #2
    subs r6, r7
    mov lr, r6                  /* from a row's end in the plane to the next row */
    muls r5, r3
    subs r4, r5
    ldr r0, [r0, #ACROSS_INPUTS]
    push {r0, r4}
    movs r7, #0
1:  ldr r4, [sp]
    lsrs r4, r4, #1
    bcc 2f
    load_code r5, r7, \bytes
    stm r2!, {r5}
    adds r1, r3
    cmp r4, #0
    beq 3f
2:  load_code r5, r7, \bytes
    load_code r6, r3, \bytes
    stm r2!, {r5, r6}
    adds r1, r3
    adds r1, r3
    subs r4, #1
    bne 2b
3:  ldr r4, [sp, #4]
    adds r1, r4
    add r2, lr
    cmp r1, r12
    bne 1b
    pop {r0, r1, r4-r7, pc}
finish \name
.endm

spreader wick_scalar_spread, 1
spreader wick_scalar_spread_int16, 2

.set offset, 0                  /* the frame */
field ROW_GAP                   /* from the end of one row of taps to the start of the next */
field MINUS_TAPS
field WEIGHTS_END
field FILTER
field SUMS
field SUMS_STEP
field ROW
field ROW_STEP
field ROWS_LEFT
.set FRAME, offset

/* r0 plane, r1 end of this row's weights, r2 index from there, r3 weight, r7 stride in bytes.
 * The six sums are r8 to r12 and lr. */
.macro adjacent_tap
    ldm r0!, {r4-r6}
    muls r4, r3
    add r8, r4
    muls r5, r3
    add r9, r5
    muls r6, r3
    add r10, r6
    ldm r0!, {r4-r6}
    muls r4, r3
    add r11, r4
    muls r5, r3
    add r12, r5
    muls r6, r3
    add lr, r6
    subs r0, #20
.endm

.macro strided_pair from, first, second
    ldr r4, [\from]
    ldr r5, [\from, r7]
    muls r4, r3
    add \first, r4
    muls r5, r3
    add \second, r5
.endm

.macro strided_tap
    strided_pair r0, r8, r9
    adds r6, r0, r7
    adds r6, r7
    strided_pair r6, r10, r11
    adds r6, r7
    adds r6, r7
    strided_pair r6, r12, lr
    adds r0, #4
.endm

.macro all_taps tap
1:  ldr r2, [sp, #MINUS_TAPS]
    subs r1, r2
2:  ldrsb r3, [r1, r2]
    \tap
    adds r2, #1
    bne 2b
    ldr r4, [sp, #ROW_GAP]
    adds r0, r4
    ldr r4, [sp, #WEIGHTS_END]
    cmp r1, r4
    bne 1b
.endm

begin wick_scalar_filter
    save_all
    sub sp, #FRAME
    str r1, [sp, #FILTER]
    str r2, [sp, #SUMS]
    ldr r3, [r0, #ACROSS_TAPS]
    ldr r4, [r0, #DOWN_TAPS]
    muls r4, r3
    adds r1, #4
    adds r4, r1
    str r4, [sp, #WEIGHTS_END]
    rsbs r3, r3, #0
    str r3, [sp, #MINUS_TAPS]
    ldr r4, [r0, #STRIP_PITCH]
    lsls r3, r3, #2
    adds r3, r4
    str r3, [sp, #ROW_GAP]
    ldr r3, [r0, #DOWN_STRIDE]
    muls r3, r4
    str r3, [sp, #ROW_STEP]
    ldr r3, [r0, #ACROSS_OUTPUTS]
    lsls r3, r3, #2
    str r3, [sp, #SUMS_STEP]
    ldr r7, [r0, #ACROSS_STRIDE]
    lsls r7, r7, #2
    ldr r2, [r0, #DOWN_OUTPUTS]
    ldr r0, [r0, #STRIP_PLANES]
.Lrow:
    str r2, [sp, #ROWS_LEFT]
    str r0, [sp, #ROW]
    ldr r1, [sp, #FILTER]
    ldm r1!, {r2}
    .irp sum, r8, r9, r10, r11, r12, lr
    mov \sum, r2
    .endr
    cmp r7, #4
    beq .Ladjacent
    all_taps strided_tap
    b .Lstore
.Ladjacent:
    all_taps adjacent_tap
.Lstore:
    ldr r0, [sp, #SUMS]
    ldr r1, [sp, #SUMS_STEP]
    adds r1, r0
    str r1, [sp, #SUMS]
    mov r1, r8
    mov r2, r9
    mov r3, r10
    mov r4, r11
    mov r5, r12
    mov r6, lr
    stm r0!, {r1-r6}
    ldr r0, [sp, #ROW]
    ldr r1, [sp, #ROW_STEP]
    adds r0, r1
    ldr r2, [sp, #ROWS_LEFT]
    subs r2, #1
    bne .Lrow
    add sp, #FRAME
    restore_all_and_return
finish wick_scalar_filter

#endif

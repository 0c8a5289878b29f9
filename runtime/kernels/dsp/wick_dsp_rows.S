#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

/* Runs `body` on r2 elements at r0, two at a time and then any last one. Its first argument is how
 * many there are, and their codes are in r8 and r9. */
.macro over_codes bytes, body, arguments:vararg
    subs r2, #2
    blo 2f
1:  load_code r8, 0, \bytes
    load_code r9, 1, \bytes
    \body 2, \arguments
    adds r0, #2 * \bytes
    subs r2, #2
    bhs 1b
2:  lsls r2, #31
    beq 3f
    load_code r8, 0, \bytes
    \body 1, \arguments
3:
.endm

.macro load_code code, index, bytes
    .if \bytes == 1
    ldrsb \code, [r0, #\index]
    .else
    ldrsh \code, [r0, #2 * \index]
    .endif
.endm

/* The fields of wick_dsp_row are r0 in, r1 out, r2 count, r3 shift, r4 bias, r5 factor, r6 table,
 * r7 left_shift and r10 centre. */
.macro store_code x, bytes
    asr \x, r3
    add \x, r4
    ssat \x, #8 * \bytes, \x, asr #1
    .if \bytes == 1
    strb \x, [r1], #1
    .else
    strh \x, [r1], #2
    .endif
.endm

begin wick_dsp_greatest
    mov r2, #0x80808080
    subs r1, #4
    blo 2f
1:  ldr r3, [r0], #4
    ssub8 r12, r2, r3
    sel r2, r2, r3
    subs r1, #4
    bhs 1b
2:  adds r1, #3
    bmi 4f
3:  ldrb r3, [r0, r1]
    add r3, r3, r3, lsl #8
    add r3, r3, r3, lsl #16
    ssub8 r12, r2, r3
    sel r2, r2, r3
    subs r1, #1
    bpl 3b
4:  .irp bits, 16, 8
    ror r3, r2, #\bits
    ssub8 r12, r2, r3
    sel r2, r2, r3
    .endr
    sxtb r0, r2
    bx lr
finish wick_dsp_greatest

/* The table goes by the distance below the greatest code. */
.macro load_exps count
    sub r8, r6, r8, lsl #1
    .if \count == 2
    sub r9, r6, r9, lsl #1
    ldrsh r9, [r9]
    .endif
    ldrsh r8, [r8]
.endm

.macro add_exps count, sum
    load_exps \count
    add \sum, r8
    .if \count == 2
    add \sum, r9
    .endif
.endm

begin wick_dsp_sum_exps
    push {r6, r8, r9, lr}
    ldr r2, [r0, #8]
    ldr r6, [r0, #24]
    ldr r0, [r0]
    movs r1, #0
    over_codes 1, add_exps, r1
    mov r0, r1
    pop {r6, r8, r9, pc}
finish wick_dsp_sum_exps

.macro scale_exps count, bytes
    load_exps \count
    mul r8, r5
    store_code r8, \bytes
    .if \count == 2
    mul r9, r5
    store_code r9, \bytes
    .endif
.endm

.irp out, 1, 2
begin wick_dsp_softmax_1\out
    push {r4-r9, lr}
    ldm r0, {r0-r6}
    over_codes 1, scale_exps, \out
    pop {r4-r9, pc}
finish wick_dsp_softmax_1\out
.endr

/* r3 is the sum, and r12 and lr the sum of squares. */
.macro add_moment code, zero_point
    sub \code, \zero_point
    add r3, \code
    smlal r12, lr, \code, \code
.endm

.macro add_moments count, zero_point
    add_moment r8, \zero_point
    .if \count == 2
    add_moment r9, \zero_point
    .endif
.endm

/* The offsets follow the gains, r11 bytes on. */
.macro normalise_one code, bytes
    ldr r12, [r6, r11]
    ldr lr, [r6], #4
    lsl \code, r7
    sub \code, r10
    smmulr \code, \code, r5
    mla \code, \code, lr, r12
    store_code \code, \bytes
.endm

.macro normalise count, bytes
    normalise_one r8, \bytes
    .if \count == 2
    normalise_one r9, \bytes
    .endif
.endm

.macro norm name, in, out
begin \name
    push {r4-r11, lr}
    ldm r0, {r0-r7, r10}
    lsl r11, r2, #2
    over_codes \in, normalise, \out
    pop {r4-r11, pc}
finish \name
.endm

.irp in, 1, 2
begin wick_dsp_moments_\in
    push {r2, r8, r9, lr}
    ldr r2, [r0, #8]
    ldr r0, [r0]
    movs r3, #0
    mov r12, r3
    mov lr, r3
    over_codes \in, add_moments, r1
    ldr r2, [sp]
    str r3, [r2]
    mov r0, r12
    mov r1, lr
    pop {r2, r8, r9, pc}
finish wick_dsp_moments_\in
.endr

norm wick_dsp_norm_11, 1, 1
norm wick_dsp_norm_12, 1, 2
norm wick_dsp_norm_21, 2, 1
norm wick_dsp_norm_22, 2, 2

#endif

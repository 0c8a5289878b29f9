#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

/* Runs `combine` over the wick_span at r0, with r0 the output, r1 and r2 the inputs and r3 the
 * count. `combine` takes `count` codes of each input in r4 and r5, and stores their results. */
.macro over_span combine
    ldr r1, [r0, #4]
    ldr r2, [r0, #8]
    ldr r3, [r0, #16]
    ldr r0, [r0]
    subs r3, #8
    blo 2f
1:  .irp at, 0, 4
    ldr r4, [r1, #\at]
    ldr r5, [r2, #\at]
    \combine \at, 4
    .endr
    adds r0, #8
    adds r1, #8
    adds r2, #8
    subs r3, #8
    bhs 1b
2:  adds r3, #8
    beq 4f
3:  ldrb r4, [r1], #1
    ldrb r5, [r2], #1
    \combine 0, 1
    adds r0, #1
    subs r3, #1
    bne 3b
4:
.endm

/* r8 and r9 weights, r10 offset, r11 the mask of each halfword's top byte. */
.macro add_one half, first, second, at
    smlaw\half r12, r8, \first, r10
    smlaw\half r12, r9, \second, r12
    ssat r12, #8, r12, asr #21
    strb r12, [r0, #\at]
.endm

.macro add_codes at, count
    and r6, r11, r4, lsl #8
    and r7, r11, r5, lsl #8
    add_one b, r6, r7, \at
    .if \count == 4
    add_one t, r6, r7, "\at + 2"
    and r4, r11
    and r5, r11
    add_one b, r4, r5, "\at + 1"
    add_one t, r4, r5, "\at + 3"
    .endif
.endm

begin wick_dsp_add_span
    push {r4-r11, lr}
    ldm r1, {r8-r10}
    mov r11, #0xff00ff00
    over_span add_codes
    pop {r4-r11, pc}
finish wick_dsp_add_span

/* r8 to r10 the record, r11 and r12 the negated zero points in both halves. */
.macro mul_two rotation, at, count
    sxtab16 r6, r11, r4, ror #\rotation
    sxtab16 r7, r12, r5, ror #\rotation
    sadd16 r6, r6, r6           /* the record wants four times the product */
    sadd16 r7, r7, r7
    smulbb lr, r6, r7
    smultt r6, r6, r7
    requantise_exact lr, r8, r9, r10, r7
    strb lr, [r0, #\at]
    .if \count == 4
    requantise_exact r6, r8, r9, r10, r7
    strb r6, [r0, #\at + 2]
    .endif
.endm

.macro mul_codes at, count
    mul_two 0, \at, \count
    .if \count == 4
    mul_two 8, "\at + 1", 4
    .endif
.endm

.macro negated_pair pair, at
    ldrsb r3, [r2, #\at]
    negs r3, r3
    pkhbt \pair, r3, r3, lsl #16
.endm

begin wick_dsp_mul_span
    push {r4-r11, lr}
    ldm r1, {r8-r10}
    negated_pair r11, 0
    negated_pair r12, 1
    over_span mul_codes
    pop {r4-r11, pc}
finish wick_dsp_mul_span

#endif

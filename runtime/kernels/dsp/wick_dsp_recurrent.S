#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

/* Runs `four` over r2 words of weights at r1, and their elements of `bytes` each at r0. */
.macro over_words four, bytes
    subs r2, #4
    blo 2f
1:  .irp word, 0, 1, 2, 3
    \four \word
    .endr
    adds r0, #16 * \bytes
    adds r1, #16
    subs r2, #4
    bhs 1b
2:  adds r2, #4
    beq 4f
3:  \four 0
    adds r0, #4 * \bytes
    adds r1, #4
    subs r2, #1
    bne 3b
4:
.endm

/* r3 is the negated zero point in both halves, and r12 the sum. */
.macro four_bytes word
    ldr r4, [r0, #4 * \word]
    ldr r5, [r1, #4 * \word]
    sxtab16 r6, r3, r4
    sxtb16 lr, r5
    smlad r12, r6, lr, r12
    sxtab16 r6, r3, r4, ror #8
    sxtb16 lr, r5, ror #8
    smlad r12, r6, lr, r12
.endm

begin wick_dsp_dot_bytes
    push {r4-r6, lr}
    negs r3, r3
    pkhbt r3, r3, r3, lsl #16
    mov r12, #0
    over_words four_bytes, 1
    mov r0, r12
    pop {r4-r6, pc}
finish wick_dsp_dot_bytes

/* The sum is r12 and lr. */
.macro four_halves word
    ldr r3, [r0, #8 * \word]
    ldr r4, [r0, #8 * \word + 4]
    ldr r5, [r1, #4 * \word]
    pkhbt r6, r3, r4, lsl #16
    pkhtb r4, r4, r3, asr #16
    sxtb16 r3, r5
    smlald r12, lr, r6, r3
    sxtb16 r3, r5, ror #8
    smlald r12, lr, r4, r3
.endm

begin wick_dsp_dot_halves
    push {r4-r6, lr}
    mov r12, #0
    mov lr, #0
    over_words four_halves, 2
    mov r0, r12
    mov r1, lr
    pop {r4-r6, pc}
finish wick_dsp_dot_halves

#endif

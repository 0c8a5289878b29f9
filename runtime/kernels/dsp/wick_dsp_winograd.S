#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

/* Bytes from one point to the next, and from one pair of input channels to the next. They are the
 * same for the inputs, with six rows, and the filters, with three rows of two channels. */
.set POINT, 24
.set PAIR, 6 * POINT

.macro quadruple pair
    sadd16 \pair, \pair, \pair
    sadd16 \pair, \pair, \pair
.endm

/* Transforms two channels of the pixels d0 to d5, which are r3 to r8, and stores them at r1. */
.macro transform_inputs half
    .set at, \half * PAIR
    sxtb16 r9, r5, ror #8 * \half
    sxtb16 r10, r7, ror #8 * \half
    sxtb16 r11, r3, ror #8 * \half
    ssub16 r12, r10, r9         /* d4 - d2 */
    ssub16 r11, r11, r9
    quadruple r11
    sadd16 r11, r11, r12
    str r11, [r1, #at]
    quadruple r9
    ssub16 r10, r10, r9         /* d4 - 4 d2 */
    sxtb16 r9, r4, ror #8 * \half
    sxtb16 r11, r6, ror #8 * \half
    ssub16 lr, r11, r9
    sadd16 lr, lr, lr           /* 2 (d3 - d1) */
    ssub16 r12, r12, lr
    str r12, [r1, #at + 4 * POINT]
    sadd16 lr, lr, lr
    sadd16 r12, r12, lr
    str r12, [r1, #at + 3 * POINT]
    sxtb16 r12, r8, ror #8 * \half
    ssub16 r12, r12, r11
    ssub16 r12, r12, lr
    str r12, [r1, #at + 5 * POINT]
    quadruple r9
    ssub16 r11, r11, r9         /* d3 - 4 d1 */
    sadd16 r9, r10, r11
    str r9, [r1, #at + POINT]
    ssub16 r9, r10, r11
    str r9, [r1, #at + 2 * POINT]
.endm

/* It goes from the last word of channels, at offset r2, to the first. */
begin wick_dsp_winograd_inputs
    push {r4-r11, lr}
    subs r2, #1
    mov r3, #2 * PAIR
    mla r1, r2, r3, r1
    lsls r2, #2
1:  .set at, 0
    .irp pixel, r3, r4, r5, r6, r7, r8
    ldr \pixel, [r0, #at]
    .set at, at + 4
    .endr
    .irp pixel, r3, r4, r5, r6, r7, r8
    ldr \pixel, [\pixel, r2]
    .endr
    transform_inputs 0
    transform_inputs 1
    sub r1, #2 * PAIR
    subs r2, #4
    bhs 1b
    pop {r4-r11, pc}
finish wick_dsp_winograd_inputs

/* Transforms two input channels of the taps a, b and c, which are r3 to r5. */
.macro transform_taps half, word
    .set at, \half * PAIR + 4 * \word
    sxtb16 r6, r3, ror #8 * \half
    str r6, [r1, #at]
    sxtb16 r7, r5, ror #8 * \half
    str r7, [r1, #at + 5 * POINT]
    sxtb16 r8, r4, ror #8 * \half
    sadd16 r6, r6, r7           /* a + c */
    sadd16 r12, r6, r8
    str r12, [r1, #at + POINT]
    ssub16 r12, r6, r8
    str r12, [r1, #at + 2 * POINT]
    sadd16 r6, r6, r7
    sadd16 r7, r7, r7
    sadd16 r6, r6, r7           /* a + 4 c */
    sadd16 r8, r8, r8
    sadd16 r12, r6, r8
    str r12, [r1, #at + 3 * POINT]
    ssub16 r12, r6, r8
    str r12, [r1, #at + 4 * POINT]
.endm

begin wick_dsp_winograd_weights
    push {r4-r8, lr}
1:  add lr, r1, #POINT
2:  .irp word, 0, 1
    ldm r0!, {r3-r5}
    transform_taps 0, \word
    transform_taps 1, \word
    .endr
    adds r1, #8
    cmp r1, lr
    bne 2b
    add r1, #2 * PAIR - POINT
    subs r2, #1
    bne 1b
    pop {r4-r8, pc}
finish wick_dsp_winograd_weights

.set offset, 0                  /* the frame; it starts with what each point needs */
field SUMS
field FILTERS
field INPUTS
field SUMS_END
field BIAS                      /* what moves the pointers to where the loop is entered */
field ENTRY
field INPUTS_SPAN               /* from INPUTS to the pointer in the loop's last pass */
field LAST_INPUTS
field GROUP
field OUT
field ROWS
field RECORD
field COLUMNS
field ROW_STEP
.set FRAME, offset

.set offset, 0                  /* wick_dsp_winograd_group */
field GROUP_FILTERS
field GROUP_RECORDS
field GROUP_SUMS
field GROUP_WORDS
field GROUP_PIXEL_STEP
field GROUP_ROW_STEP
field GROUP_COLUMNS

.set PASS, 8                    /* pairs of input channels in one pass of the loop */
.set PAIR_CODE_BYTES, 152

/* r0 filters, r1 inputs, r2 and r3 the two channels' weights, r4 and r5 two rows of inputs.
 * The sums of the block's rows are r6 and r7, r8 and r9, r10 and r11, and r12 and lr. */
.macro products inputs, even, odd, first=0
    .if \first
    smuad \even, r2, \inputs
    smuad \odd, r3, \inputs
    .else
    smlad \even, r2, \inputs, \even
    smlad \odd, r3, \inputs, \odd
    .endif
.endm

.macro load_taps row
    ldr.w r2, [r0, #at + 8 * \row]
    ldr.w r3, [r0, #at + 8 * \row + 4]
.endm

.macro load_inputs first, second
    ldr.w r4, [r1, #at + 4 * \first]
    ldr.w r5, [r1, #at + 4 * \second]
.endm

/* Each row of taps starts with the two inputs that the row before ended with. */
.macro channel_pair pair, first
    .set at, \pair * PAIR
    load_taps 0
    load_inputs 0, 3
    products r4, r6, r7, \first
    products r5, r12, lr, \first
    load_inputs 1, 2
    products r4, r8, r9, \first
    products r5, r10, r11, \first
    load_taps 1
    products r4, r6, r7
    products r5, r8, r9
    load_inputs 3, 4
    products r4, r10, r11
    products r5, r12, lr
    load_taps 2
    products r4, r8, r9
    products r5, r10, r11
    load_inputs 2, 5
    products r4, r6, r7
    products r5, r12, lr
.endm

/* Turns the six sums at r0 into four times four outputs, plus the bias r8: r2, r3, r4 and r5. */
.macro transform_sums
    ldr r2, [r0]
    ldr r6, [r0, #32]
    ldr r7, [r0, #64]
    ldr r4, [r0, #96]
    ldr r3, [r0, #128]
    ldr r5, [r0, #160]
    add r6, r7                  /* the sum at 1 and -1 */
    sub r7, r6, r7, lsl #1      /* their difference */
    add r4, r3                  /* the same at 2 and -2 */
    sub r3, r4, r3, lsl #1
    subs r4, r6
    mul r4, r12                 /* 2 y2 */
    subs r6, r4, r6
    add r2, r2, r6, asr #1
    add r2, r8
    add r4, r8, r4, lsl #1
    sub r3, r3, r7, lsl #1
    mul r3, r12                 /* 4 y1 */
    add r5, r3
    add r3, r8
    add r5, r7, r5, lsl #1
    add r5, r8, r5, lsl #1
.endm

begin wick_dsp_winograd_block
    push {r4-r11, lr}
    sub sp, #FRAME
    str r0, [sp, #GROUP]
    str r2, [sp, #OUT]
    str r3, [sp, #ROWS]
    ldr r4, [r0, #GROUP_WORDS]
    ldr r2, [r0, #GROUP_SUMS]
    ldr r0, [r0, #GROUP_FILTERS]
    lsls r4, #1
    rsb r5, r4, #1              /* the first pass skips pairs, so that the last is whole */
    and r5, #PASS - 1
    movs r6, #PAIR_CODE_BYTES
    adr r7, 3f
    mla r7, r5, r6, r7
    adds r7, #1
    rsb r5, r5, #1
    movs r3, #PAIR
    mul r6, r5, r3
    subs r4, #PASS
    mul r8, r4, r3
    add r5, r2, #6 * 32
    mov r3, r0
    mov r4, r1
    stm sp, {r2-r8}

1:  channel_pair 0, 1           /* one point */
    ldr r2, [sp, #BIAS]
    ldr r4, [sp, #ENTRY]
    ldr r5, [sp, #INPUTS_SPAN]
    add r5, r1
    str r5, [sp, #LAST_INPUTS]
    add r0, r2
    add r1, r2
    bx r4
    .balign 4
2:  add r0, #PASS * PAIR
    add r1, #PASS * PAIR
3:  .set pair, 0
    .rept PASS
    channel_pair pair, 0
    .set pair, pair + 1
    .endr
    ldr r2, [sp, #LAST_INPUTS]
    ldr r3, [sp, #SUMS]
    ldr r4, [sp, #SUMS_END]
    cmp r1, r2
    bne 2b
    ldr r0, [sp, #FILTERS]
    ldr r1, [sp, #INPUTS]
    stm r3!, {r6-r12, lr}
    adds r0, #POINT
    adds r1, #POINT
    str r0, [sp, #FILTERS]
    str r1, [sp, #INPUTS]
    str r3, [sp, #SUMS]
    cmp r3, r4
    bne 1b

    /* r0 sums, r1 output, lr its step, r12 the inverse of 3, r8 to r11 the bias and the record. */
    sub r0, r3, #6 * 32
    movw r12, #0xaaab
    movt r12, #0xaaaa
    ldr r2, [sp, #GROUP]
    ldr r1, [sp, #OUT]
    ldr lr, [r2, #GROUP_PIXEL_STEP]
    ldr r3, [r2, #GROUP_RECORDS]
    ldr r4, [r2, #GROUP_COLUMNS]
    ldr r5, [r2, #GROUP_ROW_STEP]
    str r4, [sp, #COLUMNS]
    str r5, [sp, #ROW_STEP]
4:  ldr r2, [sp, #ROWS]         /* one channel */
    ldm r3!, {r8-r11}
    str r3, [sp, #RECORD]
    str r0, [sp, #SUMS]
    add r2, r0, r2, lsl #3
    str r2, [sp, #SUMS_END]
5:  transform_sums              /* one row */
    .irp sum, r2, r3, r4, r5
    requantise_exact \sum, r9, r10, r11, r6
    .endr
    strb r2, [r1]
    ldr r6, [sp, #COLUMNS]
    ldr r2, [sp, #ROW_STEP]
    ldr r7, [sp, #SUMS_END]
    cmp r6, #4
    blt 7f
    add r6, r1, lr
    strb r3, [r6]
    add r6, lr
    strb r4, [r6]
    strb r5, [r6, lr]
6:  add r1, r2
    adds r0, #8
    cmp r0, r7
    bne 5b
    ldr r0, [sp, #SUMS]
    ldr r1, [sp, #OUT]
    ldr r3, [sp, #RECORD]
    adds r1, #1
    adds r0, #4
    tst r0, #4
    bne 4b
    add sp, #FRAME
    pop {r4-r11, pc}

7:  cmp r6, #2                  /* the image ends within the block */
    blt 6b
    strb r3, [r1, lr]
    beq 6b
    strb r4, [r1, lr, lsl #1]
    b 6b
finish wick_dsp_winograd_block

#endif

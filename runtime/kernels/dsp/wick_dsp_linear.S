#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

.set offset, 0                  /* the frame */
field OUT
field RECORDS
field CHANNELS_LEFT
field RECORD_STEP
field ENTRY_IN                  /* the pointers and the address with which the loop is entered */
field ENTRY_BIAS
field ENTRY
field IN_END
.set FRAME, offset

.set PASS, 8                    /* input words in one pass of the loop */

/* r0 weights, r1 input, r2 and r3 weights, r4 and r5 inputs; the sums are r6 to r12 and lr. */
.macro two_channels word, pair, even, odd
    smlad \odd, \word, \pair, \odd
    sxtb16 \word, \word
    smlad \even, \word, \pair, \even
.endm

.macro two_split_channels at, pair, even, odd
    ldr.w r2, [r0, #\at]
    sxtb16 r3, r2, ror #8
    sxtb16 r2, r2
    smlad \odd, r3, \pair, \odd
    smlad \even, r2, \pair, \even
.endm

.macro eight_split_channels at, pair
    two_split_channels \at, \pair, r6, r7
    two_split_channels "\at + 4", \pair, r8, r9
    two_split_channels "\at + 8", \pair, r10, r11
    two_split_channels "\at + 12", \pair, r12, lr
.endm

/* Loads go in bursts, in which all but the first take one cycle. */
.macro step split, word
    .set at, 32 * \word
    ldr.w r4, [r1, #4 * \word]
    .if \split
    sxtb16 r5, r4
    eight_split_channels at, r5
    sxtb16 r4, r4, ror #8
    eight_split_channels "at + 16", r4
    .else
    ldr.w r2, [r0, #at]
    ldr.w r3, [r0, #at + 4]
    sxtb16 r5, r4
    two_channels r2, r5, r6, r7
    two_channels r3, r5, r8, r9
    ldr.w r2, [r0, #at + 8]
    ldr.w r3, [r0, #at + 12]
    two_channels r2, r5, r10, r11
    two_channels r3, r5, r12, lr
    sxtb16 r4, r4, ror #8
    ldr.w r2, [r0, #at + 16]
    ldr.w r3, [r0, #at + 20]
    two_channels r2, r4, r6, r7
    two_channels r3, r4, r8, r9
    ldr.w r2, [r0, #at + 24]
    ldr.w r3, [r0, #at + 28]
    two_channels r2, r4, r10, r11
    two_channels r3, r4, r12, lr
    .endif
.endm

/* Multiplies four channels by the two listed inputs at r1 + `at`. r0 is those channels' weights
 * for the first input. If `first`, it loads the pair into r5, and every other time looks for the end. */
.macro listed_four at, first, even0, odd0, even1, odd1
    .if \first
    ldr r5, [r1, #\at]
    .endif
    ldrb r2, [r1, #\at + 1]
    ldrb r3, [r1, #\at + 3]
    ldr r2, [r0, r2, lsl #3]
    ldr r3, [r0, r3, lsl #3]
    .if \first
    ands r5, #0x00ff00ff
    .if \at % 8 == 0
    beq 3f
    .endif
    .endif
    pkhbt r4, r2, r3, lsl #16
    pkhtb r3, r3, r2, asr #16
    two_channels r4, r5, \even0, \odd0
    two_channels r3, r5, \even1, \odd1
.endm

/* Going back and forth between the two words of weights saves a move for each pair. */
.macro listed_sums
    ldr r1, [sp, #ENTRY_IN]
    ldr r2, [sp, #ENTRY_BIAS]
    add r2, r0
    str r2, [sp, #IN_END]
2:  .irp at, 0, 8, 16
    listed_four \at, 1, r6, r7, r8, r9
    adds r0, #4
    listed_four \at, 0, r10, r11, r12, lr
    listed_four "(\at + 4)", 1, r10, r11, r12, lr
    subs r0, #4
    listed_four "(\at + 4)", 0, r6, r7, r8, r9
    .endr
    adds r1, #24
    b 2b
3:  ldr r0, [sp, #IN_END]
.endm

.macro dense_sums split
    ldr r1, [sp, #ENTRY_IN]
    ldr r2, [sp, #ENTRY_BIAS]
    ldr r3, [sp, #ENTRY]
    subs r0, r2
    bx r3
    .balign 4
2:  .set word, 0
    .rept PASS
    step \split, word
    .set word, word + 1
    .endr
    add r0, #32 * PASS
    adds r1, #4 * PASS
    ldr r2, [sp, #IN_END]
    cmp r1, r2
    bne 2b
.endm

.macro store_code code, bytes
    .if \bytes == 1
    strb \code, [r1], #1
    .else
    strh \code, [r1], #2
    .endif
.endm

.macro finish_int16_pair even, odd
    sub \odd, \even
    asr \odd, \odd, #8
    requantise_any r1, \even
    requantise_any r1, \odd
.endm

.macro finish_int16
    ldr r1, [sp, #RECORDS]
    finish_int16_pair r6, r7
    finish_int16_pair r8, r9
    finish_int16_pair r10, r11
    finish_int16_pair r12, lr
    str r1, [sp, #RECORDS]
.endm

.macro transformer name, split, skips, step_bytes=0, bytes=1
begin \name
    push {r4-r11, lr}
    ldm r0, {r1-r7}             /* in, out, records, weights, depth, channels, record_step */
    mov r0, r4
    .if \skips
    mov r8, r1
    lsl r9, r5, #3              /* the bytes of a tile's weights */
    .else
    adds r5, #3
    lsrs r5, #2
    add r11, r1, r5, lsl #2
    negs r5, r5                 /* the first pass skips steps, so that the last is whole */
    and r5, #PASS - 1
    sub r8, r1, r5, lsl #2
    lsl r9, r5, #5
    movs r4, #\step_bytes
    adr r10, 2f
    mla r10, r5, r4, r10
    add r10, #1
    .endif
    push {r2, r3, r6-r11}

1:  ldm r0!, {r6-r12, lr}
    .if \skips
    listed_sums
    .else
    dense_sums \split
    .endif
    .if \bytes == 2
    finish_int16
    .else
    times_four \split, r6, r7
    times_four \split, r8, r9
    times_four \split, r10, r11
    times_four \split, r12, lr
    ldr r1, [sp, #RECORDS]
    ldr r2, [sp, #RECORD_STEP]
    cmp r2, #0
    bne 4f
    ldm r1, {r2-r4}
    .irp sum, r6, r7, r8, r9, r10, r11, r12, lr
    requantise_exact \sum, r2, r3, r4, r5
    .endr
    .endif
5:  ldr r1, [sp, #OUT]
    ldr r2, [sp, #CHANNELS_LEFT]
    subs r2, #8
    blo 6f
    .irp sum, r6, r7, r8, r9, r10, r11, r12, lr
    store_code \sum, \bytes
    .endr
    str r1, [sp, #OUT]
    str r2, [sp, #CHANNELS_LEFT]
    bne 1b
7:  add sp, #FRAME
    pop {r4-r11, pc}

6:  adds r2, #8
    .irp sum, r6, r7, r8, r9, r10, r11, r12
    store_code \sum, \bytes
    subs r2, #1
    beq 7b
    .endr

    .if \bytes == 1
4:  .irp sum, r6, r7, r8, r9, r10, r11, r12, lr
    ldm r1!, {r2-r4}
    requantise_exact \sum, r2, r3, r4, r5
    .endr
    str r1, [sp, #RECORDS]
    b 5b
    .endif
finish \name
.endm

transformer wick_dsp_transform, split=0, skips=0, step_bytes=140
transformer wick_dsp_transform_split, split=1, skips=0, step_bytes=172
transformer wick_dsp_transform_skipping, split=0, skips=1
transformer wick_dsp_transform_to_int16, split=0, skips=0, step_bytes=140, bytes=2

/* r12 is the index, times 256. */
begin wick_dsp_list_inputs
    push {r4, lr}
    add r1, r0
    mov r12, #0
1:  ldr r3, [r0], #4
    eor r3, #0x80808080
    .irp byte, 0, 1, 2, 3
    ubfx r4, r3, #8 * \byte, #8
    cbz r4, 2f
    add r4, r12
    strh r4, [r2], #2
2:  add r12, #256
    .endr
    cmp r0, r1
    bne 1b
    movs r3, #0
    .irp at, 0, 2, 4, 6, 8, 10
    strh r3, [r2, #\at]
    .endr
    pop {r4, pc}
finish wick_dsp_list_inputs

#endif

#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

/* Widens `word` to the steps `step` and `step` + 1 at r5. */
.macro widen_word word, step
    sxtb16 r12, \word
    str r12, [r5, #8 * \step]
    sxtb16 \word, \word, ror #8
    str \word, [r5, #8 * \step + 8]
.endm

.set offset, 0                  /* the frame of wick_dsp_widen */
field FIRST_STEP
field PIXELS
field ROWS_LEFT
field ROW_BYTES
field ROW_GAP
.set FRAME, offset

/* Widens the same few bytes of every pixel's window, then moves on to the next bytes.
 * r1 and r2 are the first pixel's source and target, and r8 is the source's step. The target's
 * step, r6, alternates by r10 as the pixels change lanes. */
.macro widen_column bytes
    mov r4, r1
    mov r5, r2
    ldrd r6, r7, [sp, #FIRST_STEP]
1:  .if \bytes >= 4
    ldr r0, [r4]
    .endif
    .if \bytes >= 8
    ldr r3, [r4, #4]
    .endif
    .if \bytes == 16
    ldr r9, [r4, #8]
    ldr lr, [r4, #12]
    widen_word r9, 4
    widen_word lr, 6
    .elseif \bytes % 4
    ldrsb r9, [r4, #\bytes - 2]
    ldrsb lr, [r4, #\bytes - 1]
    pkhbt r9, r9, lr, lsl #16
    str r9, [r5, #4 * \bytes - 8]
    .endif
    .if \bytes >= 8
    widen_word r3, 2
    .endif
    .if \bytes >= 4
    widen_word r0, 0
    .endif
    add r4, r8
    add r5, r6
    eor r6, r10
    subs r7, #1
    bne 1b
    adds r1, #\bytes
    adds r2, #4 * \bytes
.endm

/* r11 is the bytes left in the row. A row of 10 is that of a 3x3 window on three channels. */
begin wick_dsp_widen
    push {r4-r11, lr}
    ldr r8, [r0]
    ldr r7, [r0, #4]
    ldr r4, [r0, #8]
    ldr r5, [r0, #12]
    ldr r0, [r0, #16]
    adds r5, #1
    bic r5, #1
    subs r7, r5
    subs r0, #4
    eor r10, r0, #4
    tst r2, #4
    it eq
    moveq r0, #4
    push {r0, r3, r4, r5, r7}
.Lrow:
    ldr r11, [sp, #ROW_BYTES]
    subs r11, #16
    blo 3f
2:  widen_column 16
    subs r11, #16
    bhs 2b
3:  ands r11, #15
    beq .Lnext_row
    cmp r11, #10
    bne 4f
    widen_column 10
    b .Lnext_row
4:  .irp bytes, 8, 4, 2
    tst r11, #\bytes
    beq 5f
    widen_column \bytes
    subs r11, #\bytes
    beq .Lnext_row
5:
    .endr
.Lnext_row:
    ldr r0, [sp, #ROW_GAP]
    ldr r3, [sp, #ROWS_LEFT]
    add r1, r0
    subs r3, #1
    str r3, [sp, #ROWS_LEFT]
    bne .Lrow
    add sp, #FRAME
    pop {r4-r11, pc}
finish wick_dsp_widen

/* As wick_dsp_widen, for inputs that have 16 bits already. */
begin wick_dsp_interleave
    push {r4-r11, lr}
    ldm r0, {r8-r12}            /* the fields of wick_dsp_windows */
    add r11, #2
    bic r11, #3
    sub r9, r11
1:  mov r4, r1
    mov r5, r2
    mov r6, r10
2:  add lr, r4, r11
    tst r11, #4
    beq 3f
    ldr r0, [r4], #4
    str r0, [r5], #8
    b 4f
3:  ldr r0, [r4]
    ldr r7, [r4, #4]
    str r0, [r5]
    str r7, [r5, #8]
    adds r4, #8
    adds r5, #16
4:  cmp r4, lr
    bne 3b
    add r4, r9
    subs r6, #1
    bne 2b
    add r1, r8
    eor r2, #4                  /* the other lane, and after the second the next pair */
    tst r2, #4
    it eq
    addeq r2, r12
    subs r3, #1
    bne 1b
    pop {r4-r11, pc}
finish wick_dsp_interleave

.set offset, 0                  /* wick_dsp_product */
field CONSTANTS
field PATCHES
field STEPS
field CHANNELS
field OUT_STEP
field LIMITS
field OUT_BYTES

.set offset, 0                  /* the frame of a multiplier */
field OUT                       /* the tile's, for the first pixel and for the second */
field SECOND_OUT
field LAST_OUT                  /* OUT of the pair's last tile */
field FIRST_WORDS, 2            /* of the pair's patches */
field ENTRY_PATCHES             /* the pointers and the address with which the loop is entered */
field ENTRY_BIAS
field ENTRY
field LAST_PATCHES              /* the patches' pointer in the loop's last pass */
field PRODUCT
field PIXELS_LEFT
field PAIR_OUT
field PAIR_PATCHES
.set FRAME, offset

.set PASS, 16                   /* steps in one pass of the loop */

/* r0 constants, r1 patches, r2 and r3 weights, r4 and r5 the two pixels.
 * The first pixel's sums are r6 to r9, and the second's are r10, r11, r12 and lr. */
.macro two_channels word, even0, odd0, even1, odd1, from_even1, from_odd1
    smlad \odd1, \word, r5, \from_odd1
    smlad \odd0, \word, r4, \odd0
    sxtb16 \word, \word
    smlad \even1, \word, r5, \from_even1
    smlad \even0, \word, r4, \even0
.endm

.macro two_split_channels at, even0, odd0, even1, odd1, from_even1, from_odd1
    ldr r2, [r0, #\at]
    sxtb16 r3, r2, ror #8
    sxtb16 r2, r2
    smlad \odd1, r3, r5, \from_odd1
    smlad \odd0, r3, r4, \odd0
    smlad \even1, r2, r5, \from_even1
    smlad \even0, r2, r4, \even0
.endm

/* The first step starts the second pixel's sums from the first's, which hold the biases. */
.macro first_step split
    ldr r6, [r0]
    ldr r7, [r0, #4]
    ldr r8, [r0, #8]
    ldr r9, [r0, #12]
    .if \split
    two_split_channels 16, r6, r7, r10, r11, r6, r7
    two_split_channels 20, r8, r9, r12, lr, r8, r9
    .else
    ldr r2, [r0, #16]
    ldr r3, [r0, #20]
    two_channels r2, r6, r7, r10, r11, r6, r7
    two_channels r3, r8, r9, r12, lr, r8, r9
    .endif
.endm

.macro step split, at
    ldr r4, [r1, #\at]
    ldr r5, [r1, #\at + 4]
    .if \split
    two_split_channels \at, r6, r7, r10, r11, r10, r11
    two_split_channels "\at + 4", r8, r9, r12, lr, r12, lr
    .else
    ldr r2, [r0, #\at]
    ldr r3, [r0, #\at + 4]
    two_channels r2, r6, r7, r10, r11, r10, r11
    two_channels r3, r8, r9, r12, lr, r12, lr
    .endif
.endm

.macro finish_line
    subs r7, r6
    sub r9, r8
    sub r11, r10
    sub lr, r12
    ldm r0!, {r2-r5}
    smmla r6, r6, r2, r3
    smmla r10, r10, r2, r3
    smmla r7, r7, r4, r5
    smmla r11, r11, r4, r5
    ldm r0!, {r2-r5}
    smmla r8, r8, r2, r3
    smmla r12, r12, r2, r3
    smmla r9, r9, r4, r5
    smmla lr, lr, r4, r5
    .irp sum, r6, r8, r10, r12
    ssat \sum, #8, \sum, asr #4
    .endr
    .irp sum, r7, r9, r11, lr
    ssat \sum, #8, \sum, asr #12
    .endr
.endm

.macro finish_exact_channel first, second
    ldm r0!, {r2-r4}
    requantise_exact \first, r2, r3, r4, r5
    requantise_exact \second, r2, r3, r4, r5
.endm

.macro finish_exact split
    times_four \split, r6, r7
    times_four \split, r8, r9
    times_four \split, r10, r11
    times_four \split, r12, lr
    finish_exact_channel r6, r10
    finish_exact_channel r7, r11
    finish_exact_channel r8, r12
    finish_exact_channel r9, lr
.endm

.macro store_codes
    strb r11, [r2, #1]
    strb r12, [r2, #2]
    strb lr, [r2, #3]
    strb r10, [r2], #4
    strb r7, [r1, #1]
    strb r8, [r1, #2]
    strb r9, [r1, #3]
    strb r6, [r1], #4
.endm

/* Packs two int16 codes into `low`, and holds them within the halves of r2 and r3. */
.macro clamp_pair low, high
    pkhbt \low, \low, \high, lsl #16
    ssub16 \high, \low, r2
    sel \low, \low, r2
    ssub16 \high, r3, \low
    sel \low, \low, r3
.endm

.macro store_pair_of_bytes pair, to
    strb \pair, [\to], #1
    lsr \pair, \pair, #16
    strb \pair, [\to], #1
.endm

/* Leaves the bytes of a code in lr. */
.macro finish_and_store_general
    requantise_any r0, r6, r10
    requantise_any r0, r7, r11
    requantise_any r0, r8, r12
    requantise_any r0, r9, lr
    ldr r1, [sp, #PRODUCT]
    ldr r3, [r1, #LIMITS]
    pkhbt r2, r3, r3, lsl #16
    pkhtb r3, r3, r3, asr #16
    clamp_pair r6, r7
    clamp_pair r8, r9
    clamp_pair r10, r11
    clamp_pair r12, lr
    ldr lr, [r1, #OUT_BYTES]
    ldm sp, {r1-r5}
    cmp lr, #1
    bne 8f
    store_pair_of_bytes r10, r2
    store_pair_of_bytes r12, r2
    store_pair_of_bytes r6, r1
    store_pair_of_bytes r8, r1
    b 9f
8:  str r12, [r2, #4]
    str r10, [r2], #8
    str r8, [r1, #4]
    str r6, [r1], #8
9:
.endm

.macro multiplier name, split, line, step_bytes, general=0
begin \name
    push {r4-r11, lr}
    sub sp, #FRAME
    ldr r3, [r0, #PATCHES]
    ldr r4, [r0, #STEPS]
    str r0, [sp, #PRODUCT]
    rsb r4, r4, #1              /* the first pass skips steps, so that the last is whole */
    and r4, #PASS - 1
    movs r5, #\step_bytes
    adr r6, 3f
    mla r6, r4, r5, r6
    adds r6, #1
    str r6, [sp, #ENTRY]
    lsls r4, #3
    rsb r4, r4, #24
    str r4, [sp, #ENTRY_BIAS]

    /* A pair of pixels. r0 product, r1 output, r2 pixels left, r3 patches.
     * A lone pixel is stored twice, its own sums last. */
1:  ldr r6, [r0, #STEPS]
    ldr r7, [r0, #CHANNELS]
    ldr r8, [r0, #OUT_STEP]
    ldr r9, [sp, #ENTRY_BIAS]
    ldr r4, [r3]
    ldr r5, [r3, #4]
    ldr r0, [r0, #CONSTANTS]
    add r9, r3
    sub r9, #16
    add r3, r3, r6, lsl #3
    sub r6, r3, #8 * PASS
    str r6, [sp, #LAST_PATCHES]
    str r3, [sp, #PAIR_PATCHES]
    add r6, r1, r8, lsl #1
    str r6, [sp, #PAIR_OUT]
    subs r2, #2
    str r2, [sp, #PIXELS_LEFT]
    add r2, r1, r8
    it lt
    movlt r2, r1
    subs r7, #4
    .if \general
    ldr r3, [sp, #PRODUCT]
    ldr r3, [r3, #OUT_BYTES]
    mla r3, r7, r3, r1
    .else
    add r3, r1, r7
    .endif
    stm sp, {r1-r5, r9}
    b 4f

    .balign 4
    nop
2:  adds r1, #8 * PASS
3:  .set at, 0
    .rept PASS
    step \split, at
    .set at, at + 8
    .endr
    adds r0, #8 * PASS
    ldr r2, [sp, #LAST_PATCHES]
    cmp r1, r2
    bne 2b

    .if \general
    finish_and_store_general
    .else
    .if \line
    finish_line
    .else
    finish_exact \split
    .endif
    ldm sp, {r1-r5}
    store_codes
    .endif
    subs r6, r1, r3
    bhi 6f
5:  str r1, [sp, #OUT]
    str r2, [sp, #SECOND_OUT]

4:  first_step \split
    ldr r1, [sp, #ENTRY_PATCHES]
    ldr r2, [sp, #ENTRY_BIAS]
    ldr r3, [sp, #ENTRY]
    add r0, r2
    bx r3

6:  .if \general
    cmp r6, lr, lsl #2
    .else
    cmp r6, #4
    .endif
    beq 7f
    subs r1, r6                 /* one to three channels are left, so the last tile overlaps */
    subs r2, r6
    b 5b
7:  ldr r0, [sp, #PRODUCT]
    ldr r2, [sp, #PIXELS_LEFT]
    ldr r1, [sp, #PAIR_OUT]
    ldr r3, [sp, #PAIR_PATCHES]
    cmp r2, #0
    bgt 1b
    add sp, #FRAME
    pop {r4-r11, pc}
finish \name
.endm

multiplier wick_dsp_multiply_line, split=0, line=1, step_bytes=48
multiplier wick_dsp_multiply_exact, split=0, line=0, step_bytes=48
multiplier wick_dsp_multiply_split, split=1, line=0, step_bytes=56
multiplier wick_dsp_multiply_general, split=1, line=0, step_bytes=56, general=1

#endif

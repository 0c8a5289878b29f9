#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"
#include "../scalar/wick_scalar_strip_fields.inc"

/* Stores four channels of the neighbours at `from` and r8 further as pair number `pair` at r5. */
.macro spread_pair from, pair, bytes
    .if \bytes == 1
    ldr r6, [\from]
    ldr r7, [\from, r8]
    pkhbt r0, r6, r7, lsl #16
    pkhtb r7, r7, r6, asr #16
    sxtb16 r6, r0
    str r6, [r5, #16 * \pair]
    sxtb16 r0, r0, ror #8
    str r0, [r5, #16 * \pair + 4]
    sxtb16 r0, r7
    str r0, [r5, #16 * \pair + 8]
    sxtb16 r0, r7, ror #8
    str r0, [r5, #16 * \pair + 12]
    .else
    .irp half, 0, 1
    adds r7, \from, #4 * \half
    ldr r6, [r7]
    ldr r7, [r7, r8]
    pkhbt r0, r6, r7, lsl #16
    str r0, [r5, #16 * \pair + 8 * \half]
    pkhtb r0, r7, r6, asr #16
    str r0, [r5, #16 * \pair + 8 * \half + 4]
    .endr
    .endif
.endm

.macro spread_pixel load, bytes
    \load r0, [r4]
    \load r3, [r4, #\bytes]
    \load r6, [r4, #2 * \bytes]
    \load r7, [r4, #3 * \bytes]
    strh r0, [r5]
    strh r3, [r5, #4]
    strh r6, [r5, #8]
    strh r7, [r5, #12]
.endm

/* Spreads a few columns of every row. r1 and r2 are the first row's source and target, r8 and r9
 * the source's steps across and down, r10 the pitch, and r11 the bytes of all rows in the target. */
.macro spread_columns columns, load, bytes
    mov r4, r1
    mov r5, r2
    add r12, r2, r11
1:  .if \columns == 1
    spread_pixel \load, \bytes
    .else
    spread_pair r4, 0, \bytes
    .endif
    .if \columns > 2
    add r3, r4, r8, lsl #1
    spread_pair r3, 1, \bytes
    .endif
    .if \columns > 4
    .irp pair, 2, 3
    add r3, r3, r8, lsl #1
    spread_pair r3, \pair, \bytes
    .endr
    .endif
    add r4, r9
    add r5, r10
    cmp r5, r12
    bne 1b
.endm

/* Spreads the four channels at r1 of the strip at r0. It keeps no register. */
.macro spreader name, load, bytes
begin \name
    ldr r2, [r0, #STRIP_PLANES]
    ldr r8, [r0, #ACROSS_IN_STEP]
    ldr r9, [r0, #DOWN_IN_STEP]
    ldr r10, [r0, #STRIP_PITCH]
    ldr r11, [r0, #DOWN_INPUTS]
    ldr r3, [r0, #DOWN_SKIPPED]
    ldr r4, [r0, #ACROSS_SKIPPED]
    ldr r5, [r0, #ACROSS_INPUTS]
    mul r11, r10
    mul r0, r11, r5
    cmp r0, #0
    it eq
    bxeq lr
    push {lr}
    mov lr, r5                  /* columns left */
    mla r2, r3, r10, r2
    add r2, r2, r4, lsl #3
    lsrs r4, #1
    bcc 3f
    subs r2, #6                 /* the first column is the right half of a pair */
    spread_columns 1, \load, \bytes
    add r1, r8
    adds r2, #14
    sub lr, #1
    .irp log, 3, 2, 1
3:  cmp lr, #1 << \log
    blo 4f
    spread_columns "(1 << \log)", \load, \bytes
    subs lr, #1 << \log
    it eq
    popeq {pc}
    add r1, r1, r8, lsl #\log
    adds r2, #8 << \log
    .if \log == 3
    b 3b
    .endif
4:
    .endr
    cmp lr, #0
    beq 5f
    spread_columns 1, \load, \bytes
5:  pop {pc}
finish \name
.endm

spreader wick_dsp_spread1, ldrsb, 1
spreader wick_dsp_spread2, ldrsh, 2

.set offset, 0                  /* the frame of a filter */
field OUT                       /* of the row's last output */
field MINUS_OUT_STEP
field OUT_ROW_STEP              /* from a row's first output to the next row's last */
field PLANE_STEP
field PLANE_END
field STORES                    /* the address at which the row's outputs start to be stored */
field CHANNEL_OUT
field CHANNELS_LEFT
field CHANNEL_STEP
field PLANE_BYTES
field STRIP
field IN
field FILTER                    /* this and the rest serve windows of any size */
field ROW
field ROW_BYTES
field WEIGHTS_END
field WEIGHT_BYTES
.set FRAME, offset

/* r0 constants, r1 plane. The sums are r8 to r12 and lr, and each macro below adds one row of taps,
 * or one pair of taps. If `first`, the sums start from the bias, which is in lr. */
.macro add_product op, sum, inputs, weights, first
    .if \first
    \op \sum, \inputs, \weights, lr
    .else
    \op \sum, \inputs, \weights, \sum
    .endif
.endm

.macro load_three_taps at, weights
    ldr r2, [r1, #\at]
    ldr r3, [r1, #\at + 16]
    ldr r4, [r1, #\at + 32]
    ldr r5, [r1, #\at + 48]
    ldr r6, [r0, #\weights]
    ldr r7, [r0, #\weights + 4]
.endm

.macro three_taps at, weights, first
    load_three_taps \at, \weights
    add_product smlad, r8, r2, r6, \first
    add_product smlatb, r9, r2, r6, \first
    add_product smlad, r10, r3, r6, \first
    add_product smlatb, r11, r3, r6, \first
    add_product smlad, r12, r4, r6, \first
    add_product smlatb, lr, r4, r6, \first
    smlabt r8, r3, r7, r8
    smlad r9, r3, r7, r9
    smlabt r10, r4, r7, r10
    smlad r11, r4, r7, r11
    smlabt r12, r5, r7, r12
    smlad lr, r5, r7, lr
.endm

.macro three_taps_stride2 at, weights, first
    load_three_taps \at, \weights
    add_product smlad, r8, r2, r6, \first
    add_product smlad, r9, r3, r6, \first
    add_product smlad, r10, r4, r6, \first
    add_product smlad, r11, r5, r6, \first
    smlad r8, r3, r7, r8
    smlad r9, r4, r7, r9
    smlad r10, r5, r7, r10
    ldr r2, [r1, #\at + 64]
    ldr r3, [r1, #\at + 80]
    ldr r4, [r1, #\at + 96]
    add_product smlad, r12, r2, r6, \first
    add_product smlad, lr, r3, r6, \first
    smlad r11, r2, r7, r11
    smlad r12, r3, r7, r12
    smlad lr, r4, r7, lr
.endm

/* The three pairs of inputs are in registers, and r5 and r6 get the weights. */
.macro two_taps weights, left, middle, right, first=0
    ldr r5, [r0, #\weights]
    ldr r6, [r0, #\weights + 4]
    add_product smlad, r8, \left, r5, \first
    add_product smlad, r9, \left, r6, \first
    add_product smlad, r10, \middle, r5, \first
    add_product smlad, r11, \middle, r6, \first
    add_product smlad, r12, \right, r5, \first
    add_product smlad, lr, \right, r6, \first
.endm

.macro load_three at
    ldr r2, [r1, #\at]
    ldr r3, [r1, #\at + 16]
    ldr r4, [r1, #\at + 32]
.endm

.macro two_taps_stride2 at, weights
    load_three \at
    ldr r5, [r1, #\at + 48]
    ldr r6, [r0, #\weights]
    smlad r8, r2, r6, r8
    smlad r9, r3, r6, r9
    smlad r10, r4, r6, r10
    smlad r11, r5, r6, r11
    ldr r2, [r1, #\at + 64]
    ldr r3, [r1, #\at + 80]
    smlad r12, r2, r6, r12
    smlad lr, r3, r6, lr
.endm

.macro five_taps at, weights, first
    load_three \at
    two_taps \weights, r2, r3, r4, \first
    ldr r2, [r1, #\at + 48]
    two_taps "\weights + 8", r3, r4, r2
    ldr r3, [r1, #\at + 64]
    two_taps "\weights + 16", r4, r2, r3
.endm

.macro five_taps_stride2 at, weights, first
    three_taps_stride2 \at, \weights, \first
    two_taps_stride2 "\at + 32", "\weights + 8"
.endm

/* Both kinds of window leave r0 and r1 as they were, and the record at r2 to r4. */
.macro fixed_window taps, rows, pitch, row_bytes, line
    ldr lr, [r0]
    .set row, 0
    .rept \rows
    \taps "row * \pitch", "4 + row * \row_bytes", "(row == 0)"
    .set row, row + 1
    .endr
    .set RECORD, 4 + \rows * \row_bytes
    ldr r2, [r0, #RECORD]
    ldr r3, [r0, #RECORD + 4]
    .if !\line
    ldr r4, [r0, #RECORD + 8]
    .endif
.endm

.macro any_window stride
    strd r0, r1, [sp, #FILTER]
    ldr r2, [sp, #WEIGHT_BYTES]
    ldr lr, [r0], #4
    add r2, r0
    str r2, [sp, #WEIGHTS_END]
    .irp sum, r8, r9, r10, r11, r12
    mov \sum, lr
    .endr
    ldr r7, [sp, #ROW_BYTES]
8:  add r7, r0
9:  .if \stride == 1
    load_three 0
    two_taps 0, r2, r3, r4
    .else
    two_taps_stride2 0, 0
    .endif
    adds r0, #8 / \stride
    adds r1, #16
    cmp r0, r7
    bne 9b
    ldr r7, [sp, #ROW_BYTES]
    ldr r2, [sp, #WEIGHTS_END]
    adds r1, #16 * (3 * \stride - 1)
    cmp r0, r2
    bne 8b
    ldm r0, {r2-r4}
    ldr r0, [sp, #FILTER]
    ldr r1, [sp, #ROW]
.endm

/* r6 is the output and r7 its step. Every store takes the same room, since some are skipped. */
.macro store sum, line, bytes
    .if \line
    smmla \sum, \sum, r2, r3
    ssat \sum, #8, \sum, asr #9
    .else
    requantise_exact \sum, r2, r3, r4, r5, \bytes
    .endif
    .if \bytes == 1
    strb \sum, [r6]
    .else
    strh \sum, [r6]
    .endif
    .ifnc \sum, r8
    add r6, r7
    .endif
.endm

.macro filter name, stride, line, rows=0, taps=none, pitch=0, row_bytes=0, bytes=1
begin \name
    push {r4-r11, lr}
    sub sp, #FRAME
    ldr r1, [r0, #ACROSS_OUTPUTS]
    ldr r2, [r0, #ACROSS_OUT_STEP]
    ldr r3, [r0, #DOWN_OUT_STEP]
    ldr r4, [r0, #STRIP_PITCH]
    ldr r5, [r0, #DOWN_STRIDE]
    ldr r6, [r0, #DOWN_OUTPUTS]
    ldr r7, [r0, #STRIP_OUT]
    ldr r8, [r0, #STRIP_CHANNELS]
    ldr r9, [r0, #STRIP_OUT_CHANNEL_STEP]
    ldr r10, [r0, #STRIP_IN]
    subs r1, #1
    mla r7, r1, r2, r7
    mla r3, r1, r2, r3
    negs r2, r2
    muls r4, r5
    muls r6, r4
    adr r5, 5f
    mov r11, #26 - 12 * \line
    mls r5, r1, r11, r5
    adds r5, #1
    str r2, [sp, #MINUS_OUT_STEP]
    str r3, [sp, #OUT_ROW_STEP]
    str r4, [sp, #PLANE_STEP]
    str r5, [sp, #STORES]
    str r6, [sp, #PLANE_BYTES]
    str r7, [sp, #CHANNEL_OUT]
    str r8, [sp, #CHANNELS_LEFT]
    str r9, [sp, #CHANNEL_STEP]
    str r0, [sp, #STRIP]
    str r10, [sp, #IN]
    .if !\rows
    ldr r2, [r0, #STRIP_PITCH]  /* a row of weights follows from the pitch */
    ldr r3, [r0, #DOWN_TAPS]
    subs r2, #16 * (3 * \stride - 1)
    lsrs r2, #\stride
    muls r3, r2
    str r2, [sp, #ROW_BYTES]
    str r3, [sp, #WEIGHT_BYTES]
    .endif
    ldr r0, [r0, #STRIP_CONSTANTS]

1:  str r0, [sp, #FILTER]       /* four channels */
    ldr r0, [sp, #STRIP]
    ldr r1, [sp, #IN]
    add r2, r1, #4 * \bytes
    str r2, [sp, #IN]
    bl wick_dsp_spread\bytes
    ldr r1, [sp, #STRIP]
    ldr r0, [sp, #FILTER]
    ldr r1, [r1, #STRIP_PLANES]

2:  ldr r2, [sp, #CHANNEL_OUT]  /* one channel */
    ldr r3, [sp, #CHANNEL_STEP]
    ldr r4, [sp, #PLANE_BYTES]
    str r2, [sp, #OUT]
    add r2, r3
    str r2, [sp, #CHANNEL_OUT]
    add r4, r1
    str r4, [sp, #PLANE_END]

3:  .if \rows                   /* one row */
    fixed_window \taps, \rows, \pitch, \row_bytes, \line
    .else
    any_window \stride
    .endif
    .if \line
    ldr r4, [sp, #PLANE_END]
    ldr r5, [sp, #OUT_ROW_STEP]
    .endif
    ldr r6, [sp, #OUT]
    ldr r7, [sp, #MINUS_OUT_STEP]
    ldr pc, [sp, #STORES]
    .irp sum, lr, r12, r11, r10, r9
    store \sum, \line, \bytes
    .endr
5:  store r8, \line, \bytes
    .if !\line
    ldr r4, [sp, #PLANE_END]
    ldr r5, [sp, #OUT_ROW_STEP]
    .endif
    .if \rows
    adds r1, #\pitch * \stride
    .else
    ldr r2, [sp, #PLANE_STEP]
    add r1, r2
    .endif
    add r6, r5
    str r6, [sp, #OUT]
    cmp r1, r4
    bne 3b

    ldr r2, [sp, #CHANNELS_LEFT]
    ldr r3, [sp, #PLANE_BYTES]
    .if \rows
    adds r0, #RECORD + 12 - 4 * \line
    .else
    ldr r0, [sp, #WEIGHTS_END]
    adds r0, #12
    .endif
    subs r2, #1
    beq 6f
    str r2, [sp, #CHANNELS_LEFT]
    subs r1, r3
    adds r1, #4
    lsls r2, r1, #28
    bne 2b
    b 1b
6:  add sp, #FRAME
    pop {r4-r11, pc}
finish \name
.endm

filter wick_dsp_filter_3x3_line, 1, 1, 3, three_taps, 64, 8
filter wick_dsp_filter_3x3_exact, 1, 0, 3, three_taps, 64, 8
filter wick_dsp_filter_3x3_stride2_line, 2, 1, 3, three_taps_stride2, 112, 8
filter wick_dsp_filter_3x3_stride2_exact, 2, 0, 3, three_taps_stride2, 112, 8
filter wick_dsp_filter_5x5, 1, 0, 5, five_taps, 80, 24
filter wick_dsp_filter_5x5_stride2, 2, 0, 5, five_taps_stride2, 128, 12
filter wick_dsp_filter_1x3, 1, 0, 1, three_taps, 64, 8
filter wick_dsp_filter_1x5, 1, 0, 1, five_taps, 80, 24
filter wick_dsp_filter_any, 1, 0
filter wick_dsp_filter_any_stride2, 2, 0
filter wick_dsp_filter_3x3_int16, 1, 0, 3, three_taps, 64, 8, bytes=2
filter wick_dsp_filter_any_int16, 1, 0, bytes=2
filter wick_dsp_filter_any_stride2_int16, 2, 0, bytes=2

#endif

#include "wick_helium_asm.inc"

    sums_fields
    fields PLANES, PLANE_BYTES, ZERO_POINT, PAD_BEFORE, COLUMNS, PAD_AFTER, WEIGHTS, WIDTH, ROWS
    .set QUADS, NEXT_FIELD
    .set ADDRESSES, QUADS + 64

.macro pad_words count
    wls lr, \count, 9f
8:  vstrw.32 q0, [q6, #4]!
    vstrw.32 q0, [q7, #4]!
    le lr, 8b
9:
.endm

/* Writes the padding of the planes, which all groups share, and notes where their columns begin. */
.macro begin_tile quads
    enter
    add r0, r11, #PLANES
    ldm r0, {r0-r5, r7}
    movs r6, #0
    vidup.u32 q6, r6, #1
    vmul.i32 q6, q6, r1
    vdup.8 q0, r2
    subs r0, #4
    vadd.i32 q6, q6, r0
    lsls r1, #2
    vadd.i32 q7, q6, r1
    pad_words r3
    vstrw.32 q6, [r11, #ADDRESSES]
    lsls r4, #1 + \quads
    vstrw.32 q7, [r11, #ADDRESSES + 16]
    vadd.i32 q6, q6, r4
    ldr r9, [r11, #LEFT]
    vadd.i32 q7, q7, r4
    pad_words r5
.endm

/* Makes a word of each channel's three or four rows, and scatters those to the planes. */
.macro stage rows, quads, quad
    add r0, r11, #QUADS + 32 * \quad
    ldr r10, [r11, #COLUMNS]
    ldm r0, {r0-r6, r8}
    vldrw.u32 q6, [r11, #ADDRESSES]
    sub r0, r9
    vldrw.u32 q7, [r11, #ADDRESSES + 16]
    sub r1, r9
    sub r2, r9
    .if \rows == 4
        sub r3, r9
    .endif
    .if \quads == 2 && \quad == 0
        mov r12, #4
        vsub.i32 q6, q6, r12
        vsub.i32 q7, q7, r12
    .endif
    wls lr, r10, 9f
8:  vldrb.u16 q0, [r0]
    add r0, r4
    vldrb.u16 q1, [r1]
    vsli.16 q0, q1, #8
    vldrb.u16 q2, [r2]
    vmov q4, q0
    .if \rows == 4
        vldrb.u16 q3, [r3]
        vsli.16 q2, q3, #8
        add r3, r8
        vsli.32 q0, q2, #16
        add r1, r5
    .else
        add r1, r5
        vsli.32 q0, q2, #16
    .endif
    vstrw.32 q0, [q6, #4 * \quads]!
    vsri.32 q2, q4, #16
    add r2, r6
    vstrw.32 q2, [q7, #4 * \quads]!
    le lr, 8b
9:
.endm

/* r1, r3: the planes of two channels   r5: their sums   r9, r10: their biases   r12: the width */
.macro begin_products
    ldrd r1, r3, [r11, #PLANES]
    ldr r12, [r11, #WIDTH]
    ldr r5, [r11, #SUMS]
    add r3, r1, r3, lsl #2
.endm

.macro take_biases a, b
    mov \a, r9
    mov \b, r10
.endm

.macro end_tile
    finish_group
    bgt 1b
    leave
.endm

/* r8 trails the second row's sums by a slot, since they are stored a column late. */
entry wick_helium_small_two_rows
    begin_tile 1
1:  stage 4, 1, 0
    begin_products
    add r8, r5, r12, lsl #5
    sub r8, #32
.rept 4
    ldrd r9, r10, [r7], #40
    vldrw.u32 q0, [r7, #-32]
    vshl.u32 q2, q0, #8
    vldrw.u32 q1, [r7, #-16]
    vshl.u32 q3, q1, #8
    take_biases r0, r2
    dls lr, r12
2:  vldrw.u32 q4, [r1], #4
    vmladava.s8 r0, q4, q0
    vldrw.u32 q5, [r3], #4
    vmladava.s8 r2, q5, q1
    strd r4, r6, [r8], #32
    take_biases r4, r6
    vmladava.s8 r4, q4, q2
    strd r0, r2, [r5], #32
    vmladava.s8 r6, q5, q3
    take_biases r0, r2
    le lr, 2b
    strd r4, r6, [r8]
    sub r8, r5, #24
    sub r5, r5, r12, lsl #5
    adds r1, #12
    adds r3, #12
    adds r5, #8
.endr
    end_tile

.macro small_one_row stride
entry wick_helium_small_stride_\stride
    begin_tile 1
1:  stage 3, 1, 0
    begin_products
    mov r8, r5
.rept 4
    ldrd r9, r10, [r7], #40
    vldrw.u32 q0, [r7, #-32]
    dls lr, r12
    vldrw.u32 q1, [r7, #-16]
    add r8, #8
2:  vldrw.u32 q4, [r1], #4 * \stride
    take_biases r0, r2
    vmladava.s8 r0, q4, q0
    vldrw.u32 q5, [r3], #4 * \stride
    vmladava.s8 r2, q5, q1
    strd r0, r2, [r5], #32
    le lr, 2b
    adds r1, #16 - 4 * \stride
    adds r3, #16 - 4 * \stride
    mov r5, r8
.endr
    end_tile
.endm

/* Multiplies the window at \plane by its vectors of weights, and steps to the next. */
.macro window sum, plane, step, first, rest:vararg
    vldrw.u32 q6, [\plane], #\step
    vmladava.s8 \sum, q6, \first
    .ifnb \rest
        .set AT, 16 - \step
        .irp weights, \rest
            vldrw.u32 q6, [\plane, #AT]
            vmladava.s8 \sum, q6, \weights
            .set AT, AT + 16
        .endr
    .endif
.endm

.macro load_window vectors:vararg
    .irp weights, \vectors
        vldrw.u32 \weights, [r7], #16
    .endr
.endm

.macro shift_down stride, vectors:vararg
    movs r0, #0
    .irp weights, \vectors
        vshlc \weights, r0, #8 * \stride
    .endr
.endm

/* r4: rows left      r6: pairs of channels left      r8: where the pair's sums begin */
.macro each_pair
    begin_products
    mov r8, r5
    movs r6, #4
2:  ldrd r9, r10, [r7], #8
.endm

.macro end_pair plane_skip
    adds r1, #\plane_skip
    adds r3, #\plane_skip
    add r8, #8
    mov r5, r8
    subs r6, #1
    bne 2b
    end_tile
.endm

/* All rows of two channels, whose weights go in the registers \a and \b. The windows are 2^\power
 * bytes apart. A row's sums are \slots apart; if that is above 1, the rows are interleaved. */
.macro rows_of_two stride, power, slots, a, b
    ldr r4, [r11, #ROWS]
    load_window \a, \b
    b 4f
3:  sub r1, r1, r12, lsl #\power
    shift_down \stride, \a
    sub r3, r3, r12, lsl #\power
    shift_down \stride, \b
    .if \slots > 1
        sub r5, r5, r12, lsl #8 - \stride
        adds r5, #32
    .endif
4:  dls lr, r12
5:  take_biases r0, r2
    window r0, r1, (1 << \power), \a
    window r2, r3, (1 << \power), \b
    strd r0, r2, [r5], #32 * \slots
    le lr, 5b
    subs r4, #1
    bne 3b
.endm

/* A window of four vectors leaves registers for only one channel. */
.macro rows_of_one stride, plane, bias
    ldr r4, [r11, #ROWS]
    load_window q0, q1, q2, q3
    b 4f
3:  sub \plane, \plane, r12, lsl #2 + \stride
    shift_down \stride, q0, q1, q2, q3
4:  dls lr, r12
5:  mov r0, \bias
    window r0, \plane, (8 * \stride), q0, q1, q2, q3
    str r0, [r5], #32
    le lr, 5b
    subs r4, #1
    bne 3b
.endm

.macro medium_and_large stride
entry wick_helium_medium_stride_\stride
    begin_tile 2
1:  stage 4, 2, 0
    stage 4, 2, 1
    each_pair
    rows_of_two \stride, (2 + \stride), 1, "q0, q1, q2", "q3, q4, q5"
    end_pair (48 - 8 * \stride)

entry wick_helium_large_stride_\stride
    begin_tile 2
1:  stage 4, 2, 0
    stage 4, 2, 1
    each_pair
    rows_of_one \stride, r1, r9
    add r5, r8, #4
    rows_of_one \stride, r3, r10
    end_pair (64 - 8 * \stride)
.endm

.macro gather_channel plane
    mov r2, r0
    mov r3, \plane
    dlstp.16 lr, r10
8:  vldrb.u16 q0, [r2, q7]
    add r2, r4
    vstrb.16 q0, [r3], #8
    letp lr, 8b
    adds r0, #1
    add \plane, r5
.endm

/* A column is four samples in a row, and each shift of the weights gives a phase of the results. */
.macro sequence stride, vectors, a, b
entry wick_helium_sequence_\stride\()_\vectors
    enter
    ldr r7, [r11, #WEIGHTS]
    ldr r9, [r11, #LEFT]
1:  ldrd r1, r5, [r11, #PLANES]
    ldrd r8, r10, [r11, #PAD_BEFORE]
    ldr r0, [r11, #QUADS]
    ldr r4, [r11, #QUADS + 16]
    movs r6, #0
    vidup.u16 q7, r6, #1
    vmul.i16 q7, q7, r4
    lsls r4, #3
    sub r0, r9
    add r1, r8
    add r8, r1, r5, lsl #2
    movs r6, #4
    cmp r10, #0
    beq 7f
6:  gather_channel r1
    gather_channel r8
    subs r6, #1
    bne 6b
7:  each_pair
    rows_of_two \stride, 2, (4 / \stride), "\a", "\b"
    end_pair (16 * \vectors)
.endm

.irp stride, 1, 2
    small_one_row \stride
    medium_and_large \stride
    sequence \stride, 1, q0, q1
    sequence \stride, 3, "q0, q1, q2", "q3, q4, q5"
.endr

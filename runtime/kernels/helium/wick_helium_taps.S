/* r0: the tap      r2: the pixel's first tap      r3: rows of taps left
 * r4: taps in a row    r5: the step between them      r6: the skip to the next row
 * r8: pixels left */
#include "wick_helium_asm.inc"

    sums_fields
    fields SOURCE, OUTER_TAPS, INNER_TAPS, TAP_STEP, TAP_SKIP, STEP, CONSTANTS, FIRST_TAP
    fields ALL_INNER_TAPS, ALL_TAPS, INPUT_ZERO, SETTING, CHANNELS

.macro begin_window
    ldr r3, [r11, #OUTER_TAPS]
    mov r0, r2
    cbz r3, 5f
3:  dls lr, r4
4:
.endm

.macro end_window
    le lr, 4b
    add r0, r6
    subs r3, #1
    bne 3b
5:
.endm

/* Leaves in q6 the input channel of each lane, counted from that at r2. */
.macro spread_channels bytes
    ldrd r0, r1, [r11, #SETTING]
    sub r1, r9
    udiv r3, r1, r0
    mls r10, r3, r0, r1
    add r2, r2, r3, lsl #\bytes - 1
    movw r1, #0xffff
    udiv r1, r1, r0
    adds r1, #1
    vidup.u16 q6, r10, #1
    vdup.16 q0, r1
    vmulh.u16 q6, q6, q0
.endm

/* r1: the tap's weights    r7: the group's constants    r9: the input's zero point
 * r10: the sums            r12: the weights to skip after a row */
.macro depthwise name, bytes, multiplied
entry \name
    enter
    ldr r7, [r11, #CONSTANTS]
    ldr r9, [r11, #LEFT]
1:  add r2, r11, #SOURCE
    ldm r2, {r2-r6}
    .if \multiplied
        spread_channels \bytes
    .else
        ldr r1, [r11, #CHANNELS]
        sub r1, r9
        add r2, r2, r1, lsl #\bytes - 1
    .endif
    ldr r12, [r11, #ALL_INNER_TAPS]
    ldr r8, [r11, #OUT_WIDTH]
    ldr r9, [r11, #INPUT_ZERO]
    ldr r10, [r11, #SUMS]
    sub r12, r4
    lsl r12, #3
2:  ldr r1, [r11, #FIRST_TAP]
    vld20.32 {q4, q5}, [r7]
    adds r1, #4
    vld21.32 {q4, q5}, [r7]
    add r1, r7, r1, lsl #3
    vmov.i32 q3, #0
    begin_window
    .if \multiplied && \bytes == 1
        vldrb.s16 q0, [r0, q6]
    .elseif \multiplied
        vldrh.u16 q0, [r0, q6, uxtw #1]
    .elseif \bytes == 1
        vldrb.s16 q0, [r0]
    .else
        vldrh.u16 q0, [r0]
    .endif
    add r0, r5
    vldrb.s16 q1, [r1], #8
    .if \bytes == 1
        vsub.i16 q0, q0, r9
    .endif
    vmullb.s16 q2, q0, q1
    vadd.i32 q5, q5, q3
    vmullt.s16 q3, q0, q1
    vadd.i32 q4, q4, q2
    le lr, 4b
    add r1, r12
    add r0, r6
    subs r3, #1
    bne 3b
5:  ldr r0, [r11, #STEP]
    vadd.i32 q5, q5, q3
    vst20.32 {q4, q5}, [r10]
    add r2, r0
    vst21.32 {q4, q5}, [r10]!
    subs r8, #1
    bne 2b
    ldr r0, [r11, #ALL_TAPS]
    adds r7, #32
    add r7, r7, r0, lsl #3
    finish_group
    bgt 1b
    leave
.endm

/* r1: the output    r7: its step    r9: bytes left of a pixel    r10: the step to the next window */
.macro begin_pool
    add r2, r11, #SOURCE
    ldm r2, {r2-r6, r10}
    ldrd r1, r7, [r11, #OUTPUT]
    ldr r8, [r11, #OUT_WIDTH]
    add r2, r12
    add r1, r12
.endm

.macro end_pool bytes
    add r1, r7
    add r2, r10
    subs r8, #1
    bne 2b
    add r12, #\bytes
    subs r9, #\bytes
    bgt 1b
    leave
.endm

/* With a known number of \taps in a row, the rows are the inner loop. */
.macro max_pixels bits, taps
1:  begin_pool
    vctp.8 r9
2:  vmov q1, q2
    .if \taps
        mov r0, r2
        ldr r3, [r11, #OUTER_TAPS]
        add r4, r5, r6
        wls lr, r3, 5f
4:      .rept \taps - 1
            max_tap \bits, r5
        .endr
        max_tap \bits, r4
        le lr, 4b
5:
    .else
        begin_window
        max_tap \bits, r5
        end_window
    .endif
    vmin.s\bits q1, q1, q3
    vpst
    vstrbt.8 q1, [r1]
    end_pool 16
.endm

.macro max_tap bits, step
    vldrb.u8 q0, [r0]
    vmax.s\bits q1, q1, q0
    add r0, \step
.endm

.macro max_pool bits
entry wick_helium_max_pool_i\bits
    enter
    ldrd r0, r1, [r11, #OUT_MIN]
    ldr r9, [r11, #LEFT]
    ldr r4, [r11, #INNER_TAPS]
    vdup.\bits q2, r0
    mov r12, #0
    vdup.\bits q3, r1
    .if \bits == 16
        add r9, r9
    .endif
    cmp r4, #2
    beq 6f
    cmp r4, #3
    beq 7f
    max_pixels \bits, 0
6:  max_pixels \bits, 2
7:  max_pixels \bits, 3
.endm

entry wick_helium_average_pool_i8
    enter
    ldrd r0, r1, [r11, #OUT_MIN]
    ldrd r2, r3, [r11, #OUTER_TAPS]
    ldr r4, [r11, #SETTING]
    ldr r5, [r11, #CONSTANTS]
    muls r2, r3
    vdup.16 q2, r0
    mla r5, r2, r4, r5
    vdup.16 q3, r1
    ldm r5, {r0-r2}
    vdup.16 q4, r0
    ldr r9, [r11, #LEFT]
    vdup.32 q5, r1
    mov r12, #0
    vdup.32 q6, r2
1:  begin_pool
    vctp.16 r9
2:  vmov q1, q4
    begin_window
    vldrb.s16 q0, [r0]
    vadd.i16 q1, q1, q0
    add r0, r5
    end_window
    vshllb.s16 q0, q1, #12
    vqdmulh.s32 q0, q0, q5
    vshllt.s16 q1, q1, #12
    vqdmulh.s32 q1, q1, q5
    ldr r0, [r11, #OUT_ZERO]
    vqrdmlash.s32 q0, q6, r0
    vqrdmlash.s32 q1, q6, r0
    vqmovnb.s32 q0, q0
    vqmovnt.s32 q0, q1
    vmax.s16 q0, q0, q2
    vmin.s16 q0, q0, q3
    vpst
    vstrbt.16 q0, [r1]
    end_pool 8

    depthwise wick_helium_depthwise_i8, 1, 0
    depthwise wick_helium_depthwise_i16, 2, 0
    depthwise wick_helium_multiplied_i8, 1, 1
    depthwise wick_helium_multiplied_i16, 2, 1
    max_pool 8
    max_pool 16

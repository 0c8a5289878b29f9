/* A pass multiplies up to three vectors of every pixel of a tile by the weights of eight channels,
 * and then jumps to the next in the tile's list. One with a fixed step takes a single row.
 *
 * r0, r2 and r4, r6: two pairs of sums; one is at work while the other is stored and loaded
 * r1: the pixel      r5: its step          r12: the skip to the next row, or the first pixel
 * r3: its sums       r7: the weights       r10: the biases, two slots before the first sums
 * r8: rows left, or where r10 ends         r9: the width + 1 */
#include "wick_helium_asm.inc"

    sums_fields
    fields WEIGHTS, PASSES, STEP, WIDTH_AND_ONE, ROW_SKIP, BIASES, NEXT_PASS, SOURCE, ROWS, LIMIT

.macro next_pass
    ldrd r10, r0, [r11, #BIASES]
    ldrd r1, lr, [r0], #8
    strd r0, r1, [r11, #NEXT_PASS]
    bx lr
.endm

.macro begin_pass name, step
routine \name
    .if \step
        ldr r8, [r11, #LIMIT]
        mov r12, r1
    .endif
.endm

.macro first_pixel step
    .if \step
        mov r1, r12
    .else
        ldrd r1, r8, [r11, #SOURCE]
    .endif
.endm

.macro end_pass step, last, bytes
    .if \step
        add r10, #\bytes
        strd r4, r6, [r3, #\last]
        cmp r10, r8
    .else
        subs r8, #1
        add r1, r12
        bne 2b
        ldr r0, [r11, #LIMIT]
        add r10, #\bytes
        strd r4, r6, [r3, #\last]
        cmp r10, r0
    .endif
    blo 1b
    next_pass
.endm

.macro load_first_vector to, step
    .if \step
        vldrb.u8 \to, [r1], #\step
    .else
        vldrb.u8 \to, [r1]
    .endif
.endm

.macro step_pixel step
    .if \step == 0
        add r1, r5
    .endif
.endm

/* Loads the sums that the next pixel begins with. */
.macro load_next a, b, first
    .if \first
        ldrd \a, \b, [r10]
    .else
        ldrd \a, \b, [r3, #64]
    .endif
.endm

/* One pixel in \a and \b. The one before is stored from \c and \d, which then take the next. */
.macro pixel a, b, c, d, vectors, first, step, bits
    load_first_vector q6, \step
    multiply \a, q6, q0, \bits
    vldrb.u8 q7, [r1, #16 - \step]
    multiply \b, q6, q3, \bits
    strd \c, \d, [r3, #32]!
    multiply \a, q7, q1, \bits
    .if \vectors == 3
        vldrb.u8 q6, [r1, #32 - \step]
        multiply \b, q7, q4, \bits
        load_next \c, \d, \first
        multiply \a, q6, q2, \bits
        step_pixel \step
        multiply \b, q6, q5, \bits
    .else
        load_next \c, \d, \first
        multiply \b, q7, q4, \bits
        step_pixel \step
    .endif
.endm

/* Two channels at a time. r3 trails the pixel at work by two slots. */
.macro pass_pairs name, vectors, first, step, bits
    begin_pass \name, \step
1:  load_weights q0, \bits
    mov r3, r10
    load_weights q1, \bits
    first_pixel \step
    .if \vectors == 3
        load_weights q2, \bits
    .endif
    load_next r0, r2, \first
    load_weights q3, \bits
    .if \step
        lsrs lr, r9, #1
    .endif
    load_weights q4, \bits
    .if \vectors == 3
        load_weights q5, \bits
    .endif
    .if \step == 0
2:      lsrs lr, r9, #1
    .endif
    bcc 5f
3:  pixel r0, r2, r4, r6, \vectors, \first, \step, \bits
4:  pixel r4, r6, r0, r2, \vectors, \first, \step, \bits
    le lr, 3b
    end_pass \step, 32, 8

    /* A row of odd width starts halfway through the loop, with the pairs swapped. */
5:  .if \step == 0
        strd r4, r6, [r3, #32]
    .endif
    mov r4, r0
    mov r6, r2
    .if \step == 0
        ldrd r0, r2, [r3, #32]
    .endif
    b 4b
.endm

/* Four channels at a time, for segments of one vector. */
.macro pass_fours name, first, step, bits
    begin_pass \name, \step
1:  load_weights q0, \bits
    add r3, r10, #32
    load_weights q1, \bits
    first_pixel \step
    ldrd r0, r2, [r10, #64 - 64 * \first]
    load_weights q2, \bits
    load_weights q3, \bits
2:  sub lr, r9, #1
3:  strd r4, r6, [r3, #8]
    load_first_vector q6, \step
    multiply r0, q6, q0, \bits
    .if \first
        ldrd r4, r6, [r10, #8]
    .else
        ldrd r4, r6, [r3, #40]
    .endif
    multiply r2, q6, q1, \bits
    step_pixel \step
    strd r0, r2, [r3, #32]!
    multiply r4, q6, q2, \bits
    .if \first
        ldrd r0, r2, [r10]
    .else
        ldrd r0, r2, [r3, #32]
    .endif
    multiply r6, q6, q3, \bits
    le lr, 3b
    end_pass \step, 8, 16
.endm

/* The last entry of a list leads to wick_helium_end_passes. */
entry wick_helium_multiply_tile
    enter
    ldr r7, [r11, #WEIGHTS]
    ldr r9, [r11, #LEFT]
1:  ldr r10, [r11, #SUMS]
    vldrw.u32 q0, [r7], #16
    cmp r9, #8
    vldrw.u32 q1, [r7], #16
    it gt
    movgt r9, #8
    vstrw.32 q0, [r10, #-64]!
    add r8, r10, r9, lsl #2
    vstrw.32 q1, [r10, #16]
    add r0, r11, #PASSES
    ldm r0, {r0, r5, r9, r12}
    str r8, [r11, #LIMIT]
    ldrd r1, lr, [r0], #8
    str r10, [r11, #BIASES]
    strd r0, r1, [r11, #NEXT_PASS]
    bx lr

    .global wick_helium_end_passes
    .type wick_helium_end_passes, %function
    .thumb_func
wick_helium_end_passes:
    finish_group
    bgt 1b
    leave

/* Passes are named by the type, their vectors, their fixed step or 0, and whether they are first. */
.irp first, 0, 1
    pass_fours wick_helium_pass_i8_1_0_\first, \first, 0, 8
    pass_pairs wick_helium_pass_i8_2_0_\first, 2, \first, 0, 8
    pass_pairs wick_helium_pass_i8_2_64_\first, 2, \first, 64, 8
    pass_pairs wick_helium_pass_i8_3_0_\first, 3, \first, 0, 8
    pass_fours wick_helium_pass_i16_1_0_\first, \first, 0, 16
    pass_pairs wick_helium_pass_i16_2_0_\first, 2, \first, 0, 16
    pass_pairs wick_helium_pass_i16_3_0_\first, 3, \first, 0, 16
.endr
    pass_fours wick_helium_pass_i8_1_8_1, 1, 8, 8
    pass_fours wick_helium_pass_i8_1_16_1, 1, 16, 8
    pass_pairs wick_helium_pass_i8_2_32_1, 2, 1, 32, 8

.macro passes names:vararg
    .irp name, \names
        .word wick_helium_pass_\name
    .endr
.endm

table wick_helium_passes_i8
    passes i8_1_0_1, i8_2_0_1, i8_3_0_1, i8_1_0_0, i8_2_0_0, i8_3_0_0
    passes i8_1_8_1, i8_2_0_1, i8_3_0_1, i8_1_0_0, i8_2_0_0, i8_3_0_0
    passes i8_1_16_1, i8_2_0_1, i8_3_0_1, i8_1_0_0, i8_2_0_0, i8_3_0_0
    passes i8_1_0_1, i8_2_32_1, i8_3_0_1, i8_1_0_0, i8_2_0_0, i8_3_0_0
    passes i8_1_0_1, i8_2_64_1, i8_3_0_1, i8_1_0_0, i8_2_64_0, i8_3_0_0

table wick_helium_passes_i16
    passes i16_1_0_1, i16_2_0_1, i16_3_0_1, i16_1_0_0, i16_2_0_0, i16_3_0_0

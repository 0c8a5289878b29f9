#include "wick_helium_asm.inc"

    sums_fields
    fields WEIGHTS

routine wick_helium_pause
    str r7, [r11, #WEIGHTS]
    bx lr

    .set NEXT_FIELD, 0
    fields LEFT_ROW, ROWS_LEFT, ROW_STEP, FIRST_COLUMN, SECOND_COLUMN, DEPTH, MULTIPLIER, SHIFT
    fields RESULT_ZERO, RESULT, RESULT_STEP, SECOND_RESULT

/* Leaves the code in \high. r0: the multiplier    r1: the shift    r2: the zero point */
.macro rescale_wide low, high, bits
    umull \low, r3, \low, r0
    mla \high, \high, r0, r3
    sqrshrl \low, \high, #64, r1
    sqshll \low, \high, #32
    qadd \high, \high, r2
    ssat \high, #\bits, \high
.endm

/* Two rows by two columns take one load for each multiply. A lone row serves as both.
 * r0, r1: the rows    r2, r3: the columns    r4 to r11: the sums    r12: the arguments */
.macro column_dots bits, store
entry wick_helium_column_dots_i\bits
    push {r4-r11, lr}
    mov r12, r0
1:  ldm r12, {r0, r4, r5}
    ldrd r2, r3, [r12, #FIRST_COLUMN]
    ldr lr, [r12, #DEPTH]
    add r6, r0, r5, lsl #1
    subs r4, #2
    strd r6, r4, [r12, #LEFT_ROW]
    add r1, r0, r5
    it lt
    movlt r1, r0
    .irp half, r4, r5, r6, r7, r8, r9, r10, r11
        mov \half, #0
    .endr
    vldrh.u16 q0, [r0], #16
    dlstp.16 lr, lr
2:  vldrh.u16 q2, [r2], #16
    vmlaldava.s16 r4, r5, q0, q2
    vldrh.u16 q3, [r3], #16
    vmlaldava.s16 r6, r7, q0, q3
    vldrh.u16 q1, [r1], #16
    vmlaldava.s16 r8, r9, q1, q2
    vldrh.u16 q0, [r0], #16
    vmlaldava.s16 r10, r11, q1, q3
    letp lr, 2b
    ldrd r0, r1, [r12, #MULTIPLIER]
    ldr r2, [r12, #RESULT_ZERO]
    rescale_wide r4, r5, \bits
    rescale_wide r6, r7, \bits
    rescale_wide r8, r9, \bits
    rescale_wide r10, r11, \bits
    ldrd r0, r1, [r12, #RESULT]
    ldr r2, [r12, #SECOND_RESULT]
    ldr r3, [r12, #ROWS_LEFT]
    \store r5, [r0]
    \store r7, [r0, r2]
    cmp r3, #0
    blt 3f
    add r0, r1
    \store r9, [r0]
    \store r11, [r0, r2]
    add r0, r1
    str r0, [r12, #RESULT]
    bgt 1b
3:  pop {r4-r11, pc}
.endm

    column_dots 8, strb
    column_dots 16, strh

entry wick_helium_four_dots
    push {r4-r11, lr}
    .irp half, r4, r5, r6, r7, r8, r9, r10, r11
        mov \half, #0
    .endr
    dls lr, r3
1:  vldrh.u16 q0, [r1], #16
    .irp sum, "r4, r5", "r6, r7", "r8, r9", "r10, r11"
        vldrb.s16 q1, [r2], #8
        vmlaldava.s16 \sum, q0, q1
    .endr
    le lr, 1b
    stm r0, {r4-r11}
    pop {r4-r11, pc}

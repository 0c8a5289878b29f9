/* r0: the sums      r1: the input      r2: rows      r3: columns      r4: the step between rows */
#include "wick_helium_asm.inc"

.macro begin_matrix name
entry \name
    push {r4-r6, lr}
    ldm r0, {r0-r4}
1:  mov r5, r1
.endm

/* Sums of 256 codes fit in 16 bits. */
    begin_matrix wick_helium_add_columns_i8
    vmov.i16 q1, #0
    dls lr, r2
2:  vldrb.s16 q0, [r5]
    vadd.i16 q1, q1, q0
    add r5, r4
    le lr, 2b
    vld20.32 {q2, q3}, [r0]
    vmovlb.s16 q0, q1
    vld21.32 {q2, q3}, [r0]
    vmovlt.s16 q1, q1
    adds r1, #8
    vadd.i32 q2, q2, q0
    subs r3, #8
    vadd.i32 q3, q3, q1
    store_pair q2, q3, r0
    bgt 1b
    pop {r4-r6, pc}

    begin_matrix wick_helium_add_columns_i16
    vldrw.u32 q2, [r0]
    dls lr, r2
    vldrw.u32 q3, [r0, #16]
2:  vldrh.s32 q0, [r5]
    vadd.i32 q2, q2, q0
    vldrh.s32 q1, [r5, #8]
    vadd.i32 q3, q3, q1
    add r5, r4
    le lr, 2b
    vstrw.32 q2, [r0], #16
    adds r1, #16
    vstrw.32 q3, [r0], #16
    subs r3, #8
    bgt 1b
    pop {r4-r6, pc}

.irp bits, 8, 16
    begin_matrix wick_helium_add_rows_i\bits
    ldr r6, [r0]
    dlstp.\bits lr, r3
2:  load_codes q0, r5, \bits, \bits
    vaddva.s\bits r6, q0
    letp lr, 2b
    add r1, r4
    subs r2, #1
    str r6, [r0], #4
    bne 1b
    pop {r4-r6, pc}
.endr

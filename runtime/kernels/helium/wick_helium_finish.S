/* Finishers. They take the first seven fields of wick_helium_sums in r0-r6 and their constants at
 * r7, and keep r8-r11. Even and odd channels are worked apart, since narrowing interleaves them. */
#include "wick_helium_asm.inc"

    sums_fields

.macro store_results store, from, step
    .if \step
        \store \from, [r1], #\step
    .else
        \store \from, [r1]
        add r1, r2
    .endif
.endm

.macro narrow_and_store from, step, bits, predicate
    .if \bits == 8
        vqmovnb.s16 \from, \from
        .ifnb \predicate
            vpst
        .endif
        store_results vstrb\predicate\().16, \from, \step
    .else
        .ifnb \predicate
            vpst
        .endif
        store_results vstrh\predicate\().16, \from, \step
    .endif
.endm

.macro next_row
    add r1, r6
    subs r4, #1
    bne 1b
    bx r12
.endm

/* The narrowing of one pixel overlaps the multiplies of the next. This leaves the last in q2. */
.macro short_loop step, reloads
1:  load_pair q0, q1, r0
    vqrdmlash.s32 q0, q4, r3
    vqrdmlash.s32 q1, q5, r3
    vqmovnb.s32 q2, q0
    vqmovnt.s32 q2, q1
    wls lr, r5, 3f
2:  .if \reloads
        load_pair q4, q5, r7
    .endif
    vld20.32 {q0, q1}, [r0]
    .if \step == 0
        add r1, r2
    .endif
    vld21.32 {q0, q1}, [r0]!
    vqrdmlash.s32 q0, q4, r3
    vqmovnb.s16 q3, q2
    vqrdmlash.s32 q1, q5, r3
    vqmovnb.s32 q2, q0
    .if \step
        vstrb.16 q3, [r1], #\step
    .else
        vstrb.16 q3, [r1]
    .endif
    vqmovnt.s32 q2, q1
    le lr, 2b
3:
.endm

/* A rounding multiply by 2^(31 - s) is a rounding shift by s that also adds the zero point. */
.macro twice_loop multiply, step, bits, reloads
1:  load_pair q0, q1, r0
    \multiply q0, q0, q4
    \multiply q3, q1, q5
    vqrdmlash.s32 q0, q6, r3
    vqrdmlash.s32 q3, q7, r3
    vqmovnb.s32 q2, q0
    wls lr, r5, 3f
2:  vld20.32 {q0, q1}, [r0]
    vqmovnt.s32 q2, q3
    vld21.32 {q0, q1}, [r0]!
    .if \reloads
        load_pair q4, q5, r7
        load_pair q6, q7, r7
    .endif
    \multiply q0, q0, q4
    .if \bits == 8
        vqmovnb.s16 q2, q2
        vqrdmlash.s32 q0, q6, r3
        store_results vstrb.16, q2, \step
    .else
        store_results vstrh.16, q2, \step
        vqrdmlash.s32 q0, q6, r3
    .endif
    \multiply q3, q1, q5
    vqmovnb.s32 q2, q0
    vqrdmlash.s32 q3, q7, r3
    le lr, 2b
3:  vqmovnt.s32 q2, q3
.endm

/* r1 trails the output by a step. */
routine wick_helium_finish_short
    vld20.32 {q4, q5}, [r7]
    mov r12, lr
    vld21.32 {q4, q5}, [r7]!
    subs r5, #1
    subs r1, r2
    short_loop 0, 0
    add r1, r2
    vqmovnb.s16 q2, q2
    vstrb.16 q2, [r1]
    next_row

.macro finish_twice name, step, multiply, bits=8
routine \name
    vld20.32 {q4, q5}, [r7]
    mov r12, lr
    vld21.32 {q4, q5}, [r7]!
    subs r5, #1
    load_pair q6, q7, r7
    twice_loop \multiply, \step, \bits, 0
    narrow_and_store q2, \step, \bits
    next_row
.endm

/* As wick_helium_finish_channels, but faster, for results with no clamp. */
.macro finish_vector name, multiply, reloads, bits=8
routine \name
    vld20.32 {q4, q5}, [r7]
    mov r12, lr
    vld21.32 {q4, q5}, [r7]!
    sub r5, r8, #1
    ldm r11, {r0-r3}
    lsrs r5, #3
    .ifb \multiply
        short_loop 8, \reloads
    .else
        load_pair q6, q7, r7
        twice_loop \multiply, \bits, \bits, \reloads
    .endif
    sub r8, r8, r5, lsl #3
    .if \reloads == 0
        subs r7, #64
    .endif
    vctp.16 r8
    narrow_and_store q2, \bits, \bits, t
    str r1, [r11, #OUTPUT]
    bx r12
.endm

.macro finish_any name, double, bits
routine \name
    load_pair q2, q3, r7
    load_pair q4, q5, r7
    load_pair q6, q7, r7
    mov r12, lr
1:  dls lr, r5
2:  load_pair q0, q1, r0
    vqshl.s32 q0, q0, q2
    .if \double
        vqshl.s32 q1, q1, q3
        vqrdmulh.s32 q0, q0, q4
        vqrdmulh.s32 q1, q1, q5
        ties_away q0, vrshl.s32 q0, q0, q6
        ties_away q1, vrshl.s32 q1, q1, q7
    .else
        vqshl.s32 q1, q1, q3
        vqdmulh.s32 q0, q0, q4
        vqdmulh.s32 q1, q1, q5
        vrshl.s32 q0, q0, q6
        vrshl.s32 q1, q1, q7
    .endif
    vqadd.s32 q0, q0, r3
    vqadd.s32 q1, q1, r3
    vqmovnb.s32 q0, q0
    vqmovnt.s32 q0, q1
    narrow_and_store q0, 0, \bits
    le lr, 2b
    next_row
.endm

/* Copies dense results from r0 to the output, clamped, and only the first r8 channels of each. */
.macro trim name, bits
routine \name
    ldrd r3, r10, [r11, #OUT_MIN]
    mov r12, lr
    vctp.16 r8
    vdup.16 q2, r3
    vdup.16 q3, r10
1:  dls lr, r5
    .if \bits == 8
2:      vldrb.s16 q0, [r0], #8
    .else
2:      vldrh.u16 q0, [r0], #16
    .endif
    vmax.s16 q0, q0, q2
    vpstt
    vmint.s16 q0, q0, q3
    .if \bits == 8
        store_results vstrbt.16, q0, 0
    .else
        store_results vstrht.16, q0, 0
    .endif
    le lr, 2b
    next_row
.endm

/* Stands in for a finisher where there is a clamp, or fewer than eight channels. */
routine wick_helium_finish_trimmed
    push {r0-r2, r4-r6, r12, lr}
    ldrd r2, r10, [r11, #GROUP_BYTES]
    mov r1, r0
    muls r5, r4
    ldr r12, [r10]
    movs r4, #1
    blx r12
    pop {r0-r2, r4-r6, r12, lr}
    ldr r10, [r10, #20]
    bx r10

/* Finishes the r8 adjacent sums of one pixel, and steps OUTPUT over their results. The constants
 * are at r7. If r6 is 0, all channels share one group's; else r7 steps over each. Keeps r9, r11. */
routine wick_helium_finish_channels
    push {r6, r7, r9, lr}
    ldr r9, [r11, #SUMS]
1:  ldr r1, [r11, #OUTPUT]
    ldrd r2, r3, [r11, #OUT_STEP]
    lsrs r5, r8, #3
    cbnz r6, 2f
    bne 3f
2:  movs r5, #1
3:  ldrd r4, r10, [r11, #TRIM_BELOW]
    mla r12, r5, r2, r1
    mov r0, r9
    add r9, r9, r5, lsl #5
    str r12, [r11, #OUTPUT]
    cmp r8, r4
    mov r4, #1
    call_finisher
    ldr r6, [sp]
    cbz r6, 4f
    subs r8, #8
    bgt 1b
    add sp, #8
    pop {r9, pc}
4:  ldr r7, [sp, #4]
    cmp r8, #8
    bls 5f
    ands r8, #7
    bne 1b
5:  add sp, #8
    pop {r9, pc}

entry wick_helium_finish_row
    enter
    mov r7, r1
    ldr r8, [r11, #LEFT]
    movs r6, #0
    bl wick_helium_finish_channels
    leave

.irp step, 0, 8, 16, 32, 64
    finish_twice wick_helium_finish_double_\step, \step, vqrdmulh.s32
.endr
    finish_twice wick_helium_finish_nearest, 0, vqdmulh.s32
    finish_twice wick_helium_finish_nearest_i16, 0, vqdmulh.s32, 16
    finish_any wick_helium_finish_any_double, 1, 8
    finish_any wick_helium_finish_any_double_i16, 1, 16
    finish_any wick_helium_finish_any_nearest, 0, 8
    finish_any wick_helium_finish_any_nearest_i16, 0, 16
    finish_vector wick_helium_finish_shared_double, vqrdmulh.s32, 0
    finish_vector wick_helium_finish_each_short, , 1
    finish_vector wick_helium_finish_each_double, vqrdmulh.s32, 1
    finish_vector wick_helium_finish_each_nearest, vqdmulh.s32, 1
    finish_vector wick_helium_finish_each_nearest_i16, vqdmulh.s32, 1, 16
    trim wick_helium_trim, 8
    trim wick_helium_trim_i16, 16

table wick_helium_finishers
.rept 5
    .word wick_helium_finish_short
.endr
    .word wick_helium_trim
.irp step, 0, 8, 16, 32, 64
    .word wick_helium_finish_double_\step
.endr
    .word wick_helium_trim
.irp form, nearest, any_double, any_nearest
    .rept 5
        .word wick_helium_finish_\form
    .endr
    .word wick_helium_trim
    .rept 5
        .word wick_helium_finish_\form\()_i16
    .endr
    .word wick_helium_trim_i16
.endr

table wick_helium_vector_finishers
.irp name, channels, shared_double, each_short, each_double, each_nearest, each_nearest_i16
    .word wick_helium_finish_\name
.endr

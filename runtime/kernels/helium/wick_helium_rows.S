/* r0: the input      r1: the output      r2: the count      r3: the constants
 * r4-r7: the numbers      r8-r10: the output's zero point and limits */
#include "wick_helium_asm.inc"

.macro begin_row name
entry \name
    push {r4-r10, lr}
    ldm r0, {r0-r10}
.endm

.macro end_row
    pop {r4-r10, pc}
.endm

/* Leaves the greatest code in every lane of q3, and 0 in r12. vmaxv reads only a code's bits. */
.macro find_top bits
    mov r12, #1 << (\bits - 1)
    mov r7, r0
    dlstp.\bits lr, r2
1:  load_codes q0, r7, \bits, \bits
    vmaxv.s\bits r12, q0
    letp lr, 1b
    vdup.32 q3, r12
    mov r12, #0
.endm

.macro end_exps
    vstrw.32 q1, [r1], #16
    letp lr, 2b
    mov r0, r12
    end_row
.endm

    begin_row wick_helium_exps_lite
    find_top 8
    dlstp.32 lr, r2
2:  vldrb.s32 q0, [r0], #4
    vsub.i32 q0, q3, q0
    vldrw.u32 q1, [r3, q0, uxtw #2]
    vrshr.s32 q2, q1, #12
    vaddva.s32 r12, q2
    end_exps

    begin_row wick_helium_exps_i8
    find_top 8
    dlstp.32 lr, r2
2:  vldrb.s32 q0, [r0], #4
    vsub.i32 q0, q3, q0
    vldrh.u32 q1, [r3, q0, uxtw #1]
    vaddva.s32 r12, q1
    end_exps

/* The rescaled distance, held within 0 to 65535, counts back from the curve's last point. */
.macro exps_i16 name, double
    begin_row \name
    vpush {d8, d9}
    find_top 16
    add r8, r3, #2
    movs r7, #127
    dlstp.32 lr, r2
2:  vldrh.s32 q0, [r0], #8
    vsub.i32 q0, q0, q3
    vqshl.s32 q0, r4
    rescale q0, r5, r6, \double
    vqabs.s32 q0, q0
    vqmovunb.s32 q0, q0
    vmvn q0, q0
    vmovlb.u16 q0, q0
    vshr.u32 q2, q0, #7
    vldrh.s32 q1, [r3, q2, uxtw #1]
    vdup.32 q4, r7
    vand q0, q0, q4
    vldrh.s32 q4, [r8, q2, uxtw #1]
    vsub.i32 q4, q4, q1
    vmul.i32 q4, q4, q0
    vrshr.s32 q4, q4, #7
    vadd.i32 q1, q1, q4
    vaddva.s32 r12, q1
    vstrw.32 q1, [r1], #16
    letp lr, 2b
    mov r0, r12
    vpop {d8, d9}
    end_row
.endm

.macro begin_results
    vdup.32 q2, r9
    vdup.32 q3, r10
    dlstp.32 lr, r2
.endm

.macro end_results shift, bits
    vrshl.s32 q0, \shift
    vqadd.s32 q0, q0, r8
    vmax.s32 q0, q0, q2
    vmin.s32 q0, q0, q3
    store_codes q0, r1, \bits, 32
    letp lr, 1b
    end_row
.endm

.macro shares name, multiply, bits
    begin_row wick_helium_\name\()_i\bits
    begin_results
1:  vldrw.u32 q0, [r0], #16
    \multiply q0, q0, r4
    end_results r5, \bits
.endm

.macro normalise from, to
    begin_row wick_helium_normalise_i\from\()_i\to
    begin_results
1:  vdup.32 q0, r5
    load_codes q1, r0, \from, 32
    vmla.s32 q0, q1, r4
    vldrw.u32 q1, [r3], #16
    vqrdmulh.s32 q0, q0, r6
    vmul.i32 q0, q0, q1
    vldrw.u32 q1, [r3], #16
    vadd.i32 q0, q0, q1
    end_results r7, \to
.endm

.macro moments bits
entry wick_helium_moments_i\bits
    push {r4-r6, lr}
    movs r4, #0
    movs r5, #0
    movs r6, #0
    dlstp.16 lr, r1
1:  load_codes q0, r0, \bits, 16
    vsub.i16 q0, q0, r2
    vmlaldava.s16 r4, r5, q0, q0
    vaddva.s16 r6, q0
    letp lr, 1b
    stm r3, {r4-r6}
    pop {r4-r6, pc}
.endm

    exps_i16 wick_helium_exps_nearest, 0
    exps_i16 wick_helium_exps_double, 1
.irp bits, 8, 16
    shares share, vmul.i32, \bits
    shares share_lite, vqrdmulh.s32, \bits
    normalise \bits, 8
    normalise \bits, 16
    moments \bits
.endr

table wick_helium_normalisers
    .word wick_helium_normalise_i8_i8, wick_helium_normalise_i8_i16
    .word wick_helium_normalise_i16_i8, wick_helium_normalise_i16_i16

/* r0: the input's share of the first gate      r5: the state's      r7: the bytes between gates
 * r1, r2: the old h and c      r3, r4: the new      r6: the curves      r11: the params
 * r8-r10, r12 and q0-q3 are for passing values. */
#include "wick_helium_asm.inc"

    .set INPUT, 0
    .set KEEP, 12
    .set ADD, 24
    .set CELL, 36
    .set HIDDEN, 48
    .set CELL_LIMIT, 60
    .set ZERO_POINT, 64
    .set TANH_CURVE, 2 * 513

.macro apply x, which, double
    ldrd r8, r9, [r11, #\which]
    ldr r10, [r11, #\which + 8]
    vqshl.s32 \x, r8
    rescale \x, r9, r10, \double
.endm

.macro saturate x
    vqmovnb.s32 \x, \x
    vmovlb.s16 \x, \x
.endm

/* Leaves in q0 the gate's input, given the state's share of it in q1. */
.macro add_input gate, lite
    load_gate q0, r0, \gate
    apply q0, INPUT, \lite
    vqadd.s32 q0, q0, q1
    saturate q0
.endm

/* A widening load takes only a low register, so the base moves there and back. */
.macro load_gate to, base, gate
    .rept \gate
        add \base, r7
    .endr
    vldrh.s32 \to, [\base]
    .rept \gate
        subs \base, r7
    .endr
.endm

/* The curve at r12 for the 16-bit q0. */
.macro interpolate to
    add r12, #512
    vshr.s32 q1, q0, #7
    add r8, r12, #2
    vshl.i32 q1, q1, #1
    vmov.i32 q3, #127
    vldrh.s32 \to, [r12, q1]
    vand q0, q0, q3
    vldrh.s32 q2, [r8, q1]
    vsub.i32 q2, q2, \to
    vmul.i32 q2, q2, q0
    vrshr.s32 q2, q2, #7
    vadd.i32 \to, \to, q2
.endm

/* TensorFlow Lite's points at |q0|, which has \bits bits between two of them, or \top past them. */
.macro between_points to, bits, top
    vqabs.s32 q3, q0
    movs r9, #254
    vshr.u32 q1, q3, #\bits
    vdup.32 q2, r9
    vcmp.u32 hi, q1, q2
    vmin.u32 q1, q1, q2
    add r8, r6, #2
    vshl.i32 q2, q1, #\bits
    vsub.i32 q3, q3, q2
    vldrh.u32 \to, [r6, q1, uxtw #1]
    vldrh.u32 q2, [r8, q1, uxtw #1]
    vsub.i32 q2, q2, \to
    vmul.i32 q2, q2, q3
    movw r9, #(\top) & 0xffff
    vshl.i32 \to, \to, #\bits
    movt r9, #(\top) >> 16
    vadd.i32 \to, \to, q2
    vpst
    vdupt.32 \to, r9
.endm

.macro triple
    mov r8, #3
    vmul.i32 q0, q0, r8
.endm

.macro sigmoid_gate to, gate, lite
    load_gate q1, r5, \gate
    add_input \gate, \lite
    .if \lite
        triple
        between_points \to, 9, 0x7fff << 10
        vmov.i32 q1, #32768
        vrshr.s32 \to, \to, #10
        vpt.s32 lt, q0, zr
        vsubt.i32 \to, q1, \to
    .else
        mov r12, r6
        interpolate \to
    .endif
.endm

.macro tanh to, lite
    .if \lite
        between_points \to, 8, 0xffff << 8
        mov r8, #32768
        vrshr.s32 \to, \to, #8
        vsub.i32 \to, \to, r8
        vpt.s32 lt, q0, zr
        vnegt.s32 \to, \to
    .else
        addw r12, r6, #TANH_CURVE
        interpolate \to
    .endif
.endm

.macro tanh_gate to, lite
    add_input 2, \lite
    .if \lite
        triple
    .endif
    tanh \to, \lite
.endm

.macro begin_cell name
entry \name
    enter
    ldm r0, {r0-r7, r11}
    lsr r8, r7, #1
    dlstp.32 lr, r8
1:
.endm

/* Stores q4 as the new h. */
.macro end_cell bits
    ldr r8, [r11, #ZERO_POINT]
    adds r0, #8
    vqadd.s32 q4, q4, r8
    adds r5, #8
    vqmovnb.s32 q4, q4
    .if \bits == 8
        vqmovnb.s16 q4, q4
    .endif
    store_codes q4, r3, \bits, 32
    letp lr, 1b
    leave
.endm

.macro lstm lite, bits
    begin_cell wick_helium_lstm_\lite\()_i\bits
    sigmoid_gate q4, 0, \lite
    load_gate q1, r5, 2
    tanh_gate q5, \lite
    vmul.i32 q4, q4, q5
    apply q4, ADD, \lite
    saturate q4
    sigmoid_gate q5, 1, \lite
    vldrh.s32 q0, [r2], #8
    vmul.i32 q0, q0, q5
    apply q0, KEEP, \lite
    saturate q0
    ldr r8, [r11, #CELL_LIMIT]
    vadd.i32 q0, q0, q4
    saturate q0
    vdup.32 q1, r8
    vmin.s32 q0, q0, q1
    vneg.s32 q1, q1
    vmax.s32 q0, q0, q1
    vstrh.32 q0, [r4], #8
    apply q0, CELL, 0
    .if \lite == 0
        saturate q0
    .endif
    tanh q5, \lite
    sigmoid_gate q4, 3, \lite
    vmul.i32 q4, q4, q5
    apply q4, HIDDEN, \lite
    end_cell \bits
.endm

.macro gru lite, bits
    begin_cell wick_helium_gru_\lite\()_i\bits
    sigmoid_gate q4, 0, \lite
    load_gate q1, r5, 2
    vmul.i32 q1, q1, q4
    vrshr.s32 q1, q1, #15
    tanh_gate q5, \lite
    sigmoid_gate q6, 1, \lite
    ldr r8, [r11, #ZERO_POINT]
    load_codes q4, r1, \bits, 32
    vmov.i32 q0, #32768
    vsub.i32 q4, q4, r8
    vmul.i32 q4, q4, q6
    vsub.i32 q0, q0, q6
    vmul.i32 q0, q0, q5
    apply q4, KEEP, \lite
    apply q0, ADD, \lite
    vqadd.s32 q4, q4, q0
    vrshr.s32 q4, q4, #8
    end_cell \bits
.endm

.irp lite, 0, 1
    .irp bits, 8, 16
        gru \lite, \bits
        lstm \lite, \bits
    .endr
.endr

table wick_helium_cells
.irp name, gru_0, gru_1, lstm_0, lstm_1
    .word wick_helium_\name\()_i8, wick_helium_\name\()_i16
.endr

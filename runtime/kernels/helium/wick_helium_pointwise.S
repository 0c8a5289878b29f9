/* r0: the output      r1, r2: the inputs      r12: the elements of a span */
#include "wick_helium_asm.inc"

    .set NEXT_FIELD, 32
    fields COUNT, NUMBERS, CONSTANTS

.macro begin_spans name, numbers:vararg
entry \name
    enter
    ldrd r12, r3, [r11, #COUNT]
    .ifnb \numbers
        ldm r3, {\numbers}
    .endif
.endm

.macro each_span
    ldm r11, {r0-r2}
1:
.endm

.macro end_spans
    vldrw.u32 q0, [r11]
    vldrw.u32 q1, [r11, #16]
    vadd.i32 q0, q0, q1
    vstrw.32 q0, [r11]
    ldm r11, {r0-r2, lr}
    cmp lr, #0
    bne 1b
    leave
.endm

/* The clamp and store of four results overlap the multiplies of the next four. */
.macro add_codes bits
    begin_spans wick_helium_add_i\bits, r3-r8
    vdup.32 q4, r3
    sub r12, #1
    vdup.32 q5, r7
    and r3, r12, #3
    vdup.32 q6, r8
    adds r3, #1
    lsr r12, #2
    vctp.32 r3
    each_span
    load_codes q0, r1, \bits, 32
    vmlas.s32 q0, q4, r5
    load_codes q1, r2, \bits, 32
    vmla.s32 q0, q1, r4
    vqdmulh.s32 q2, q0, r6
    wls lr, r12, 3f
2:  load_codes q0, r1, \bits, 32
    vmax.s32 q2, q2, q5
    load_codes q1, r2, \bits, 32
    vmlas.s32 q0, q4, r5
    vmin.s32 q2, q2, q6
    vmla.s32 q0, q1, r4
    store_codes q2, r0, \bits, 32
    vqdmulh.s32 q2, q0, r6
    le lr, 2b
3:  vmax.s32 q2, q2, q5
    vmin.s32 q2, q2, q6
    vpst
    store_codes q2, r0, \bits, 32, t
    end_spans
.endm

.macro load_factors bits
    load_codes q0, r1, \bits, 16
    vsub.i16 q0, q0, r3
    load_codes q1, r2, \bits, 16
    vsub.i16 q1, q1, r4
    vmullb.s16 q2, q0, q1
.endm

/* Eight results are narrowed, clamped and stored among the multiplies of the next eight. */
.macro multiply_codes name, first, bits
    begin_spans wick_helium_multiply_\name\()_i\bits, r3-r9
    vdup.32 q4, r6
    sub r12, #1
    vdup.16 q5, r8
    and r6, r12, #7
    vdup.16 q6, r9
    adds r6, #1
    lsr r12, #3
    vctp.16 r6
    each_span
    load_factors \bits
    vmullt.s16 q3, q0, q1
    \first q2, q2, r5
    \first q3, q3, r5
    vqrdmlash.s32 q2, q4, r7
    vqrdmlash.s32 q3, q4, r7
    vqmovnb.s32 q7, q2
    wls lr, r12, 3f
2:  load_factors \bits
    vqmovnt.s32 q7, q3
    vmullt.s16 q3, q0, q1
    \first q2, q2, r5
    vmax.s16 q7, q7, q5
    vqrdmlash.s32 q2, q4, r7
    vmin.s16 q7, q7, q6
    \first q3, q3, r5
    store_codes q7, r0, \bits, 16
    vqrdmlash.s32 q3, q4, r7
    vqmovnb.s32 q7, q2
    le lr, 2b
3:  vqmovnt.s32 q7, q3
    vmax.s16 q7, q7, q5
    vmin.s16 q7, q7, q6
    vpst
    store_codes q7, r0, \bits, 16, t
    end_spans
.endm

.macro extreme name, operation, bits
    begin_spans wick_helium_\name\()_i\bits
    each_span
    dlstp.\bits lr, r12
2:  load_codes q0, r1, \bits, \bits
    load_codes q1, r2, \bits, \bits
    \operation\().s\bits q0, q0, q1
    store_codes q0, r0, \bits, \bits
    letp lr, 2b
    end_spans
.endm

.macro clamp bits
    begin_spans wick_helium_clamp_i\bits, r4, r5
    vdup.\bits q2, r4
    vdup.\bits q3, r5
    each_span
    dlstp.\bits lr, r12
2:  load_codes q0, r1, \bits, \bits
    vmax.s\bits q0, q0, q2
    vmin.s\bits q0, q0, q3
    store_codes q0, r0, \bits, \bits
    letp lr, 2b
    end_spans
.endm

    begin_spans wick_helium_table_i8
    ldr r3, [r11, #CONSTANTS]
    each_span
    dlstp.8 lr, r12
2:  vldrb.u8 q0, [r1], #16
    vldrb.u8 q1, [r3, q0]
    vstrb.8 q1, [r0], #16
    letp lr, 2b
    end_spans

    begin_spans wick_helium_table_widening
    ldr r3, [r11, #CONSTANTS]
    each_span
    dlstp.16 lr, r12
2:  vldrb.u16 q0, [r1], #8
    vldrh.u16 q1, [r3, q0, uxtw #1]
    vstrh.16 q1, [r0], #16
    letp lr, 2b
    end_spans

/* The two points are weighted by 128 - f and f, since their difference may need 17 bits. */
    begin_spans wick_helium_table_i16
    ldr r3, [r11, #CONSTANTS]
    mov r5, #256
    adds r4, r3, #2
    vmov.i16 q6, #127
    vmov.i16 q7, #128
    each_span
    add lr, r12, #7
    mov r6, r12
    lsr lr, #3
2:  vldrh.u16 q0, [r1], #16
    vshr.s16 q1, q0, #7
    vadd.i16 q1, q1, r5
    vldrh.u16 q2, [r3, q1, uxtw #1]
    vand q0, q0, q6
    vldrh.u16 q3, [r4, q1, uxtw #1]
    vsub.i16 q1, q7, q0
    vmullb.s16 q4, q2, q1
    vmullb.s16 q5, q3, q0
    vmullt.s16 q2, q2, q1
    vadd.i32 q4, q4, q5
    vmullt.s16 q3, q3, q0
    vrshrnb.i32 q4, q4, #7
    vadd.i32 q2, q2, q3
    vrshrnt.i32 q4, q2, #7
    vctp.16 r6
    subs r6, #8
    vpst
    vstrht.16 q4, [r0], #16
    le lr, 2b
    end_spans

/* The fronts of wick_helium_arithmetic write whole vectors of sums. */
.macro widen bits
    begin_spans wick_helium_widen_i\bits, r4, r5
    add r12, #3
    each_span
    lsr lr, r12, #2
2:  load_codes q0, r1, \bits, 32
    vsub.i32 q0, q0, r4
    vstrw.32 q0, [r0], #16
    le lr, 2b
    end_spans
.endm

.macro product bits
    begin_spans wick_helium_product_i\bits, r4, r5
    add r12, #7
    each_span
    lsr lr, r12, #3
2:  load_codes q0, r1, \bits, 16
    vsub.i16 q0, q0, r4
    load_codes q1, r2, \bits, 16
    vsub.i16 q1, q1, r5
    vmullb.s16 q2, q0, q1
    vmullt.s16 q3, q0, q1
    store_pair q2, q3, r0
    le lr, 2b
    end_spans
.endm

.macro sum name, double, bits
    begin_spans wick_helium_\name\()_i\bits, r3-r10
    add r12, #3
    each_span
    lsr lr, r12, #2
2:  load_codes q0, r1, \bits, 32
    vsub.i32 q0, q0, r3
    load_codes q1, r2, \bits, 32
    vshl.s32 q0, r5
    vsub.i32 q1, q1, r4
    rescale q0, r6, r7, \double
    vshl.s32 q1, r5
    rescale q1, r8, r9, \double
    vmla.s32 q0, q1, r10
    vstrw.32 q0, [r0], #16
    le lr, 2b
    end_spans
.endm

.macro prelu name, double, bits
    begin_spans wick_helium_\name\()_i\bits, r3-r10
    add r12, #3
    each_span
    lsr lr, r12, #2
2:  load_codes q2, r1, \bits, 32
    vsub.i32 q2, q2, r3
    load_codes q1, r2, \bits, 32
    vsub.i32 q1, q1, r4
    vmul.i32 q1, q1, q2
    vmov q0, q2
    vqshl.s32 q0, r5
    vqshl.s32 q1, r8
    rescale q0, r6, r7, \double
    rescale q1, r9, r10, \double
    vcmp.s32 ge, q2, zr
    vpsel q0, q0, q1
    vstrw.32 q0, [r0], #16
    le lr, 2b
    end_spans
.endm

.irp bits, 8, 16
    prelu nearest_prelu, 0, \bits
    prelu double_prelu, 1, \bits
    add_codes \bits
    multiply_codes double, vqrdmulh.s32, \bits
    multiply_codes nearest, vqdmulh.s32, \bits
    extreme minimum, vmin, \bits
    extreme maximum, vmax, \bits
    clamp \bits
    widen \bits
    product \bits
    sum nearest_sum, 0, \bits
    sum double_sum, 1, \bits
.endr

table wick_helium_extremes
.irp name, minimum, maximum, clamp
    .word wick_helium_\name\()_i8, wick_helium_\name\()_i16
.endr

table wick_helium_fronts
.irp name, widen, product, nearest_sum, double_sum, nearest_prelu, double_prelu
    .word wick_helium_\name\()_i8, wick_helium_\name\()_i16
.endr

table wick_helium_multipliers
.irp name, double, nearest
    .word wick_helium_multiply_\name\()_i8, wick_helium_multiply_\name\()_i16
.endr

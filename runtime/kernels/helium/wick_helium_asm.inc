/* What the Helium assembly files share.
 *
 * An entry point follows the AAPCS and takes a pointer to a block of arguments, which stays in r11.
 * The routines that it calls follow no convention: each states the registers that it takes. */
    .syntax unified
/* A soft float ABI turns Helium off, and each assembler has its own way to turn it on. */
#ifdef __clang__
    .cpu cortex-m55
#else
    .arch armv8.1-m.main
    .arch_extension mve
#endif
    .thumb

/* Each routine has its own section, so that the linker can drop it. */
.macro routine name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
.endm

/* A routine that C calls. Start-up code that was built for a soft float ABI leaves Helium off, so
 * under that ABI these turn it on, unless it is in use already or the code is unprivileged. */
.macro entry name
routine \name
#ifndef __ARM_FEATURE_MVE
    mrs r12, control
    tst r12, #5
    bne .Lready\@
    push {r0, r1}
    mov r0, #0xe000e000
    ldr r1, [r0, #0xd88] /* CPACR */
    orr r1, #0xf << 20
    str r1, [r0, #0xd88]
    dsb
    isb
    pop {r0, r1}
.Lready\@:
#endif
.endm

.macro table name
    .section .rodata.\name, "a", %progbits
    .balign 4
    .global \name
    .type \name, %object
\name:
.endm

.macro enter
    push {r3-r11, lr}
    vpush {d8-d15}
    mov r11, r0
.endm

.macro leave
    vpop {d8-d15}
    pop {r3-r11, pc}
.endm

/* Names the next fields of a C struct, each one word long, from the offset NEXT_FIELD on. */
.macro fields names:vararg
    .irp name, \names
        .set \name, NEXT_FIELD
        .set NEXT_FIELD, NEXT_FIELD + 4
    .endr
.endm

/* wick_helium_sums, with which the arguments of a kernel that uses `finish_group` begin. */
.macro sums_fields
    .set NEXT_FIELD, 0
    fields SUMS, OUTPUT, OUT_STEP, OUT_ZERO, OUT_ROWS, OUT_WIDTH, OUT_SKIP, LEFT, TRIM_BELOW, FINISH
    fields GROUP_BYTES, FINISHERS, OUT_MIN, OUT_MAX, TRIMMED
.endm

.macro load_pair even, odd, from
    vld20.32 {\even, \odd}, [\from]
    vld21.32 {\even, \odd}, [\from]!
.endm

.macro store_pair even, odd, to
    vst20.32 {\even, \odd}, [\to]
    vst21.32 {\even, \odd}, [\to]!
.endm

/* Runs a rounding shift of \x, with ties away from zero. */
.macro ties_away x, shift:vararg
    vpt.s32 lt, \x, zr
    vqnegt.s32 \x, \x
    \shift
    vpst
    vnegt.s32 \x, \x
.endm

/* Multiplies and shifts as the two ANY forms do, but by scalars. */
.macro rescale x, multiplier, shift, double
    .if \double
        vqrdmulh.s32 \x, \x, \multiplier
        ties_away \x, vrshl.s32 \x, \shift
    .else
        vqdmulh.s32 \x, \x, \multiplier
        vrshl.s32 \x, \shift
    .endif
.endm

/* Load and store codes of \bits bits in lanes of \lanes bits, and step over them. */
.macro load_codes to, from, bits, lanes
    .if \bits == 8
        vldrb.s\lanes \to, [\from], #128 / \lanes
    .else
        vldrh.s\lanes \to, [\from], #256 / \lanes
    .endif
.endm

.macro store_codes from, to, bits, lanes, predicate
    .if \bits == 8
        vstrb\predicate\().\lanes \from, [\to], #128 / \lanes
    .else
        vstrh\predicate\().\lanes \from, [\to], #256 / \lanes
    .endif
.endm

/* The next int8 weights at r7, for inputs of \bits bits. */
.macro load_weights to, bits
    .if \bits == 8
        vldrb.u8 \to, [r7], #16
    .else
        vldrb.s16 \to, [r7], #8
    .endif
.endm

.macro multiply sum, x, weights, bits
    .if \bits == 8
        vmladava.s8 \sum, \x, \weights
    .else
        vmladava.s16 \sum, \x, \weights
    .endif
.endm

/* Turns the sums of eight channels into results, with the constants at r7, which it steps over.
 * Keeps only r11. Ends with the number of channels left in r9, compared with 0. */
.macro finish_group
    ldm r11, {r0-r6, r8-r10}
    ldr r12, [r11, #GROUP_BYTES]
    cmp r8, r9
    sub r9, r8, #8
    add r12, r1
    str r12, [r11, #OUTPUT]
    str r9, [r11, #LEFT]
    call_finisher
    cmp r9, #0
.endm

/* Calls r10, or if the flags say "less", the finisher that clamps and masks. */
.macro call_finisher
    it lt
    ldrlt r10, [r11, #TRIMMED]
    blx r10
.endm

#include "../wick_common.h"
#if WICK_HAS_DSP
#include "wick_dsp_asm.inc"

.set offset, 0                  /* wick_area */
field IN
field CHANNELS
field COLUMNS
field COLUMN_STEP
field ROWS
field ROW_STEP

/* Runs `start`, `pixel` and `end` over each eight channels of the area at r0.
 * r1 is the result and r2 to r5 the running values; `pixel` finds the codes in r6 and r7. */
.macro over_area name, start, pixel, end
begin \name
    push {r4-r11, lr}
    ldr r8, [r0, #IN]
    ldr r9, [r0, #CHANNELS]
    ldr r10, [r0, #COLUMN_STEP]
    ldr r2, [r0, #COLUMNS]
    ldr r3, [r0, #ROW_STEP]
    add r9, r8
    mls r3, r2, r10, r3
    push {r3}                   /* from a row's end to the next row */
1:  \start
    ldr r11, [r0, #ROWS]
    ldr r12, [r0, #COLUMNS]
    mov lr, r8
2:  ldr r6, [lr]
    ldr r7, [lr, #4]
    \pixel
    add lr, r10
    subs r12, #1
    bne 2b
    ldr r12, [r0, #COLUMNS]
    ldr r6, [sp]
    add lr, r6
    subs r11, #1
    bne 2b
    \end
    add r8, #8
    cmp r8, r9
    blo 1b
    pop {r3-r11, pc}
finish \name
.endm

/* The sums have 16 bits, which is why an area is limited. */
.macro start_sums
    .irp sums, r2, r3, r4, r5
    movs \sums, #0
    .endr
.endm

.macro add_pixel
    sxtab16 r2, r2, r6
    sxtab16 r3, r3, r6, ror #8
    sxtab16 r4, r4, r7
    sxtab16 r5, r5, r7, ror #8
.endm

.macro add_to_totals even, odd
    ldm r1, {r6, r7, r11, r12}
    sxtah r6, r6, \even
    sxtah r7, r7, \odd
    add r11, r11, \even, asr #16
    add r12, r12, \odd, asr #16
    stm r1!, {r6, r7, r11, r12}
.endm

.macro end_sums
    add_to_totals r2, r3
    add_to_totals r4, r5
.endm

.macro start_maxima
    ldm r1, {r2, r3}
.endm

.macro maximise_pixel
    ssub8 r4, r2, r6
    sel r2, r2, r6
    ssub8 r4, r3, r7
    sel r3, r3, r7
.endm

.macro end_maxima
    stm r1!, {r2, r3}
.endm

over_area wick_dsp_add_area, start_sums, add_pixel, end_sums
over_area wick_dsp_maximise_area, start_maxima, maximise_pixel, end_maxima

#endif

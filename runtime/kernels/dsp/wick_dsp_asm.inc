/* What the DSP assembly files share. */
#include "../scalar/wick_scalar_asm.inc"

/* Applies a wick_exact_record, whose third word is `shift`, to `sum`, which is already times 4. */
.macro requantise_exact sum, multiplier, offset, shift, spare, bytes=1
    and \spare, \shift, \sum, asr #31
    smmla \sum, \sum, \multiplier, \offset
    sub \sum, \sum, \spare, lsr #8
    asr \sum, \sum, \shift
    ssat \sum, #8 * \bytes, \sum
.endm

/* Makes four times the sums of two channels. Unless they were `split`, `odd` holds even + 256 * odd. */
.macro times_four split, even, odd
    .if \split
    lsl \odd, \odd, #2
    .else
    sub \odd, \even
    asr \odd, \odd, #6
    .endif
    lsl \even, \even, #2
.endm

/* Applies any wick_exact_record, the next at `records`, to plain sums. Takes r2 to r5, and saturates
 * to 16 bits. */
.macro requantise_any records, sums:vararg
    ldm \records!, {r2-r4}
    movs r5, #2
    add r5, r5, r4, lsr #16
    uxth r4, r4
    .irp sum, \sums
    lsl \sum, \sum, r5
    .endr
    .irp sum, \sums
    requantise_exact \sum, r2, r3, r4, r5, 2
    .endr
.endm

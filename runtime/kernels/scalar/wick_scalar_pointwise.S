#include "../wick_common.h"
#if WICK_HAS_THUMB
#include "wick_scalar_asm.inc"

.macro look_up_four at
    ldrb r4, [r1, #\at]
    ldrb r5, [r1, #\at + 1]
    ldrb r6, [r1, #\at + 2]
    ldrb r7, [r1, #\at + 3]
    .irp byte, r4, r5, r6, r7
    ldrb \byte, [r3, \byte]
    .endr
    strb r4, [r0, #\at]
    strb r5, [r0, #\at + 1]
    strb r6, [r0, #\at + 2]
    strb r7, [r0, #\at + 3]
.endm

begin wick_scalar_look_up
    push {r4-r7, lr}
    subs r2, #8
    blo 2f
1:  look_up_four 0
    look_up_four 4
    adds r0, #8
    adds r1, #8
    subs r2, #8
    bhs 1b
2:  adds r2, #7
    bmi 4f
3:  ldrb r4, [r1, r2]
    ldrb r4, [r3, r4]
    strb r4, [r0, r2]
    subs r2, #1
    bpl 3b
4:  pop {r4-r7, pc}
finish wick_scalar_look_up

#endif

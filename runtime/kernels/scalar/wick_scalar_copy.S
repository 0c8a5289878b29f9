#include "../wick_common.h"
#if WICK_HAS_THUMB
#include "wick_scalar_asm.inc"

/* r2 count, r3 and r4 the steps of the target and the source, r12 twice the latter */
begin wick_scalar_copy_stepping
    push {r4-r6, lr}
    ldm r2, {r2-r4}
    lsls r5, r4, #1
    mov r12, r5
    subs r2, #4
    blo 2f
1:  .rept 2
    ldrb r5, [r1]
    ldrb r6, [r1, r4]
    add r1, r12
    strb r5, [r0]
    adds r0, r3
    strb r6, [r0]
    adds r0, r3
    .endr
    subs r2, #4
    bhs 1b
2:  adds r2, #4
    beq 4f
3:  ldrb r5, [r1]
    adds r1, r4
    strb r5, [r0]
    adds r0, r3
    subs r2, #1
    bne 3b
4:  pop {r4-r6, pc}
finish wick_scalar_copy_stepping

#endif

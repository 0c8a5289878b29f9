#include "../wick_common.h"
#if WICK_HAS_THUMB
#include "wick_scalar_asm.inc"

begin wick_scalar_copy_bytes
    movs r3, r0
    eors r3, r1
    lsls r3, r3, #30
    bne .Lbytes
1:  lsls r3, r0, #30            /* up to the first word */
    beq 2f
    subs r2, #1
    blo 9f
    ldrb r3, [r1]
    strb r3, [r0]
    adds r1, #1
    adds r0, #1
    b 1b
2:  subs r2, #16
    blo 4f
    push {r4-r6}
3:  ldm r1!, {r3-r6}
    stm r0!, {r3-r6}
    subs r2, #16
    bhs 3b
    pop {r4-r6}
4:  adds r2, #12
    blo 6f
5:  ldm r1!, {r3}
    stm r0!, {r3}
    subs r2, #4
    bhs 5b
6:  adds r2, #4
    beq 9f
.Lbytes:
    subs r2, #4
    blo 8f
7:  .irp i, 0, 1, 2, 3
    ldrb r3, [r1, #\i]
    strb r3, [r0, #\i]
    .endr
    adds r1, #4
    adds r0, #4
    subs r2, #4
    bhs 7b
8:  adds r2, #4
    .irp i, 0, 1, 2
    beq 9f
    ldrb r3, [r1, #\i]
    strb r3, [r0, #\i]
    subs r2, #1
    .endr
9:  bx lr
finish wick_scalar_copy_bytes

begin wick_scalar_fill
    push {r4, r5, lr}
    movs r3, r1
    movs r4, r1
    movs r5, r1
1:  stm r0!, {r1, r3-r5}
    subs r2, #16
    bhi 1b
    pop {r4, r5, pc}
finish wick_scalar_fill

begin wick_scalar_sum_bytes
    movs r2, r0
    movs r0, #0
    lsls r3, r2, #30
    bne 3f
    subs r1, #4
    blo 2f
    push {r4}
1:  ldm r2!, {r3}
    sxtb r4, r3
    adds r0, r4
    asrs r4, r3, #24
    adds r0, r4
    rev16 r3, r3
    sxtb r4, r3
    adds r0, r4
    asrs r4, r3, #24
    adds r0, r4
    subs r1, #4
    bhs 1b
    pop {r4}
2:  adds r1, #4
3:  subs r1, #1
    blo 5f
4:  ldrsb r3, [r2, r1]
    adds r0, r3
    subs r1, #1
    bhs 4b
5:  bx lr
finish wick_scalar_sum_bytes

#endif

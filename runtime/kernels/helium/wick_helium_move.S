#include "wick_helium_asm.inc"

    .set NEXT_FIELD, 8
    fields CALL_OUTPUT, CALL_INPUT, CALL_INPUT_1, CALL_INPUT_2, CALL_SCRATCH, CALL_FIRST, CALL_COUNT

entry wick_helium_move
    ldr r2, [r0, #CALL_COUNT]
    ldrd r0, r1, [r0, #CALL_OUTPUT]
    mov r12, lr
    wlstp.8 lr, r2, 2f
1:  vldrb.u8 q0, [r1], #16
    vstrb.8 q0, [r0], #16
    letp lr, 1b
2:  movs r0, #0
    bx r12

entry wick_helium_fill
    vdup.32 q0, r1
    ldr r1, [sp]
    push {r4, lr}
1:  mov r4, r0
    dlstp.8 lr, r2
2:  vstrb.8 q0, [r4], #16
    letp lr, 2b
    add r0, r1
    subs r3, #1
    bne 1b
    pop {r4, pc}

.macro next_line_or_return line
    add r0, r7
    add r1, r8
    subs r6, #1
    bne \line
    pop {r4-r11, pc}
.endm

/* Runs of up to 16 bytes, after \whole whole vectors. */
.macro copy_short whole
1:  mov r9, r0
    mov r10, r1
    dls lr, r3
2:  .if \whole
        vldrb.u8 q0, [r10]
        vstrb.8 q0, [r9]
    .endif
    vldrb.u8 q0, [r10, #16 * \whole]
    vpst
    vstrbt.8 q0, [r9, #16 * \whole]
    add r10, r5
    add r9, r4
    le lr, 2b
    next_line_or_return 1b
.endm

entry wick_helium_copy_box
    push {r4-r11, lr}
    ldm r0, {r0-r8}
    subs r11, r2, #16
    bgt 7f
    vctp.8 r2
    copy_short 0
7:  cmp r11, #16
    bgt 3f
    vctp.8 r11
    copy_short 1

3:  mls r7, r3, r4, r7
    mls r8, r3, r5, r8
4:  mov r11, r3
5:  mov r9, r0
    mov r10, r1
    dlstp.8 lr, r2
6:  vldrb.u8 q0, [r10], #16
    vstrb.8 q0, [r9], #16
    letp lr, 6b
    add r0, r4
    add r1, r5
    subs r11, #1
    bne 5b
    next_line_or_return 4b

.macro copy_elements load, store
1:  mov r9, r0
    mov r10, r1
    dlstp.32 lr, r3
2:  \load q0, [r10, q3]
    add r10, r5
    add r9, r4
    \store q0, [r9, q2]
    letp lr, 2b
    next_line_or_return 1b
.endm

entry wick_helium_copy_elements
    push {r4-r11, lr}
    ldm r0, {r0-r8}
    mov r10, #0
    vidup.u32 q0, r10, #1
    vmul.i32 q2, q0, r4
    lsls r4, #2
    vmul.i32 q3, q0, r5
    lsls r5, #2
    sub r0, r4
    cmp r2, #2
    beq 3f
    bhi 4f
    copy_elements vldrb.u32, vstrb.32
3:  copy_elements vldrh.u32, vstrh.32
4:  copy_elements vldrw.u32, vstrw.32

/* r0: to    r1: from    r2: the padding to write next    r3: the word that it repeats */
entry wick_helium_pad_rows
    push {r4-r9, lr}
    ldm r0, {r0-r8}
    vdup.32 q1, r3
    b 3f
1:  mov r3, r0
    mov r9, r1
    dlstp.8 lr, r5
2:  vldrb.u8 q0, [r9], #16
    vstrb.8 q0, [r3], #16
    letp lr, 2b
    add r0, r5
    add r1, r6
    cmp r4, #0
    ite eq
    moveq r2, r8
    movne r2, r7
3:  mov r3, r0
    wlstp.8 lr, r2, 5f
4:  vstrb.8 q1, [r3], #16
    letp lr, 4b
5:  add r0, r2
    subs r4, #1
    bpl 1b
    pop {r4-r9, pc}

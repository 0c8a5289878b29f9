/* r0, r2, r4, r6: four sums      r1: where they come from, the biases at first     r3: where they go
 * r5: the input                  r7: the weights       r8: the chunk's channels    r9: vectors left
 * r10: the chunk's channels / 4  r12: the sums */
#include "wick_helium_asm.inc"

    sums_fields
    fields WEIGHTS, INPUT, VECTORS, CHUNK, PER_CHANNEL, RESCALES, FINISH_VECTOR

.macro load_input vectors:vararg
    .irp x, \vectors
        vldrb.u8 \x, [r5], #16
    .endr
.endm

.macro multiply_four vectors:vararg
    .irp x, \vectors
        .irp sum, r0, r2, r4, r6
            load_weights q7, BITS
            multiply \sum, \x, q7, BITS
        .endr
    .endr
.endm

.macro load_sums
    ldrd r0, r2, [r1], #8
    ldrd r4, r6, [r1], #8
.endm

.macro store_sums
    strd r0, r2, [r3], #8
    strd r4, r6, [r3], #8
.endm

.macro pass count, vectors:vararg
    tst r9, #\count
    beq 9f
    load_input \vectors
    mov r3, r12
    dls lr, r10
8:  load_sums
    multiply_four \vectors
    store_sums
    le lr, 8b
    mov r1, r12
9:
.endm

/* Eight vectors and the weights need nine registers, so q6 holds the last two in turn. */
.macro four_of_eight other
    load_sums
    multiply_four q0, q1, q2, q3, q4, q5, q6
    vldrb.u8 q6, [r5, #\other]
    multiply_four q6
    store_sums
.endm

.macro multiply_vector bits
    .set BITS, \bits
entry wick_helium_multiply_vector_i\bits
    enter
    ldr r7, [r11, #WEIGHTS]
    ldr r0, [r11, #LEFT]
1:  ldrd r9, r8, [r11, #VECTORS]
    ldr r5, [r11, #INPUT]
    subs r0, r8
    it lt
    addlt r8, r0
    ldr r12, [r11, #SUMS]
    add r10, r8, #3
    str r0, [r11, #LEFT]
    lsr r10, #2
    mov r1, r7
    subs r9, #8
    add r7, r7, r10, lsl #4
    blt 5f

2:  vldrb.u8 q0, [r5], #16
    mov r3, r12
    vldrb.u8 q1, [r5], #16
    add lr, r10, #1
    vldrb.u8 q2, [r5], #16
    lsrs lr, #1
    load_input q3, q4, q5
    vldrb.u8 q6, [r5], #32
    bcc 7f
3:  four_of_eight -16
4:  four_of_eight -32
    le lr, 3b
    subs r9, #8
    mov r1, r12
    bge 2b
    cmn r9, #8
    bne 5f

6:  mov r9, r7
    ldr r0, [r11, #FINISH_VECTOR]
    ldrd r6, r7, [r11, #PER_CHANNEL]
    blx r0
    ldr r0, [r11, #LEFT]
    str r7, [r11, #RESCALES]
    mov r7, r9
    cmp r0, #0
    bgt 1b
    leave

7:  vldrb.u8 q6, [r5, #-16]
    b 4b

5:  pass 4, q0, q1, q2, q3
    pass 2, q0, q1
    pass 1, q0
    b 6b
.endm

    multiply_vector 8
    multiply_vector 16

/* Start-up for ARMv6-M and later. A fault stops the board, and the host reports it as dead. */
    .syntax unified
    .thumb

    .section .start, "a"
    .word stack_top, start, halt, halt

    .text
    .global start, board_stack_pointer
    .thumb_func
start:
    cpsid i
    ldr r0, =bss_start
    ldr r1, =bss_end
    movs r2, #0
1:  stm r0!, {r2}
    cmp r0, r1
    blo 1b
    bl main
    .thumb_func
halt:
    b halt

    .thumb_func
board_stack_pointer:
    mov r0, sp
    bx lr

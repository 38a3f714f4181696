/* Start-up in machine mode. A trap stops the board, and the host reports it as dead. */
    .option arch, +zicsr
    .global start, board_stack_pointer, board_ticks

    .section .start, "ax"
start:
    la sp, stack_top
    la t0, halt
    csrw mtvec, t0
    li t0, 1 << 11 /* external interrupts end a sleep */
    csrw mie, t0
    la t0, bss_start
    la t1, bss_end
1:  sw zero, (t0)
    addi t0, t0, 4
    bltu t0, t1, 1b
    call main
    .balign 4
halt:
    j halt

board_stack_pointer:
    mv a0, sp
    ret

board_ticks:
    csrr a0, minstret
    ret

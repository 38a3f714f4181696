/* From the boot ROM to main. All code and constants then run from RAM, which has no wait states. */
    .syntax unified
    .thumb

/* The second stage. The boot ROM copies these 256 bytes to RAM, checks the CRC that `popword export`
 * puts in the last four, and runs them. They map the flash through the plain read command, 03h,
 * which every flash chip knows. */
    .equ SSI, 0x18000000
    .equ FORMAT, 0x00           /* CTRLR0 */
    .equ FRAMES, 0x04           /* CTRLR1 */
    .equ ENABLE, 0x08           /* SSIENR */
    .equ DIVIDER, 0x14          /* BAUDR */
    .equ COMMAND, 0xF4          /* SPI_CTRLR0 */
    .equ READ_32_BITS, 31 << 16 | 3 << 8
    .equ READ_AT_24_BIT_ADDRESS, 0x03 << 24 | 2 << 8 | 6 << 2
    .equ VTOR, 0xE000ED08

    .section .second_stage, "ax"
    ldr r0, =SSI
    movs r1, #0
    str r1, [r0, #ENABLE]
    str r1, [r0, #FRAMES]
    movs r1, #4
    str r1, [r0, #DIVIDER]
    ldr r1, =READ_32_BITS
    str r1, [r0, #FORMAT]
    ldr r1, =READ_AT_24_BIT_ADDRESS
    movs r2, #COMMAND
    str r1, [r0, r2]
    movs r1, #1
    str r1, [r0, #ENABLE]
    ldr r0, =vectors
    ldr r1, [r0]
    mov sp, r1
    ldr r1, [r0, #4]
    bx r1
    .ltorg
    .org 256

    .section .vectors, "ax"
vectors:
    .word stack_top, start
    .word arena_start, arena_end, hear_block, act_on    /* for `popword export` and `popword hil` */

/* The interrupts' table is in RAM, so that they go on while the flash is written. */
    .section .interrupts, "a"
interrupts:
    .word stack_top, start
    .rept 14 + 5
    .word halt
    .endr
    .word serve_usb             /* interrupt 5, USBCTRL_IRQ */
    .rept 5
    .word halt
    .endr
    .word count_block           /* interrupt 11, DMA_IRQ_0 */

    .section .start, "ax"
    .global start
    .thumb_func
start:
    cpsid i
    ldr r0, =VTOR
    ldr r1, =interrupts
    str r1, [r0]
    ldr r0, =ram_start
    ldr r1, =ram_start_in_flash
    ldr r2, =bss_start
1:  ldm r1!, {r3}
    stm r0!, {r3}
    cmp r0, r2
    blo 1b
    ldr r2, =bss_end
    movs r3, #0
2:  stm r0!, {r3}
    cmp r0, r2
    blo 2b
    ldr r0, =main
    blx r0
    .thumb_func
halt:
    b halt
    .ltorg

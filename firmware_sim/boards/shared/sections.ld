/* Included by each board's link.ld, which defines the regions CODE and RAM. */
SECTIONS {
    .text : { KEEP(*(.start)) *(.text*) *(.rodata* .srodata*) } > CODE
    .bss (NOLOAD) : ALIGN(4) {
        bss_start = .;
        *(.sbss* .bss* COMMON)
        . = ALIGN(4);
        bss_end = .;
    } > RAM
    .data : { *(.data* .sdata*) } > RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
ASSERT(SIZEOF(.data) == 0, "the start-up code does not copy initialised variables")
ASSERT(stack_top - bss_end >= 1536, "too little room for the stack")

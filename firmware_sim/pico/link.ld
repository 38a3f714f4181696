ENTRY(start)
MEMORY {
    FLASH (rx) : ORIGIN = 0x10000000, LENGTH = 2M
    RING (rw) : ORIGIN = 0x20000000, LENGTH = 8K /* aligned, since DMA wraps by masking */
    RAM (rwx) : ORIGIN = 0x20002000, LENGTH = 256K
}
SECTIONS {
    .boot : { KEEP(*(.second_stage)) KEEP(*(.vectors)) KEEP(*(.start)) . = ALIGN(256); } > FLASH
    .text : {
        ram_start = .;
        KEEP(*(.interrupts)) *(.text* .rodata* .data*)
        . = ALIGN(256);
    } > RAM AT > FLASH
    ram_start_in_flash = LOADADDR(.text);
    exported = LOADADDR(.text) + SIZEOF(.text);
    .bss (NOLOAD) : { bss_start = .; *(.bss* COMMON) . = ALIGN(8); bss_end = .; } > RAM
    .ring (NOLOAD) : { *(.ring) } > RING
    /DISCARD/ : { *(.ARM.exidx*) }
    arena_start = bss_end;
    stack_top = 0x20042000;
    arena_end = stack_top - 2K;
    slots_start = ORIGIN(FLASH) + LENGTH(FLASH) - 24K;
}

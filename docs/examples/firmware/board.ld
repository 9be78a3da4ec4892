/* A Cortex-M4 with 1 MB of flash and 64 KB of RAM, at the addresses of Arm's MPS2 AN386 board. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 1M
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 64K
}

ENTRY(board_reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH

    /* The stack has all that is left. It comes first, so that an overflow cannot overwrite data. */
    .stack (NOLOAD) : {
        stack_bottom = .;
        . += (LENGTH(RAM) - SIZEOF(.data) - SIZEOF(.bss) - 8) & ~7;
        stack_top = .;
    } > RAM
    .data : ALIGN(4) { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    data_source = LOADADDR(.data);
    .bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.bss* COMMON) . = ALIGN(4); bss_end = .; } > RAM
}

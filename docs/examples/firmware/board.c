/* Start-up and a console for a Cortex-M4 under a debugger or qemu, through Arm semihosting. */
#include "board.h"

enum { SEMIHOST_WRITE = 0x04, SEMIHOST_EXIT = 0x18 };
enum { EXIT_REASON_ERROR = 0x20023, EXIT_REASON_DONE = 0x20026 };

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)
#define FPU_FULL_ACCESS (UINT32_C(0xF) << 20)
#define STACK_PAINT UINT32_C(0x5AC3A53C)

/* From board.ld. */
extern uint32_t stack_bottom[], stack_top[], data_source[], data_start[], data_end[], bss_start[],
    bss_end[];

int main(void);
void board_reset(void);

static void semihost(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static _Noreturn void stop(bool success) {
    for (;;)
        semihost(SEMIHOST_EXIT, success ? EXIT_REASON_DONE : EXIT_REASON_ERROR);
}

void board_print(const char *text) {
    semihost(SEMIHOST_WRITE, (uintptr_t)text);
}

void board_report(const char *name, size_t value) {
    char line[] = " 4294967295\n";
    char *first = line + sizeof line - 2;
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    *--first = ' ';
    board_print(name);
    board_print(first);
}

void board_report_match(const mercer_match *match) {
    board_print(match->label);
    board_print(match->known ? " known\n" : " unknown\n");
}

void board_require(const mercer_context *context, mercer_status status) {
    if (status == MERCER_OK)
        return;
    board_print(context->message);
    board_print("\n");
    stop(false);
}

static void fault(void) {
    board_print("processor fault\n");
    stop(false);
}

/* Fills the free stack with a pattern. What is overwritten later shows how deep the stack went. */
static void paint_stack(void) {
    const uint32_t *in_use;
    __asm__ volatile("mov %0, sp" : "=r"(in_use));
    for (volatile uint32_t *word = stack_bottom; word < in_use; word++)
        *word = STACK_PAINT;
}

static size_t stack_used(void) {
    const uint32_t *word = stack_bottom;
    while (*word == STACK_PAINT)
        word++;
    return (uintptr_t)stack_top - (uintptr_t)word;
}

void board_reset(void) {
    COPROCESSOR_ACCESS |= FPU_FULL_ACCESS;
    __asm__ volatile("dsb\n\tisb" : : : "memory");
    for (size_t i = 0; data_start + i < data_end; i++)
        data_start[i] = data_source[i];
    for (uint32_t *word = bss_start; word < bss_end; word++)
        *word = 0;

    paint_stack();
    const int status = main();
    board_report("stack", stack_used());
    stop(status == 0);
}

static const struct {
    uint32_t *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors __attribute__((section(".vectors"), used)) = {stack_top, board_reset, fault, fault};

/* Memory that lasts for the whole run, and the results' share of the budget. */
#include "cli/print.h"
#include "core/system.h"

#include <stdlib.h>

typedef struct kept_block {
    struct kept_block *next;
    void *separate; /* another allocation to free with this one */
    max_align_t payload[];
} kept_block;

static kept_block *kept;

/* Needs no memory itself, unlike cli_fail(). */
static _Noreturn void out_of_memory(void) {
    fputs("mercer: out of memory\n", stderr);
    _Exit(CLI_FAILED);
}

void *cli_allocate(size_t count, size_t size) {
    const size_t bytes = mercer_plus(sizeof(kept_block), mercer_times(count, size));
    kept_block *block = bytes <= PTRDIFF_MAX ? calloc(1, bytes) : NULL;
    if (!block)
        out_of_memory();
    block->next = kept;
    kept = block;
    return block->payload;
}

/* Has cli_free_all() free a block from malloc(). */
static void *keep(void *block) {
    if (!block)
        out_of_memory();
    cli_allocate(0, 0);
    kept->separate = block;
    return block;
}

char *cli_format_list(const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return keep(text);
}

char *cli_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = cli_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void cli_free_all(void) {
    while (kept) {
        kept_block *block = kept;
        kept = block->next;
        free(block->separate);
        free(block);
    }
}

void cli_reserve(cli_session *session, size_t bytes, const char *what, const char *advice) {
    /* Finding the default budget costs several system calls, which a small result is spared. */
    enum { NEGLIGIBLE = 16 << 20 };
    if (bytes < NEGLIGIBLE && !session->context.memory)
        return;
    mercer_info info;
    cli_check(session, mercer_get_info(&session->context, &info));
    if (bytes >= info.memory)
        cli_fail("%s needs %s, and the memory budget has room for %s; raise --memory, or %s", what,
                 cli_bytes(bytes).text, cli_bytes(info.memory).text, advice);
    session->context.memory = info.memory - bytes;
}

mercer_matrix cli_result(cli_session *session, size_t rows, size_t cols, mercer_type type,
                         const char *advice) {
    const size_t bytes = mercer_times(mercer_times(rows, cols), mercer_type_size(type));
    cli_reserve(session, bytes,
                cli_format("the %zu x %zu %s result", rows, cols, mercer_type_name(type)), advice);
    return (mercer_matrix){keep(mercer_allocate_large(bytes)), rows, cols, cols, type};
}

/* Every operation runs in the workspace that it asks for, and fails cleanly without it. */
#include "platform/operations.h"

#include <criterion/criterion.h>
#include <string.h>

/* An allocator that refuses its `refuse`-th request, counting from 1. */
typedef struct {
    size_t requests, refuse, live;
} ledger;

static void *ledger_allocate(void *user, size_t size) {
    ledger *book = user;
    if (++book->requests == book->refuse)
        return NULL;
    book->live++;
    return malloc(size);
}

static void ledger_deallocate(void *user, void *block) {
    ledger *book = user;
    book->live -= block != NULL;
    free(block);
}

static mercer_context context_of(ledger *book) {
    return (mercer_context){
        .allocate = ledger_allocate, .deallocate = ledger_deallocate, .user = book};
}

static void free_buffers(mercer_context *context, outputs *out) {
    mercer_buffer_free(context, &out->gallery);
    mercer_buffer_free(context, &out->model);
}

static void run_on_heap(const operation *op, const inputs *in, const char *title, outputs *out) {
    mercer_context context = {0};
    cr_assert_eq(op->call(&context, in, out), MERCER_OK, "%s: %s", title, context.message);
    outputs_exercise(in, out);
    free_buffers(&context, out);
    mercer_context_release(&context);
}

static void supply(mercer_buffer *buffer, size_t capacity) {
    if (capacity > 0)
        *buffer = (mercer_buffer){.data = malloc(capacity), .capacity = capacity};
}

/* Runs with the caller's memory alone. The workspace has the worst alignment, starts out as NaNs,
 * and is followed by bytes that must not change. */
static mercer_status run_in(const operation *op, const inputs *in, const char *title,
                            size_t workspace_size, const outputs *measured, outputs *out) {
    enum { ALIGNMENT = 64, FENCE = 256 };
    const size_t size = 1 + workspace_size + FENCE;
    unsigned char *block = aligned_alloc(ALIGNMENT, size + ALIGNMENT - size % ALIGNMENT);
    memset(block, 0xff, size);
    ledger book = {0};
    mercer_context context = context_of(&book);
    context.workspace = block + 1;
    context.workspace_size = workspace_size;
    supply(&out->gallery, measured->gallery.size);
    supply(&out->model, measured->model.size);

    const mercer_status status = op->call(&context, in, out);
    if (status == MERCER_OK)
        outputs_exercise(in, out);
    else
        cr_expect_str_not_empty(context.message, "%s gives no reason", title);
    cr_expect_eq(book.requests, 0, "%s allocates beside its workspace", title);
    bool intact = block[0] == 0xff;
    for (size_t i = size - FENCE; i < size; i++)
        intact = intact && block[i] == 0xff;
    cr_expect(intact, "%s writes outside its workspace", title);

    mercer_context_release(&context);
    free(out->gallery.data);
    free(out->model.data);
    free(block);
    return status;
}

static void check_workspace(const operation *op, const inputs *in, const char *title) {
    outputs expected = {0}, measured = {0};
    run_on_heap(op, in, title, &expected);

    mercer_context query = {.measure = true};
    cr_assert_eq(op->call(&query, in, &measured), MERCER_OK, "%s: %s", title, query.message);
    cr_expect_leq(query.workspace_least, query.workspace_best, "%s", title);

    const size_t sizes[] = {query.workspace_least, query.workspace_best};
    for (size_t i = 0; i < 2; i++) {
        outputs got = {0};
        cr_expect_eq(run_in(op, in, title, sizes[i], &measured, &got), MERCER_OK,
                     "%s fails in the %zu bytes that it asked for", title, sizes[i]);
        cr_expect(outputs_agree(&got, &expected), "%s differs in %zu bytes", title, sizes[i]);
    }
    if (query.workspace_least > 0) {
        outputs got = {0};
        cr_expect_eq(run_in(op, in, title, query.workspace_least - 1, &measured, &got),
                     MERCER_ERROR_MEMORY, "%s accepts a workspace one byte short", title);
    }
}

Test(memory, the_measured_workspace_suffices_and_one_byte_less_is_refused) {
    for_each_operation(check_workspace);
}

static void check_shared_buffer(const operation *op, const inputs *in, const char *title) {
    outputs expected = {0}, got = {0};
    mercer_context context = {.measure = true, .workspace = &got};
    got.model.data = context.workspace;
    cr_assert_eq(op->call(&context, in, &got), MERCER_OK, "%s: %s", title, context.message);
    if (got.model.size == 0)
        return;
    context.measure = false;
    context.workspace_size = context.workspace_least;
    supply(&got.model, context.workspace_size);
    context.workspace = got.model.data;
    cr_assert_eq(op->call(&context, in, &got), MERCER_OK, "%s: %s", title, context.message);
    outputs_exercise(in, &got);
    run_on_heap(op, in, title, &expected);
    cr_expect(outputs_agree(&got, &expected), "%s", title);
    free(got.model.data);
}

Test(memory, a_model_can_end_up_in_the_workspace) {
    for_each_operation(check_shared_buffer);
}

static void check_allocations(const operation *op, const inputs *in, const char *title) {
    for (size_t refuse = 1;; refuse++) {
        ledger book = {.refuse = refuse};
        mercer_context context = context_of(&book);
        outputs out = {0};
        const mercer_status status = op->call(&context, in, &out);
        if (status == MERCER_OK) {
            free_buffers(&context, &out);
        } else {
            cr_expect_eq(status, MERCER_ERROR_MEMORY, "%s: %s", title, context.message);
            cr_expect_str_not_empty(context.message, "%s gives no reason", title);
        }
        mercer_context_release(&context);
        cr_expect_eq(book.live, 0, "%s leaks when allocation %zu fails", title, refuse);
        if (book.requests < refuse) {
            cr_expect_eq(status, MERCER_OK, "%s: %s", title, context.message);
            return;
        }
    }
}

Test(memory, each_allocation_can_fail) {
    for_each_operation(check_allocations);
}

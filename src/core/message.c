/* Statuses and their messages, without stdio. */
#include "core/job.h"
#include "core/numbers.h"

#include <stdarg.h>

const char *mercer_status_text(mercer_status status) {
    static const char *const texts[] = {
        [MERCER_OK] = "done",
        [MERCER_ERROR_ARGUMENT] = "a wrong shape, type or option",
        [MERCER_ERROR_NOT_FINITE] = "the input holds a NaN or an infinity",
        [MERCER_ERROR_OVERFLOW] = "a result overflows: normalise the samples, or use f64",
        [MERCER_ERROR_DATA] = "the data cannot support the request",
        [MERCER_ERROR_NOT_CONVERGED] = "not converged",
        [MERCER_ERROR_MEMORY] = "not enough memory",
        [MERCER_ERROR_CANCELLED] = "cancelled",
        [MERCER_ERROR_UNSUPPORTED] = "not supported by this build or processor",
        [MERCER_ERROR_FORMAT] = "a damaged or unreadable file",
        [MERCER_ERROR_IO] = "the operating system refused",
    };
    return (size_t)status < MERCER_COUNT(texts) ? texts[status] : "an unknown status";
}

static size_t append_character(char *message, size_t length, char character) {
    if (length + 1 >= MERCER_MESSAGE_SIZE)
        return length;
    message[length] = character;
    return length + 1;
}

static size_t append_number(char *message, size_t length, size_t number) {
    size_t place = 1;
    while (number / place >= 10)
        place *= 10;
    for (; place; place /= 10)
        length = append_character(message, length, (char)('0' + number / place % 10));
    return length;
}

static void format_message(char *message, const char *format, va_list arguments) {
    size_t length = 0;
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            length = append_character(message, length, *format);
        } else if (*format == 's') {
            for (const char *text = va_arg(arguments, const char *); *text; text++)
                length = append_character(message, length, *text);
        } else {
            length = append_number(message, length, va_arg(arguments, size_t));
            format++;
        }
    }
    message[length] = '\0';
}

void mercer_fail(mercer_job *job, mercer_status status, const char *format, ...) {
    if (!mercer_ok(job))
        return;
    job->status = status;
    va_list arguments;
    va_start(arguments, format);
    format_message(job->message, format, arguments);
    va_end(arguments);
}

mercer_status mercer_refuse(mercer_context *context, mercer_status status, const char *format,
                            ...) {
    va_list arguments;
    va_start(arguments, format);
    if (context)
        format_message(context->message, format, arguments);
    va_end(arguments);
    return status;
}

void mercer_progress(mercer_job *job, const char *step, size_t done, size_t total) {
    const mercer_context *const context = job->context;
    if (mercer_live(job) && !job->nested && context->progress &&
        !context->progress(context->user, step, done, total))
        mercer_fail(job, MERCER_ERROR_CANCELLED, "cancelled during: %s", step);
}

/* FMI's logger is variadic, and stable Rust cannot define such a function. */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

bool fmi_master_wants(void *environment, const char *instance, int status, const char *category);
void fmi_master_deliver(void *environment, const char *instance, int status, const char *category,
                        const char *message);

void fmi_master_log(void *environment, const char *instance, int status, const char *category,
                    const char *format, ...) {
    if (!fmi_master_wants(environment, instance, status, category)) return;
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (!format || vasprintf(&message, format, arguments) < 0) message = NULL;
    va_end(arguments);
    fmi_master_deliver(environment, instance, status, category, message ? message : format);
    free(message);
}

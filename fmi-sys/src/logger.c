/* FMI's logger is variadic, and stable Rust cannot define such a function. */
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
    va_list arguments;
    va_start(arguments, format);
    int length = format ? vsnprintf(NULL, 0, format, arguments) : -1;
    va_end(arguments);
    char *message = length < 0 ? NULL : malloc((size_t)length + 1);
    va_start(arguments, format);
    if (message) vsnprintf(message, (size_t)length + 1, format, arguments);
    va_end(arguments);
    fmi_master_deliver(environment, instance, status, category, message ? message : format);
    free(message);
}

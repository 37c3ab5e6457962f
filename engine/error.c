#include <rondo/error.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void rondo_error_set(rondo_error *err, const char *format, ...) {
    if (!err)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void rondo_error_set_errno(rondo_error *err, int code, const char *format, ...) {
    rondo_error action;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action.message, sizeof action.message, format, arguments);
    va_end(arguments);
    rondo_error_set(err, "%s: %s", action.message, strerror(code));
}

const char *rondo_version(void) {
    return RONDO_VERSION;
}

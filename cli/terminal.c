#include "terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>

enum { DEFAULT_WIDTH = 100, MESSAGE_SIZE = 2048 };

void terminal_neutralize(char *text) {
    for (unsigned char *byte = (unsigned char *)text; *byte; byte++) {
        if (byte[0] == 0xC2 && byte[1] >= 0x80 && byte[1] < 0xA0) /* U+0080 to U+009F */
            byte[0] = byte[1] = '?';
        else if (*byte < ' ' || *byte == 0x7F)
            *byte = '?';
    }
}

void terminal_say(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    terminal_neutralize(message);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
}

rondo_status terminal_print_bytes(void *context, const void *bytes, size_t size, rondo_error *err) {
    (void)context;
    if (fwrite(bytes, 1, size, stdout) != size)
        return rondo_fail_errno(err, errno, "cannot write to standard output");
    return RONDO_OK;
}

void terminal_silence(void) {
    FILE *nowhere = fopen("/dev/null", "we");
    if (nowhere)
        stdout = stderr = nowhere;
}

size_t terminal_width(FILE *stream) {
    struct winsize size = {0};
    const int known = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return known ? size.ws_col : DEFAULT_WIDTH;
}

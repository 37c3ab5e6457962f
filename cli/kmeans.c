/* The kmeans command: runs what was asked, and turns the outcome into an exit status. */
#include "fit_command.h"
#include "signals.h"
#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static int exit_status(rondo_status status) {
    switch (status) {
    case RONDO_OK:
        return EXIT_SUCCESS;
    case RONDO_EINVAL:
        return EXIT_USAGE;
    case RONDO_EINTERRUPTED:
        return EXIT_RESUMABLE;
    default:
        return EXIT_FAILURE;
    }
}

int main(int argc, const char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    rondo_error err = {""};
    rondo_status status = fit_command(argc, argv, &err);
    if (status == RONDO_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = rondo_fail_errno(&err, errno, "cannot write to standard output");
    if (status != RONDO_OK)
        terminal_say("%s", err.message);
    return exit_status(status);
}

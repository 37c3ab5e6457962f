#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 2 };

static atomic_bool received, timed; /* any thread may take the signal */

static void exit_at_once(int number) {
    (void)number;
    _exit(EXIT_RESUMABLE);
}

static void stop_waiting(int number) {
    static const char NEWS[] = "\ninterrupted; repeat the command with --resume to go on\n";
    (void)!write(STDERR_FILENO, NEWS, sizeof NEWS - 1);
    exit_at_once(number);
}

/* A long round begins with a recent checkpoint, so Ctrl-C need not wait for its end. */
static void note(int number) {
    received = true;
    if (number == SIGINT && !atomic_exchange(&timed, true))
        alarm(PATIENCE_SECONDS);
}

/* The handler stays, since `timeout` and job schedulers send their signal more than once. */
static void handle_with(void (*handler)(int)) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void signals_exit_at_once(void) {
    handle_with(exit_at_once);
}

void signals_defer(void) {
    signal(SIGALRM, stop_waiting);
    handle_with(note);
}

bool signals_received(void) {
    return received;
}

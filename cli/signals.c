#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 2 };

static atomic_bool received; /* any thread may take the signal */

static void exit_at_once(int number) {
    (void)number;
    _exit(EXIT_RESUMABLE);
}

/* A long round begins with a recent checkpoint, so Ctrl-C need not wait for its end. */
static void note(int number) {
    if (!atomic_exchange(&received, true) && number == SIGINT)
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
    signal(SIGALRM, exit_at_once);
    handle_with(note);
}

bool signals_received(void) {
    return received;
}

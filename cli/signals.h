/* SIGINT and SIGTERM, for a run that can be resumed. */
#ifndef RONDO_CLI_SIGNALS_H
#define RONDO_CLI_SIGNALS_H

#include <stdbool.h>

enum { EXIT_RESUMABLE = 75 };

/** While there is nothing to save: exit at once with EXIT_RESUMABLE. */
void signals_exit_at_once(void);

/** Note the signal, for signals_received. SIGINT still exits after two seconds. */
void signals_defer(void);

bool signals_received(void);

#endif

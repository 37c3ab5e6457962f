/* The frame of every command: MPI, the command line, --help, errors and the exit status. */
#ifndef RONDO_CLI_COMMAND_H
#define RONDO_CLI_COMMAND_H

#include <rondo/ranks.h>

#include "options.h"

typedef struct command {
    const char *name; /**< The first argument; NULL takes whatever no earlier command did. */
    const char *usage, *examples; /**< What --help prints before and after the options. */
    void (*print_more_help)(void);
    const option_spec *options;
    size_t least_operands;
    const char *operands; /**< In words, for when there are too few. */
    bool spreads;         /**< It runs on every MPI rank; otherwise on the first alone. */

    /* The options fill a zeroed state. Each function may be NULL. */
    size_t state_size;
    void (*set_defaults)(void *state);
    rondo_status (*run)(void *state, const command_line *line, rondo_error *err);
    void (*release)(void *state); /**< However far the command came. */
} command;

/** Run the command that the arguments name, print its error, and return the exit status.
 * @param commands Ends with the one that has no name. */
int command_main(const command *const *commands, int argc, const char **argv);

/** The ranks that the running command spreads over, or NULL. */
rondo_ranks *command_ranks(void);

#endif

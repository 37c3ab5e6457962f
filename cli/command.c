#include "command.h"

#include "signals.h"
#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static rondo_ranks *spread_over;

static int failure_status(rondo_status status) {
    switch (status) {
    case RONDO_EINVAL:
        return EXIT_USAGE;
    case RONDO_EINTERRUPTED:
        return EXIT_RESUMABLE;
    default:
        return EXIT_FAILURE;
    }
}

rondo_ranks *command_ranks(void) {
    return spread_over;
}

/* A launcher may also start separate runs side by side, whose rows must never be pooled. */
static rondo_status compare_arguments(rondo_ranks *ranks, int argc, const char **argv,
                                      rondo_error *err) {
    bool same = true;
    for (int i = 1; i <= argc && same; i++) {
        const char *argument = i < argc ? argv[i] : NULL;
        rondo_parcel *all = NULL;
        RONDO_TRY(
            rondo_ranks_gather(ranks, argument, argument ? strlen(argument) + 1 : 0, &all, err));
        for (size_t rank = 1; rank < rondo_ranks_count(ranks); rank++)
            same &= all[rank].size == all->size && !memcmp(all[rank].data, all->data, all->size);
        free(all);
    }
    return same ? RONDO_OK
                : rondo_fail(err, RONDO_EINVAL,
                             "the MPI ranks were given different arguments; set RONDO_MPI=0 to "
                             "run each process alone");
}

static void print_help(const command *chosen, const command_line *line) {
    poptSetOtherOptionHelp(line->context, chosen->usage);
    poptPrintHelp(line->context, stdout, 0);
    printf("\nExamples:\n%s", chosen->examples);
    if (chosen->print_more_help)
        chosen->print_more_help();
}

static rondo_status obey(const command *chosen, const command_line *line, void *state,
                         rondo_error *err) {
    if (line->help)
        print_help(chosen, line);
    else if (line->version)
        printf("%s (Rondo) %s\n", program_invocation_short_name, rondo_version());
    else if (line->operand_count < chosen->least_operands || !chosen->run)
        return rondo_fail(err, RONDO_EINVAL, "name %s; %s%s--help has examples", chosen->operands,
                          chosen->name ? chosen->name : "", chosen->name ? " " : "");
    else
        return chosen->run(state, line, err);
    return RONDO_OK;
}

static rondo_status parse_and_obey(const command *chosen, int argc, const char **argv,
                                   rondo_error *err) {
    if (!chosen->run && argc > 1 && *argv[1] != '-')
        return rondo_fail(err, RONDO_EINVAL, "there is no command '%s'; --help lists them",
                          argv[1]);
    void *state = calloc(1, chosen->state_size + 1);
    if (!state)
        return rondo_fail(err, RONDO_ENOMEM, "no memory for the command line");
    if (chosen->set_defaults)
        chosen->set_defaults(state);
    command_line line = {0};
    rondo_status status = command_line_parse(&line, argc, argv, chosen->options, state, err);
    if (status == RONDO_OK && chosen->name) /* which is the first operand */
        line.operands++, line.operand_count--;
    if (status == RONDO_OK)
        status = obey(chosen, &line, state, err);
    if (chosen->release)
        chosen->release(state);
    command_line_free(&line);
    free(state);
    return status;
}

static rondo_status run(const command *chosen, rondo_ranks *ranks, int argc, const char **argv,
                        rondo_error *err) {
    if (ranks)
        RONDO_TRY(compare_arguments(ranks, argc, argv, err));
    if (rondo_ranks_own(ranks) > 0) {
        if (!chosen->spreads)
            return RONDO_OK;
        terminal_silence();
    }
    spread_over = chosen->spreads ? ranks : NULL;
    RONDO_TRY(parse_and_obey(chosen, argc, argv, err));
    if (fflush(stdout) != 0 || ferror(stdout))
        return rondo_fail_errno(err, errno, "cannot write to standard output");
    return RONDO_OK;
}

int command_main(const command *const *commands, int argc, const char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    while ((*commands)->name && (argc < 2 || strcmp(argv[1], (*commands)->name) != 0))
        commands++;
    rondo_error err = {""};
    rondo_ranks *ranks = NULL;
    rondo_status status = rondo_ranks_join_mpi(&ranks, &err);
    if (status == RONDO_OK)
        status = rondo_ranks_agree(ranks, run(*commands, ranks, argc, argv, &err), &err);
    if (status != RONDO_OK && rondo_ranks_own(ranks) == 0)
        terminal_say("%s", err.message);
    rondo_ranks_free(ranks);
    if (status == RONDO_OK)
        return EXIT_SUCCESS;
    fflush(NULL);
    _Exit(failure_status(status)); /* after a damaged file, HDF5's exit handler prints nonsense */
}

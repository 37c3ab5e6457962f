#include "commands.h"

#include <rondo/kmeans_classic.h>

#include "engine_options.h"
#include "metrics_options.h"
#include "terminal.h"

#include <inttypes.h>

enum { OUTPUT_OPERAND, K_OPERAND, FIRST_INPUT };

typedef struct classic_state {
    rondo_classic_options job;
    engine_options machine;
    rondo_metrics_options destinations;
    bool quiet;
    rondo_engine *engine;
    rondo_metrics *metrics;
    size_t rounds;
    const char *stop_reason;
} classic_state;

#define FIELD(name) offsetof(classic_state, name)

static const option_spec specs[] = {
    {.group = engine_option_specs, .offset = FIELD(machine)},
    {.group = metrics_option_specs, .offset = FIELD(destinations)},
    {"overwrite", 0, NULL, option_flag, FIELD(job.overwrite), "replace an earlier result"},
    {"quiet", 'q', NULL, option_flag, FIELD(quiet), "print only warnings and errors"},
    {0},
};

static void watch_round(void *context, const rondo_round *round) {
    classic_state *state = context;
    state->rounds = round->number;
    state->stop_reason = round->stop_reason;
    rondo_metrics_add_round(state->metrics, round);
    if (!state->quiet)
        printf("%s%zu\t%" PRId64 "\t%" PRId64 "\n",
               round->number == 1 ? "round\tCENTERS\tCHANGE\n" : "", round->number,
               rondo_counters_get(round->counters, RONDO_CLASSIC_COUNTERS, "CENTERS").count,
               rondo_counters_get(round->counters, RONDO_CLASSIC_COUNTERS, "CHANGE").count);
}

static rondo_status run(void *context, const command_line *line, rondo_error *err) {
    classic_state *state = context;
    rondo_classic_options *job = &state->job;
    const char *expected = option_positive(line->operands[K_OPERAND], &job->k);
    if (expected)
        return rondo_fail(err, RONDO_EINVAL, "K needs %s, not '%s'", expected,
                          line->operands[K_OPERAND]);
    job->output = line->operands[OUTPUT_OPERAND];
    job->inputs = line->operands + FIRST_INPUT;
    job->input_count = line->operand_count - FIRST_INPUT;
    job->monitor = watch_round;
    job->context = state;
    RONDO_TRY(engine_options_start(&state->machine, &state->engine, err));
    RONDO_TRY(rondo_metrics_open(&state->destinations, "classic", &state->metrics, err));
    RONDO_TRY(rondo_kmeans_classic(state->engine, job, err));
    fflush(stdout); /* the table comes first; command_main reports a failure */
    if (!state->quiet)
        terminal_say("stopped (%s); the centers are in %s/%zu", state->stop_reason, job->output,
                     state->rounds);
    return RONDO_OK;
}

static void release(void *context) {
    classic_state *state = context;
    metrics_finish(state->metrics);
    rondo_engine_free(state->engine);
}

const command classic_command = {
    .name = "classic",
    .usage = "classic OUT K INPUT... [OPTION...]\n\n"
             "The classic Hadoop job, on lines of two integers, x TAB y. It starts "
             "from the first\nK points, and writes the centers of each round N to "
             "OUT/N/part-00000.\n",
    .examples = "  kmeans classic out 5 a.txt b.txt\n"
                "  rondo text out/1\n",
    .options = specs,
    .least_operands = FIRST_INPUT + 1,
    .operands = "an output folder, K and an input",
    .state_size = sizeof(classic_state),
    .run = run,
    .release = release,
};

#include "fit_command.h"

#include "cluster_table.h"
#include "fit_arguments.h"
#include "progress.h"
#include "signals.h"
#include "terminal.h"

#include <string.h>

enum { LISTED_COLUMNS = 12 };

/* All that a fit holds, so that one function frees it however far the fit came. */
typedef struct fit_state {
    fit_arguments arguments;
    rondo_engine *engine;
    rondo_kmeans_folder *folder;
    rondo_points *points;
    rondo_kmeans_start *start;
    rondo_kmeans_report report;
} fit_state;

static void describe_input(const rondo_points *points) {
    for (size_t i = 0; rondo_points_note(points, i); i++)
        terminal_say("%s", rondo_points_note(points, i));
    const rondo_matrix *matrix = rondo_points_matrix(points);
    char names[1024] = "";
    for (size_t column = 0; column < matrix->dim; column++) {
        const bool skips = column == LISTED_COLUMNS - 1 && matrix->dim > LISTED_COLUMNS;
        if (skips)
            column = matrix->dim - 1;
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s%s", column ? ", " : "",
                 skips ? "..., " : "", rondo_points_column(points, column));
    }
    terminal_say("read %zu row%s of %zu column%s: %s", matrix->rows, plural(matrix->rows),
                 matrix->dim, plural(matrix->dim), names);
}

static rondo_status load(fit_state *state, rondo_error *err) {
    fit_arguments *arguments = &state->arguments;
    RONDO_TRY(rondo_points_read(state->engine, arguments->output.inputs,
                                arguments->output.input_count, &arguments->read, &state->points,
                                err));
    if (!arguments->quiet)
        describe_input(state->points);
    if (arguments->fit.init != RONDO_INIT_GIVEN)
        return RONDO_OK;
    rondo_error cause;
    const rondo_status status = rondo_kmeans_start_read(state->engine, arguments->init,
                                                        rondo_points_matrix(state->points)->dim,
                                                        &arguments->read, &state->start, &cause);
    if (status != RONDO_OK)
        return rondo_fail(err, status, "--init: %s", cause.message);
    arguments->fit.start = rondo_kmeans_start_points(state->start);
    return RONDO_OK;
}

static rondo_status watch_round(void *line, const rondo_kmeans_progress *progress,
                                rondo_error *err) {
    progress_show(line, progress);
    return signals_received() ? rondo_fail(err, RONDO_EINTERRUPTED, "interrupted") : RONDO_OK;
}

static rondo_status fit(fit_state *state, double load_seconds, rondo_error *err) {
    progress_line line = progress_start(!state->arguments.quiet);
    rondo_kmeans_options options = state->arguments.fit;
    options.monitor = watch_round;
    options.monitor_context = &line;
    if (state->folder)
        signals_defer();
    const rondo_status status = rondo_kmeans_run(state->engine, state->points, &options,
                                                 state->folder, load_seconds, &state->report, err);
    progress_clear(&line);
    if (status == RONDO_EINTERRUPTED)
        return rondo_fail(err, status, "interrupted; repeat the command with --resume to go on");
    return status;
}

static void print_warnings(const rondo_kmeans_report *report) {
    const size_t distinct = report->result ? report->result->distinct_points : 0;
    if (distinct)
        terminal_say(
            "warning: the input has only %zu distinct point%s, fewer than the %zu clusters",
            distinct, plural(distinct), report->result->k);
    if (report->escaped_ids)
        terminal_say("warning: assignments.csv has an apostrophe before %zu id%s that a "
                     "spreadsheet would run as a formula",
                     report->escaped_ids, plural(report->escaped_ids));
}

static void print_report(const fit_state *state) {
    const fit_arguments *arguments = &state->arguments;
    const rondo_kmeans_result *result = state->report.result;
    print_warnings(&state->report);
    if (arguments->json)
        fputs(state->report.json, stdout);
    if (arguments->quiet)
        return;
    if (!result) {
        terminal_say("%s already holds this run, finished", arguments->output.path);
        return;
    }
    if (result->resumed_from)
        terminal_say("resumed after round %zu", result->resumed_from);
    if (state->folder)
        terminal_say("wrote the result to %s", arguments->output.path);
    if (!arguments->json)
        cluster_table_print(state->points, result);
}

static rondo_status run(fit_state *state, rondo_error *err) {
    const fit_arguments *arguments = &state->arguments;
    RONDO_TRY(rondo_engine_new(arguments->threads, &state->engine, err));
    if (arguments->output.path) {
        signals_exit_at_once();
        RONDO_TRY(rondo_kmeans_folder_open(&arguments->output, &state->folder, err));
    }
    const double start = rondo_seconds();
    RONDO_TRY(load(state, err));
    RONDO_TRY(fit(state, rondo_seconds() - start, err));
    print_report(state);
    return RONDO_OK;
}

rondo_status fit_command(int argc, const char **argv, rondo_error *err) {
    fit_state state = {0};
    rondo_status status = fit_arguments_parse(&state.arguments, argc, argv, err);
    if (status == RONDO_OK && state.arguments.help)
        fit_arguments_help(&state.arguments);
    else if (status == RONDO_OK && state.arguments.version)
        printf("kmeans (Rondo) %s\n", rondo_version());
    else if (status == RONDO_OK)
        status = run(&state, err);
    rondo_kmeans_report_free(&state.report);
    rondo_kmeans_start_free(state.start);
    rondo_points_free(state.points);
    rondo_kmeans_folder_close(state.folder);
    rondo_engine_free(state.engine);
    fit_arguments_free(&state.arguments);
    return status;
}

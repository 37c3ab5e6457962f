/* The command line of a fit. */
#ifndef RONDO_CLI_FIT_ARGUMENTS_H
#define RONDO_CLI_FIT_ARGUMENTS_H

#include <rondo/kmeans_run.h>

#include "engine_options.h"
#include "k_list.h"
#include "metrics_options.h"
#include "options.h"

typedef struct fit_arguments {
    rondo_kmeans_options fit; /**< Its `k` is 0 if the starting centers are to decide it. */
    k_list ks;
    rondo_read_options read;
    rondo_kmeans_output output; /**< Its `inputs` are set even without a `path`. */
    const char *init;           /**< A method, or the file of RONDO_INIT_GIVEN. */
    const char *metric;         /**< NULL leaves it to the model of --init. */
    const char *page;           /**< The file of --report. */
    engine_options machine;
    rondo_metrics_options metrics;
    bool json, quiet;
} fit_arguments;

/** A group that fills a fit_arguments. */
extern const option_spec fit_option_specs[];

/** Add the operands and what follows from the options, and check them. */
RONDO_NODISCARD rondo_status fit_arguments_complete(fit_arguments *arguments,
                                                    const command_line *line, rondo_error *err);

/** An option_parser for a rondo_metric. */
const char *option_metric(const char *text, void *field);

#endif

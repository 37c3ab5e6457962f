#include "commands.h"

#include <rondo/jobs.h>

#include <stdio.h>

enum { HELP_COLUMN = 30 };

static void describe(const rondo_keyed_job *job) {
    printf("%-16s%s\n", job->name ? job->name : "", job->summary ? job->summary : "");
    for (const rondo_parameter *known = job->parameters; known && known->name; known++) {
        const int width =
            printf("    -p %s=%s ", known->name, known->fallback ? known->fallback : "?");
        printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "",
               known->help ? known->help : "");
    }
}

static rondo_status list(void *state, const command_line *line, rondo_error *err) {
    (void)state;
    for (size_t i = 0; i < line->operand_count; i++) {
        const rondo_keyed_job *job = NULL;
        RONDO_TRY(rondo_job_find(line->operands[i], &job, err));
        describe(job);
    }
    for (const rondo_keyed_job *const *job = rondo_jobs(); !line->operand_count && *job; job++)
        describe(*job);
    return RONDO_OK;
}

const command jobs_command = {
    .name = "jobs",
    .usage = "jobs [JOB...]\n\n"
             "List the built-in jobs, or those named, with their parameters and defaults.\n",
    .examples = "  rondo jobs logs ./job.so\n",
    .run = list,
};

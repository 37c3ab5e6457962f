/* SequenceFiles to lines of text: the input format does the work. */
#include <rondo/sequence_formats.h>

#include "builtin.h"

typedef struct from_seq {
    rondo_sequence_lines lines;
    rondo_input_format input;
} from_seq;

static const rondo_parameter parameters[] = {
    {"layout", RONDO_PARAMETER_TEXT, offsetof(from_seq, lines.layouts), "",
     "CLASS=FIELD,... for a class of your own; for several, put spaces between them"},
    {"separator", RONDO_PARAMETER_SEPARATOR, offsetof(from_seq, lines.separator), "tab",
     "between columns"},
    {0},
};

static rondo_status configure(rondo_keyed_job *job, const rondo_arguments *arguments,
                              rondo_error *err) {
    (void)arguments, (void)err;
    from_seq *self = job->context;
    self->input = rondo_sequence_line_input(&self->lines);
    job->input = &self->input;
    return RONDO_OK;
}

static rondo_status map(rondo_task *task, const rondo_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        rondo_emit(task, batch->records[i].value, RONDO_NOTHING);
    return RONDO_OK;
}

const rondo_keyed_job job_from_seq = {
    .name = "from-seq",
    .summary = "Write SequenceFiles as lines of text",
    .context_size = sizeof(from_seq),
    .parameters = parameters,
    .configure = configure,
    .output_value_type = &rondo_null_type,
    .map = map,
};

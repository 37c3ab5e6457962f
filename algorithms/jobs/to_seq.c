/* Lines of text to a SequenceFile: a map-only job with an output format and writables. */
#include <rondo/sequence_formats.h>

#include "builtin.h"
#include "columns.h"

enum { MAX_NOTES = 64 };

typedef struct to_seq {
    const char *key_layout, *value_layout, *compression, *metadata;
    char separator;
    rondo_writable key, value;
    rondo_sequence_note notes[MAX_NOTES + 2];
    rondo_sequence_header header;
    rondo_output_format output;
} to_seq;

static const rondo_parameter parameters[] = {
    {"key", RONDO_PARAMETER_TEXT, offsetof(to_seq, key_layout), "Text",
     "class of the leading columns: a standard writable, or NAME=FIELD,..."},
    {"value", RONDO_PARAMETER_TEXT, offsetof(to_seq, value_layout), "example.FlowBean",
     "class of the other columns; the default is three longs"},
    {"separator", RONDO_PARAMETER_SEPARATOR, offsetof(to_seq, separator), "tab", "between columns"},
    {"compression", RONDO_PARAMETER_TEXT, offsetof(to_seq, compression), "record",
     "none, record or block"},
    {"codec", RONDO_PARAMETER_TEXT, offsetof(to_seq, header.codec), "gzip",
     "zlib, gzip, bzip2, snappy, lz4 or zstd"},
    {"metadata", RONDO_PARAMETER_TEXT, offsetof(to_seq, metadata), "", "NAME=VALUE,..."},
    {0},
};

static void add_note(to_seq *self, rondo_bytes name, rondo_bytes value) {
    self->notes[self->header.metadata_count++] = (rondo_sequence_note){name, value};
}

static rondo_status add_notes(to_seq *self, rondo_error *err) {
    self->header.metadata = self->notes;
    rondo_bytes rest = rondo_string(self->metadata), note, name;
    while (rest.size && rondo_next_field(&rest, ',', &note)) {
        rondo_next_field(&note, '=', &name);
        if (!note.data || self->header.metadata_count == MAX_NOTES)
            return rondo_fail(err, RONDO_EINVAL, "metadata is up to %d of NAME=VALUE, not '%s'",
                              MAX_NOTES, self->metadata);
        add_note(self, name, note);
    }
    /* With these, Rondo can read the file without being told the layouts again. */
    if (strchr(self->key_layout, '='))
        add_note(self, rondo_string(RONDO_KEY_LAYOUT_NOTE), rondo_string(self->key_layout));
    if (strchr(self->value_layout, '='))
        add_note(self, rondo_string(RONDO_VALUE_LAYOUT_NOTE), rondo_string(self->value_layout));
    return RONDO_OK;
}

static rondo_status configure(rondo_keyed_job *job, const rondo_arguments *arguments,
                              rondo_error *err) {
    (void)arguments;
    to_seq *self = job->context;
    RONDO_TRY(rondo_writable_define(self->key_layout, &self->key, err));
    RONDO_TRY(rondo_writable_define(self->value_layout, &self->value, err));
    RONDO_TRY(rondo_sequence_compress(&self->header, self->compression, self->header.codec, err));
    self->output = rondo_sequence_output(&self->header);
    job->output = &self->output;
    job->output_key_type = &self->key.datatype;
    job->output_value_type = &self->value.datatype;
    return add_notes(self, err);
}

/* The key takes its columns off the front of the line, and the value takes the rest. */
static rondo_status emit_line(rondo_task *task, rondo_bytes line, rondo_error *err) {
    const to_seq *self = task->context;
    rondo_bytes key = {line.data, 0}, rest = line, column;
    const size_t keys = rondo_writable_columns(&self->key);
    const size_t columns = keys + rondo_writable_columns(&self->value);
    /* Between tabs, a quote is only text. */
    rondo_bytes unchecked = line;
    for (size_t i = 1; self->separator != '\t' && unchecked.data && i < columns; i++)
        if (!column_next(&unchecked, self->separator, &column) ||
            memchr(column.data, self->separator, column.size))
            return rondo_fail(err, RONDO_EDATA, "column %zu has a separator within quotes", i);
    for (size_t i = 0; i < keys && rondo_next_field(&rest, self->separator, &column); i++)
        key.size = (size_t)(column.data + column.size - line.data);
    if (keys == columns) {
        key = line;
        rest = RONDO_NOTHING;
    }
    rondo_buffer *bytes = rondo_task_buffer(task);
    RONDO_TRY(rondo_writable_parse(&self->key, key, self->separator, bytes, err));
    const size_t key_size = bytes->size;
    RONDO_TRY(rondo_writable_parse(&self->value, rest, self->separator, bytes, err));
    const rondo_bytes both = rondo_buffer_bytes(bytes);
    rondo_emit(task, (rondo_bytes){both.data, key_size},
               (rondo_bytes){both.data + key_size, both.size - key_size});
    return RONDO_OK;
}

static rondo_status map(rondo_task *task, const rondo_batch *batch) {
    const to_seq *self = task->context;
    rondo_error fault;
    for (size_t i = 0; i < batch->count; i++) {
        rondo_bytes line = batch->records[i].value;
        if (emit_line(task, line, &fault) == RONDO_OK)
            continue;
        /* Blanks at the end are data only if the layout has a place for them. */
        while (line.size &&
               (line.data[line.size - 1] == ' ' || line.data[line.size - 1] == self->separator))
            line.size--;
        if (line.size == 0)
            rondo_count(task, "to-seq", "BLANK_LINES", 1);
        else if (emit_line(task, line, NULL) != RONDO_OK)
            return rondo_bad_record(task, batch, i, "%s; check -p key, value and separator",
                                    fault.message);
    }
    return RONDO_OK;
}

const rondo_keyed_job job_to_seq = {
    .name = "to-seq",
    .summary = "Write lines of text as a SequenceFile",
    .context_size = sizeof(to_seq),
    .parameters = parameters,
    .configure = configure,
    .map = map,
};

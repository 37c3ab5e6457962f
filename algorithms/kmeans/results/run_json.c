#include "run_json.h"

#include "store/number_text.h"

#include <json.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The functions that build a value return NULL when memory runs out. `with` and `append` take over
 * both arguments and pass a NULL on, so one check at the end covers the whole document. */

static json_object *drop_both(json_object *parent, json_object *value) {
    json_object_put(parent);
    json_object_put(value);
    return NULL;
}

static json_object *with(json_object *object, const char *key, json_object *value) {
    const bool added = object && value && json_object_object_add(object, key, value) == 0;
    return added ? object : drop_both(object, value);
}

static json_object *append(json_object *array, json_object *value) {
    const bool added = array && value && json_object_array_add(array, value) == 0;
    return added ? array : drop_both(array, value);
}

static json_object *real(double value) {
    char text[NUMBER_TEXT_SIZE] = "null";
    if (isfinite(value))
        *number_put_double(text, value) = '\0';
    return json_object_new_double_s(value, text);
}

static json_object *describe_sizes(const rondo_kmeans_result *result) {
    json_object *sizes = json_object_new_array();
    for (size_t center = 0; center < result->k; center++)
        sizes = append(sizes, json_object_new_int64(result->sizes[center]));
    return sizes;
}

static json_object *describe_columns(const rondo_points *points) {
    json_object *columns = json_object_new_array();
    for (size_t column = 0; column < rondo_points_matrix(points)->dim; column++)
        columns = append(columns, json_object_new_string(rondo_points_column(points, column)));
    return columns;
}

static json_object *describe_counters(const rondo_counters *counters) {
    json_object *groups = json_object_new_object();
    const size_t size = rondo_counters_size(counters);
    for (size_t i = 0; i < size;) {
        const char *name = rondo_counters_at(counters, i).group;
        json_object *group = json_object_new_object();
        for (; i < size && strcmp(rondo_counters_at(counters, i).group, name) == 0; i++) {
            const rondo_counter counter = rondo_counters_at(counters, i);
            group =
                with(group, counter.name,
                     counter.real != 0 ? real(counter.real) : json_object_new_int64(counter.count));
        }
        groups = with(groups, name, group);
    }
    return groups;
}

static json_object *describe_seconds(const run_summary *summary) {
    json_object *seconds = with(json_object_new_object(), "load", real(summary->load_seconds));
    seconds = with(seconds, "fit", real(summary->fit_seconds));
    return with(seconds, "write", real(summary->write_seconds));
}

static json_object *describe_fingerprint(const run_fingerprint *fingerprint) {
    json_object *parts = json_object_new_object();
    parts = with(parts, "input", json_object_new_string(fingerprint->input));
    return with(parts, "options", json_object_new_string(fingerprint->options));
}

static json_object *describe_run(const run_summary *summary) {
    const rondo_kmeans_result *result = summary->result;
    json_object *run = json_object_new_object();
    run = with(run, "n", json_object_new_uint64(result->rows));
    run = with(run, "d", json_object_new_uint64(result->dim));
    run = with(run, "k", json_object_new_uint64(result->k));
    run = with(run, "inertia", real(result->inertia));
    run = with(run, "iterations", json_object_new_uint64(result->iterations));
    run = with(run, "stop_reason", json_object_new_string(result->stop_reason));
    if (result->distinct_points)
        run = with(run, "distinct_points", json_object_new_uint64(result->distinct_points));
    run = with(run, "sizes", describe_sizes(result));
    run = with(run, "columns", describe_columns(summary->points));
    run = with(run, "seed", json_object_new_uint64(summary->options->seed));
    run = with(run, "kernel", json_object_new_string(result->kernel));
    run = with(run, "threads", json_object_new_uint64(summary->threads));
    run = with(run, "resumed_from", json_object_new_uint64(result->resumed_from));
    run = with(run, "counters", describe_counters(result->counters));
    run = with(run, "seconds", describe_seconds(summary));
    if (summary->fingerprint)
        run = with(run, "fingerprint", describe_fingerprint(summary->fingerprint));
    return with(run, "version", json_object_new_string(rondo_version()));
}

/* Takes over `run`. */
static rondo_status print(json_object *run, char **json, rondo_error *err) {
    const int style =
        JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *text = run ? json_object_to_json_string_ext(run, style) : NULL;
    if (!text || asprintf(json, "%s\n", text) < 0)
        *json = NULL;
    json_object_put(run);
    return *json ? RONDO_OK : rondo_fail(err, RONDO_ENOMEM, "no memory for the run's summary");
}

rondo_status run_json_print(const run_summary *summary, char **json, rondo_error *err) {
    return print(describe_run(summary), json, err);
}

static bool copy_text(json_object *run, const char *pointer, char *text, size_t size) {
    json_object *value = NULL;
    if (json_pointer_get(run, pointer, &value) != 0 ||
        !json_object_is_type(value, json_type_string))
        return false;
    snprintf(text, size, "%s", json_object_get_string(value));
    return true;
}

static rondo_status check_fingerprint(json_object *run, const run_fingerprint *expected,
                                      const char *path, rondo_error *err) {
    run_fingerprint saved = {0};
    if (!copy_text(run, "/fingerprint/input", saved.input, sizeof saved.input) ||
        !copy_text(run, "/fingerprint/options", saved.options, sizeof saved.options))
        return rondo_fail(err, RONDO_EDATA, "cannot resume: %s is missing or damaged", path);
    return fingerprint_match(&saved, expected, path, err);
}

rondo_status run_json_read(const char *path, const run_fingerprint *expected, char **json,
                           rondo_error *err) {
    *json = NULL;
    json_object *run = json_object_from_file(path);
    const rondo_status status = check_fingerprint(run, expected, path, err);
    if (status == RONDO_OK)
        return print(run, json, err);
    json_object_put(run);
    return status;
}

#include "sinks.h"
#include "store/json_value.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>

/* json-c prints the text in place of the value. */
static json_object *number(const char *text) {
    return json_object_new_double_s(0, text);
}

static json_object *describe_counters(const snapshot *latest) {
    json_object *groups = json_object_new_object();
    for (size_t i = 0; i < latest->gauge_count; i++) {
        const gauge *counter = &latest->gauges[i];
        json_object *known = json_object_get(json_object_object_get(groups, counter->group));
        json_object *group = known ? known : json_object_new_object();
        group = json_with(group, counter->name, number(counter->value));
        groups = json_with(groups, counter->group, group);
    }
    return groups;
}

static json_object *describe(const rondo_metrics_sample *sample, const snapshot *latest) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    json_object *line = json_with(json_object_new_object(), "time_ms",
                                  json_object_new_int64(now.tv_sec * 1000 + now.tv_nsec / 1000000));
    line = json_with_text(json_with_text(line, "job", latest->job), "phase", sample->phase);
    line = json_with(line, "round", json_object_new_uint64(sample->round));
    line = json_with(line, "seconds", number(latest->round_seconds));
    return json_with(line, "counters", describe_counters(latest));
}

/* One write for the line, so that runs which share the file do not mix their lines. */
static rondo_status write_line(int descriptor, const char *path, const char *text,
                               rondo_error *err) {
    const struct iovec parts[] = {{(char *)text, strlen(text)}, {"\n", 1}};
    const ssize_t written = writev(descriptor, parts, 2);
    if (written != (ssize_t)parts[0].iov_len + 1)
        return rondo_fail_errno(err, written < 0 ? errno : ENOSPC, "cannot write %s", path);
    return RONDO_OK;
}

rondo_status json_lines_write(int descriptor, const char *path, const rondo_metrics_sample *sample,
                              const snapshot *latest, rondo_error *err) {
    json_object *line = describe(sample, latest);
    const char *text = line ? json_object_to_json_string_ext(line, JSON_C_TO_STRING_PLAIN) : NULL;
    const rondo_status status = text ? write_line(descriptor, path, text, err)
                                     : rondo_fail(err, RONDO_ENOMEM, "no memory for %s", path);
    json_object_put(line);
    return status;
}

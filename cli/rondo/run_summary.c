#include "run_summary.h"

#include "terminal.h"

#include <inttypes.h>

static void print_counters(const rondo_counters *counters) {
    const char *group = "";
    for (size_t i = 0; i < rondo_counters_size(counters); i++) {
        const rondo_counter counter = rondo_counters_at(counters, i);
        if (strcmp(group, counter.group) != 0)
            printf("%s\n", group = counter.group);
        if (counter.real != 0)
            printf("  %-24s %14.9g\n", counter.name, counter.real + (double)counter.count);
        else
            printf("  %-24s %14" PRId64 "\n", counter.name, counter.count);
    }
}

void summary_print(const rondo_summary *summary) {
    print_counters(summary->counters);
    for (size_t i = 0; i < RONDO_HEAVY_KEYS && summary->heaviest[i].records; i++) {
        rondo_heavy_key key = summary->heaviest[i];
        terminal_neutralize(key.text);
        printf("%s  %-24s %14" PRId64 "\n", i ? "" : "heaviest keys\n", key.text, key.records);
    }
    if (summary->reducers > 1)
        printf("skew %.2f: the records of the busiest of %zu reducers, over the mean\n",
               summary->skew, summary->reducers);
    if (summary->spilled_bytes)
        printf("spilled %.1f MB\n", (double)summary->spilled_bytes / 1e6);
    if (summary->stop_reason)
        printf("stopped after %zu round%s: %s\n", summary->rounds, plural(summary->rounds),
               summary->stop_reason);
}

void summary_warn(const rondo_summary *summary) {
    for (size_t i = 0; i < rondo_counters_size(summary->counters); i++) {
        const rondo_counter counter = rondo_counters_at(summary->counters, i);
        if (counter.count && strcmp(counter.group, RONDO_WARNING_COUNTERS) == 0)
            terminal_say("warning: %s: %" PRId64, counter.name, counter.count);
    }
}

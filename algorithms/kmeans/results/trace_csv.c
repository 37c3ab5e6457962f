#include "trace_csv.h"

#include "arena.h"
#include "store/files.h"
#include "store/number_text.h"

#include <math.h>

static void write_round(output_file *file, const rondo_kmeans_round *round) {
    const int64_t counts[] = {(int64_t)round->number, round->centers, round->moved};
    const double reals[] = {round->change, round->inertia, round->seconds};
    char line[(RONDO_COUNT(counts) + RONDO_COUNT(reals)) * NUMBER_TEXT_SIZE + 1], *end = line;
    for (size_t i = 0; i < RONDO_COUNT(counts); i++) {
        *end++ = ',';
        end = number_put_integer(end, counts[i]);
    }
    for (size_t i = 0; i < RONDO_COUNT(reals); i++) {
        *end++ = ',';
        if (!isnan(reals[i]))
            end = number_put_double(end, reals[i]);
    }
    *end++ = '\n';
    output_text(file, round->phase);
    output_write(file, line, (size_t)(end - line));
}

rondo_status trace_csv_write(const char *path, const rondo_kmeans_result *result,
                             rondo_error *err) {
    output_file file;
    RONDO_TRY(output_open(&file, path, err));
    output_text(&file, "phase,round,centers,moved,change,inertia,seconds\n");
    for (size_t i = 0; i < result->trace_size; i++)
        write_round(&file, &result->trace[i]);
    return output_close(&file, err);
}

/* Running a keyed job on pieces of input, round after round. The caller knows files and folders. */
#ifndef RONDO_SHUFFLE_KEYED_RUN_H
#define RONDO_SHUFFLE_KEYED_RUN_H

#include <rondo/keyed.h>

/** The file of the cache that holds the last round's output. */
#define KEYED_OUTPUT "_output"

typedef struct keyed_plan {
    const rondo_keyed_job *job; /**< With nothing left to a default. */
    bool writes_lines;          /**< So that a line may come in parts. */
    const rondo_piece *pieces;  /**< At least one, in the order of their splits. */
    size_t piece_count;
    rondo_cache *cache;
    const char *folder; /**< Every rank writes to it. */

    /** A job with rounds has read its input, whose hash is `fingerprint`, and has started. To
     * resume it, restore the cache and set the number of rounds that are done. */
    rondo_status (*started)(void *context, uint64_t fingerprint, size_t *rounds, rondo_error *err);
    /** A round has ended and was decided. */
    rondo_status (*round_ended)(void *context, const rondo_round *round, rondo_error *err);
    /** All output is written. */
    rondo_status (*finished)(void *context, const rondo_summary *summary, rondo_error *err);
    void *context;
} keyed_plan;

RONDO_NODISCARD rondo_status keyed_execute(rondo_engine *engine, const keyed_plan *plan,
                                           rondo_error *err);

/** Bytes that the process may still take within the engine's limit. */
size_t keyed_spare_memory(const rondo_engine *engine);

/** The same, but a job that would have less than `needed` is refused with a limit that suffices. */
RONDO_NODISCARD rondo_status keyed_need_memory(const rondo_engine *engine, size_t needed,
                                               size_t *spare, rondo_error *err);

#endif

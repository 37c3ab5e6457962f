/* Exact k-means. The same values, options and seed give the same bits on any machine. */
#ifndef RONDO_KMEANS_H
#define RONDO_KMEANS_H

#include <rondo/points.h>

#define RONDO_KMEANS_MAX_K ((size_t)1 << 20)

typedef enum rondo_kmeans_init {
    RONDO_INIT_KMEANS_PP, /**< Greedy k-means++. */
    RONDO_INIT_RANDOM,    /**< k rows drawn without replacement. */
    RONDO_INIT_FIRST,     /**< The first k rows. */
    RONDO_INIT_GIVEN      /**< The options' `start`. */
} rondo_kmeans_init;

/** One finished round: a line of the trace. */
typedef struct rondo_kmeans_round {
    const char *phase; /**< "seed", "lloyd", or "final" for the round that only labels. Static. */
    size_t number;     /**< Within the phase, from 1. */
    int64_t centers;   /**< CENTERS: clusters that hold a row. */
    int64_t moved;     /**< MOVED: rows that changed cluster. */
    double change;     /**< CHANGE: the sum of weight times squared center shift. */
    double inertia;    /**< Of the centers that the round began with; NaN if not measured. */
    double seconds;
} rondo_kmeans_round;

typedef struct rondo_kmeans_progress {
    rondo_kmeans_round round;
    size_t round_limit;  /**< The phase ends at this round or before. */
    double seconds_left; /**< An estimate for the phase; NaN until there is one. */
    /** The round's new centers as a SequenceFile; NULL outside "lloyd". */
    const void *center_file;
    size_t center_file_size;
} rondo_kmeans_progress;

/** Called on the caller's thread after each round. Any status but RONDO_OK ends the fit with it;
 * RONDO_EINTERRUPTED saves a checkpoint first, if there is a path for one. */
typedef rondo_status (*rondo_kmeans_monitor)(void *context, const rondo_kmeans_progress *progress,
                                             rondo_error *err);

typedef struct rondo_kmeans_options {
    size_t k;
    rondo_kmeans_init init;
    const rondo_points *start; /**< k rows, for RONDO_INIT_GIVEN. */
    size_t max_iter;           /**< Most center updates; 0 only labels the rows. */
    double tol;                /**< Stop when CHANGE is below tol times the inertia. */
    uint64_t seed;
    const char *kernel; /**< An instruction set by name; NULL for the fastest. */

    const char *checkpoint;  /**< Path of the checkpoint; NULL for none. The caller removes it. */
    size_t checkpoint_every; /**< Rounds between checkpoints; 0 goes by time. */
    bool resume;             /**< Go on from the checkpoint, if there is one. */

    rondo_kmeans_monitor monitor;
    void *monitor_context;
} rondo_kmeans_options;

/** Owned by the library; read it, then call rondo_kmeans_result_free. */
typedef struct rondo_kmeans_result {
    size_t rows, dim, k;
    double *centers; /**< k x dim. */
    int32_t *labels; /**< Each row's nearest center. */
    int64_t *sizes;  /**< Rows in each cluster. */
    double *errors;  /**< Each cluster's share of the inertia. */
    double inertia;  /**< The sum of squared distances, over all rows, to the final centers. */

    size_t iterations;       /**< Center updates. */
    const char *stop_reason; /**< "converged", "tolerance" or "max_iter". */
    size_t distinct_points;  /**< If the input has fewer than k, how many; else 0. */
    size_t resumed_from;     /**< The checkpoint's round; 0 for a fresh run. */
    const char *kernel;
    rondo_counters *counters; /**< Sums over this call's rounds; CENTERS and CHANGE of the last. */
    rondo_kmeans_round *trace;
    size_t trace_size;
} rondo_kmeans_result;

/** The default options for `k` clusters. */
RONDO_API rondo_kmeans_options rondo_kmeans_defaults(size_t k);

/** Check what can be checked without the points. */
RONDO_API RONDO_NODISCARD rondo_status rondo_kmeans_check(const rondo_kmeans_options *options,
                                                          rondo_error *err);

/** The kernels that this CPU runs, fastest first; NULL after the last. */
RONDO_API const char *rondo_kmeans_kernel(size_t index);

/** Seed k centers and refine them by Lloyd's algorithm, one engine round per step.
 *
 * A round costs at most O(rows * k * dim). NaN, infinity and values whose squared distances leave
 * the range of float64 are refused with RONDO_EDATA. Reaching `max_iter` is no error.
 * @param result NULL on failure. */
RONDO_API RONDO_NODISCARD rondo_status rondo_kmeans_fit(rondo_engine *engine,
                                                        const rondo_points *points,
                                                        const rondo_kmeans_options *options,
                                                        rondo_kmeans_result **result,
                                                        rondo_error *err);

RONDO_API void rondo_kmeans_result_free(rondo_kmeans_result *result);

/** Each row's Euclidean distance to its center, for the points that were fitted. */
RONDO_API RONDO_NODISCARD rondo_status rondo_kmeans_distances(rondo_engine *engine,
                                                              const rondo_points *points,
                                                              const rondo_kmeans_result *result,
                                                              double *distances, rondo_error *err);

#endif

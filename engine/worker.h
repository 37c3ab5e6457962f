/* What one thread of a running job owns. */
#ifndef RONDO_WORKER_H
#define RONDO_WORKER_H

#include "counters.h"

/** The bytes that one worker sent to one reducer. */
typedef struct mailbox {
    char *bytes;
    size_t size, capacity;
} mailbox;

typedef struct worker {
    rondo_task task; /**< First, so that a task leads back to its worker. */
    char *partials;
    mailbox *outboxes; /**< One per reducer. */
    rondo_counters *counters;

    struct worker *team;
    size_t team_size, reducers;
    size_t reducer, next_sender; /**< Where rondo_routed stands. */

    rondo_status status;
    size_t failed_task;
    rondo_error error;
} worker;

static inline worker *worker_of(rondo_task *task) {
    return (worker *)task;
}

/** Free what was routed to one reducer. */
void routes_discard(worker *team, size_t team_size, size_t reducer);

#endif

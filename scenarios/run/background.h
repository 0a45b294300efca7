/* Holds background jobs back while the other jobs stand still.
 *
 * Traffic that repeats for ever would hide a standstill, and would fill the seconds until a
 * retransmission with packets that delay nobody. */
#pragma once

#include "scenarios/run/job.h"

typedef struct {
    Job *const *jobs;
    size_t job_count; /* 0 unless there are jobs of both sorts */
    double work_done; /* by the foreground */
    SimTime moved_at; /* when that last grew, or when its last part starts */
    bool holding;
    bool reported;
} BackgroundWatch;

/* Borrows the jobs. */
BackgroundWatch background_watch_start(Job *const *jobs, size_t job_count);

/* Called when every event before `now` has run. */
void background_watch_check(BackgroundWatch *self, SimTime now, GPtrArray *findings);

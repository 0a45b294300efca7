/* Simulates picks on a range of seeds, and reduces each sweep to the time that is minimised. */
#pragma once

#include "analysis/tuning/space.h"

typedef struct {
    int64_t first;
    unsigned count;
} Seeds;

/* Trials for each pick in turn, one for each seed, all run. The caller frees them. */
GPtrArray *score_run(const Space *space, const Pick *picks, size_t count, Seeds seeds);

/* The time of a timed job in microseconds; INFINITY if it did not complete. */
double score_job_us(const RunResult *run, const char *job);

/* The logarithm of the geometric mean of those, over the jobs and the sweep. INFINITY if the
 * trial was refused too. */
double score_log_us(const Space *space, const Trial *trial);

/* How many runs the trials took. */
int64_t score_run_count(const GPtrArray *trials);

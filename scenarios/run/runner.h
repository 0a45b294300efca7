/* Works through a study's runs on several threads. */
#pragma once

#include "scenarios/load/study.h"
#include "scenarios/run/simulation.h"

typedef struct Runner Runner;

/* The positions (size_t) of the runs that are not among the RunResults of `done`, in the order in
 * which to start them. The caller frees the array. */
GArray *runner_plan(const Study *study, const GPtrArray *done, unsigned thread_count);

/* Borrows the study. Leaves out the runs that are `done`. Up to `thread_count` runs go at once,
 * each on at most `threads_per_run` threads; with 0, its share of the `thread_count`. */
Runner *runner_start(const Study *study, const GPtrArray *done, unsigned thread_count,
                     unsigned threads_per_run, Recording recording);

/* Abandons the runs that are not finished. Those that are can still be collected. */
void runner_stop(Runner *self);

/* Stops it first. */
void runner_free(Runner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

/* The next run to finish, in any order, or NULL if none does in time. The caller frees it. */
RunResult *runner_wait(Runner *self, guint64 timeout_us);

/* From 0 to 1, weighing each run by the bytes that it moves. */
double runner_progress(Runner *self);

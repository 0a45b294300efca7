/* Threads that simulate a study's runs as they are handed them, for a process that learns of its
 * runs one by one. */
#pragma once

#include "scenarios/load/study.h"
#include "sim/base/result.h"

typedef struct RunPool RunPool;

/* Borrows the study. Up to `size` runs go at once, each on at most `threads_per_run` threads; with
 * 0, its share of the `size`. */
RunPool *run_pool_new(const Study *study, unsigned size, unsigned threads_per_run);

/* Abandons the runs that are not finished. */
void run_pool_free(RunPool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunPool, run_pool_free)

void run_pool_add(RunPool *self, size_t position);

/* The next run to finish, or NULL if none does in time. The caller frees it. */
RunResult *run_pool_wait(RunPool *self, guint64 timeout_us);

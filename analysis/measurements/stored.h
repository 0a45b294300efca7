/* Series as stored runs, and back. */
#pragma once

#include "analysis/measurements/measurement.h"
#include "analysis/store/store.h"

/* The Series of a study's runs, which they keep alive. Jobs that did not complete give no row. */
GPtrArray *series_from_runs(const StudyRecord *study, GPtrArray *runs);

/* How many servers the job's ranks were on; 0 if the run's settings do not tell. */
int64_t stored_job_servers(const RunResult *run, const JobResult *job);

/* A measured run with a job for each row. The caller frees it. */
RunResult *series_to_run(const Series *series);

/* The `plain_from_bytes` of an imported run; 0 for any other. */
int64_t stored_plain_from_bytes(const RunResult *run);

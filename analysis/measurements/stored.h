/* Series as stored runs, and back. */
#pragma once

#include "analysis/measurements/measurement.h"
#include "analysis/store/store.h"

/* The Series of a study's runs, which they keep alive. Jobs that did not complete give no row. */
GPtrArray *series_from_runs(const StudyRecord *study, GPtrArray *runs);

/* A measured run with a job for each row. The caller frees it. */
RunResult *series_to_run(const Series *series);

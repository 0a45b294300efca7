/* Turns a run's deadlocks into findings and stored rows. */
#pragma once

#include "scenarios/run/deadlock_watch.h"

void deadlock_report(const Lookout *lookout, const GPtrArray *deadlocks, RunResult *result);

/* Lists the messages that a run's collectives post. */
#pragma once

#include "scenarios/run/job.h"

/* As collective_job_start(), with PostedMessages added to `trace` unless that is NULL. */
Job *collective_job_start_traced(Fabric *fabric, const JobPlan *plan, GArray *trace);

/* Simulates the run again, as far as it went, and returns its PostedMessages. */
GArray *simulation_trace(const Scenario *scenario, SimTime ended_at);

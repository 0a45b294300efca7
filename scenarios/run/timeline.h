/* Samples every port's rate, queue and pauses at fixed simulated times, in a fixed space: when that
 * is full, neighbouring steps are joined and the step doubles. */
#pragma once

#include "scenarios/run/lookout.h"

typedef struct Timeline Timeline;

/* Lives in the fabric's arena. */
Timeline *timeline_new(const Lookout *lookout);

SimTime timeline_next_sample(const Timeline *self);

/* Called when every event before timeline_next_sample() has run. */
void timeline_sample(Timeline *self);

/* Says that the run will last until then, so that steps too fine to be kept are never taken. */
void timeline_expect(Timeline *self, SimTime time);

/* Adds the series of the busiest and the most paused ports, the pauses, and the cables. */
void timeline_report(Timeline *self, SimTime ended_at, RunResult *result);

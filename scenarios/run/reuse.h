/* `fidelity: fast` for a training job, which repeats a few exchanges thousands of times.
 *
 * An exchange begins when all of its ranks have called it. It is simulated until its time is known,
 * and from then on only takes that time, for as long as the conditions are the same. */
#pragma once

#include "scenarios/run/cohort.h"
#include "scenarios/run/stream.h"

typedef struct ReuseBoard ReuseBoard;

/* Before the run. Lives in the fabric's arena, and gives each of the job's Cohorts its `reuse`. */
ReuseBoard *reuse_board_new(Job *job, const GPtrArray *cohorts);

/* The seat has called its exchange, or ended it. */
void reuse_arrive(Seat *seat, SimTime now);
void reuse_leave(Seat *seat, SimTime now);

/* The rest are called between windows. */

/* After every window: begins the exchanges of several partitions whose last rank has arrived. */
void reuse_board_dispatch(ReuseBoard *self);

/* How often a simulated exchange has begun or ended for a rank. */
int64_t reuse_board_changes(const ReuseBoard *self);

/* When the first of the exchanges that only take their time ends; TIME_NEVER if there is none. */
SimTime reuse_board_next_end(const ReuseBoard *self);

/* Appends a Stream for each exchange that is being simulated. */
void reuse_board_list_simulated(const ReuseBoard *self, GPtrArray *streams);

void reuse_board_report(const ReuseBoard *self, RunResult *result);

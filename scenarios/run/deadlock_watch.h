/* Follows a run's deadlocks: when each closed, whom it caught, and whether it was broken. */
#pragma once

#include "scenarios/run/lookout.h"

typedef struct DeadlockWatch DeadlockWatch;

/* What the deadlocks that stand at present mean for the run. */
typedef enum {
    GRIP_NONE,
    GRIP_SOME,  /* some unfinished work is not caught */
    GRIP_ALL,   /* all of it is, but a cure or another path may yet free it */
    GRIP_FINAL, /* no job can finish */
} Grip;

/* Lives in the fabric's arena. */
DeadlockWatch *deadlock_watch_new(Lookout *lookout);

/* Called when every event before `now` has run. */
void deadlock_watch_look(DeadlockWatch *self, SimTime now);

Grip deadlock_watch_grip(const DeadlockWatch *self);

/* Whether a standing deadlock has caught the job. `for_good` leaves out those that have a cure. */
bool deadlock_watch_holds(const DeadlockWatch *self, uint32_t job, bool for_good);

void deadlock_watch_report(const DeadlockWatch *self, RunResult *result);

/* One run, from a checked scenario to its result. It always ends, with an outcome. */
#pragma once

#include "scenarios/run/fabric.h"
#include "scenarios/run/sharing.h"
#include "sim/base/result.h"

typedef struct Simulation Simulation;

/* Borrows the scenario. */
Simulation *simulation_new(const Scenario *scenario);
void simulation_free(Simulation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

/* At any pause; it begins with one. The threads have no effect on the result. */
void simulation_allow_threads(Simulation *self, ThreadAllowance allowance);

/* How many it uses at present. */
uint32_t simulation_thread_count(const Simulation *self);

/* Runs the events before `pause_at`, or about `event_budget` of them if that comes first. Returns
 * false once the run is over. Where it pauses has no effect on the result. */
bool simulation_advance(Simulation *self, SimTime pause_at, int64_t event_budget);

/* An estimate, from 0 to 1. */
double simulation_progress(const Simulation *self);

/* To look at the devices during a pause. */
const Fabric *simulation_fabric(const Simulation *self);

/* Runs to the end. The caller frees the result. */
RunResult *simulation_finish(Simulation *self);

#include "scenarios/run/tracing.h"

#include "models/collectives/messages.h"
#include "scenarios/run/cures.h"

GArray *simulation_trace(const Scenario *scenario, SimTime ended_at)
{
    GArray *trace = g_array_new(FALSE, FALSE, sizeof(PostedMessage));
    g_autoptr(Arena) arena = arena_new();
    Fabric *fabric = fabric_new(arena, scenario);
    cures_attach(fabric);
    for (const JobPlan *plan = scenario->jobs;
         plan < scenario->jobs + scenario->settings.jobs.count; plan++) {
        if (plan->kind == JOB_COLLECTIVE)
            collective_job_start_traced(fabric, plan, trace);
        else
            flow_job_start(fabric, plan);
    }
    while (engine_run_window(fabric->engine, ended_at + 1))
        continue;
    return trace;
}

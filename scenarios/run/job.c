#include "scenarios/run/job.h"

void job_init(Job *self, const JobOps *ops, Fabric *fabric, const JobPlan *plan,
              uint32_t part_count)
{
    self->ops = ops;
    self->plan = plan;
    self->fabric = fabric;
    self->parts = arena_array(fabric->arena, JobPart, part_count);
    self->part_count = part_count;
    atomic_init(&self->running_parts, part_count);
    atomic_init(&self->has_failed, false);
    for (uint32_t i = 0; i < part_count; i++)
        self->parts[i] = (JobPart){self, TIME_NEVER, false};
}

void job_part_complete(void *owner, SimTime now)
{
    JobPart *part = owner;
    if (part->ended_at == TIME_NEVER) {
        part->ended_at = now;
        part->job->running_parts--;
    }
}

void job_part_fail(void *owner, SimTime now)
{
    JobPart *part = owner;
    if (part->failed)
        return;
    /* A rank may have finished its kernel while its last slices were still to be sent. */
    job_part_complete(part, now);
    part->ended_at = now;
    part->failed = true;
    part->job->has_failed = true;
}

SimTime job_ended_at(const Job *self)
{
    bool by_failure = self->fails_as_one && self->has_failed;
    if (!by_failure && self->running_parts > 0)
        return TIME_NEVER;
    SimTime end = by_failure ? TIME_NEVER : 0;
    for (const JobPart *part = self->parts; part < self->parts + self->part_count; part++) {
        if (!by_failure)
            end = MAX(end, part->ended_at);
        else if (part->failed)
            end = MIN(end, part->ended_at);
    }
    return end;
}

void job_report(const Job *self, Outcome otherwise, RunResult *result)
{
    const JobSettings *settings = self->plan->settings;
    JobResult *figures =
        result_add_job(result, settings->source.name, JOB_KIND_NAMES[self->plan->kind]);
    Outcome outcome = self->running_parts == 0 ? OUTCOME_COMPLETED : otherwise;
    outcome = self->has_failed ? OUTCOME_FAILED : outcome;
    figures->outcome = OUTCOME_NAMES[outcome];
    if (outcome == OUTCOME_COMPLETED)
        figures->time_us = time_in_us(job_ended_at(self) - settings->start);
    self->ops->report(self, figures, result);
}

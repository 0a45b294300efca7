/* A job while it runs. It is made of parts, flows or ranks, that end on their own: there is no
 * barrier, and the job's end is only read between windows. */
#pragma once

#include <stdatomic.h>

#include "scenarios/run/fabric.h"
#include "sim/base/result.h"

typedef struct Job Job;

typedef struct {
    /* From 0 to 1. */
    double (*progress)(const Job *job);
    /* Fills in the figures of its kind, and adds any flows to `result`. */
    void (*report)(const Job *job, JobResult *figures, RunResult *result);
} JobOps;

typedef struct {
    Job *job;
    SimTime ended_at; /* TIME_NEVER while it runs */
    bool failed;
} JobPart;

struct Job {
    const JobOps *ops;
    const JobPlan *plan;
    const Fabric *fabric;
    JobPart *parts;
    uint32_t part_count;
    bool fails_as_one; /* the first failure ends it, as in a collective */
    atomic_uint running_parts;
    atomic_bool has_failed;
};

/* Each lives in the fabric's arena, and has set its first timers. */
Job *flow_job_start(Fabric *fabric, const JobPlan *plan);
Job *collective_job_start(Fabric *fabric, const JobPlan *plan);

void job_init(Job *self, const JobOps *ops, Fabric *fabric, const JobPlan *plan,
              uint32_t part_count);

/* Event handlers, whose owner is a JobPart. */
void job_part_complete(void *owner, SimTime now);
void job_part_fail(void *owner, SimTime now);

/* TIME_NEVER while it runs. */
SimTime job_ended_at(const Job *self);

/* `otherwise` is what became of a job that did not end. */
void job_report(const Job *self, Outcome otherwise, RunResult *result);

#include "scenarios/run/background.h"

/* Far longer than queues and ordinary pauses hold a packet up. */
#define PATIENCE (5 * MILLISECOND)

static SimTime last_start(const JobPlan *plan)
{
    SimTime start = plan->settings->start;
    for (guint i = 0; plan->flows && i < plan->flows->len; i++)
        start = MAX(start, g_array_index(plan->flows, FlowPlan, i).start);
    return start;
}

BackgroundWatch background_watch_start(Job *const *jobs, size_t job_count)
{
    BackgroundWatch self = {.jobs = jobs};
    size_t in_background = 0;
    for (size_t i = 0; i < job_count; i++) {
        if (job_is_background(jobs[i]))
            in_background++;
        else
            self.moved_at = MAX(self.moved_at, last_start(jobs[i]->plan));
    }
    self.job_count = in_background > 0 && in_background < job_count ? job_count : 0;
    return self;
}

/* In no unit: it only matters whether it grows. */
static double foreground_work(const BackgroundWatch *self)
{
    double work = 0;
    for (size_t i = 0; i < self->job_count; i++) {
        const Job *job = self->jobs[i];
        if (job_is_background(job))
            continue;
        work += job->ops->progress(job) * 1e9;
        for (guint q = 0; q < job->receivers->len; q++)
            work += (double)queue_pair_received_bytes(job->receivers->pdata[q]);
    }
    return work;
}

static bool foreground_is_working(const BackgroundWatch *self)
{
    for (size_t i = 0; i < self->job_count; i++) {
        const Job *job = self->jobs[i];
        if (!job_is_background(job) && job->ops->is_working && job->ops->is_working(job))
            return true;
    }
    return false;
}

void background_watch_check(BackgroundWatch *self, SimTime now, GPtrArray *findings)
{
    if (self->job_count == 0)
        return;
    double work = foreground_work(self);
    if (work > self->work_done || foreground_is_working(self))
        self->moved_at = MAX(self->moved_at, now);
    self->work_done = work;
    bool holds = now - self->moved_at >= PATIENCE;
    if (holds == self->holding)
        return;
    self->holding = holds;
    for (size_t i = 0; i < self->job_count; i++)
        if (job_is_background(self->jobs[i]))
            job_hold(self->jobs[i], holds, now);
    if (self->reported)
        return;
    self->reported = true;
    findings_add(findings, "background-held", SEVERITY_WARNING,
                 "the other jobs made no progress for %g ms, so background jobs began no further "
                 "repetition while that lasted. Look for lost packets, pauses, or a priority that "
                 "the background starves",
                 time_in_us(PATIENCE) / 1e3)
        ->at_us = time_in_us(now);
}

#include "scenarios/run/runner.h"

#include <stdatomic.h>

#include "scenarios/run/tracing.h"

/* Some hundredths of a second: how soon a worker reports progress, and notices it should stop. */
enum {
    EVENTS_PER_TURN = 1000000,
    /* Reading the progress visits every rank, and may take one part in so many of the time. */
    PROGRESS_SHARE = 100,
};

/* Of the mean run. */
#define TRIFLE 0.02

struct Runner {
    const Study *study;
    GPtrArray *threads;
    unsigned threads_per_run; /* 0 for a share of the cores */
    unsigned cores;
    Recording recording;
    atomic_uint working; /* threads that have a run, or will take one */
    GAsyncQueue *finished;
    GArray *plan;
    atomic_size_t next; /* in the plan */
    atomic_bool abandoned;
    _Atomic double *progress; /* by position */
};

/* A run inherits the cores of those that have ended with nothing left to start. */
static ThreadAllowance allowance(const Runner *self)
{
    return (ThreadAllowance){self->threads_per_run ? self->threads_per_run
                                                   : MAX(self->cores / self->working, 1)};
}

static RunResult *run_one(Runner *self, size_t position)
{
    g_autoptr(Scenario) scenario = study_scenario(self->study, position);
    bool is_left_out = self->recording == RECORD_TIMELINE && position >= MOST_TRACED_RUNS;
    g_autoptr(Simulation) simulation = simulation_new_recording(
        scenario, is_left_out ? RECORD_NOTHING : self->recording, self->study->run_count);
    simulation_allow_threads(simulation, allowance(self));
    int64_t next_reading_us = 0;
    while (simulation_advance(simulation, TIME_NEVER, EVENTS_PER_TURN)) {
        if (self->abandoned)
            return NULL;
        int64_t now_us = g_get_monotonic_time();
        if (now_us >= next_reading_us) {
            self->progress[position] = simulation_progress(simulation);
            next_reading_us = now_us + PROGRESS_SHARE * (g_get_monotonic_time() - now_us);
        }
        simulation_allow_threads(simulation, allowance(self));
    }
    self->progress[position] = 1;
    RunResult *result = simulation_finish(simulation);
    result->position = (int64_t)position;
    return result;
}

static void *work(void *data)
{
    Runner *self = data;
    for (size_t i = self->next++; i < self->plan->len && !self->abandoned; i = self->next++) {
        RunResult *result = run_one(self, g_array_index(self->plan, size_t, i));
        if (result)
            g_async_queue_push(self->finished, result);
    }
    self->working--;
    return NULL;
}

static int by_urgency(const void *a, const void *b, void *urgencies)
{
    double excess = ((const double *)urgencies)[*(const size_t *)b] -
                    ((const double *)urgencies)[*(const size_t *)a];
    return (excess > 0) - (excess < 0);
}

/* A heavy run that starts last leaves the other cores idle, so the heaviest lead. Only trifles go
 * ahead of them, which delay nothing and are then safe from an interruption. */
GArray *runner_plan(const Study *study, const GPtrArray *done, unsigned thread_count)
{
    const double *weights = &g_array_index(study->weights, double, 0);
    g_autofree bool *is_done = g_new0(bool, study->run_count);
    for (guint i = 0; i < done->len; i++)
        is_done[((const RunResult *)done->pdata[i])->position] = true;
    GArray *plan = g_array_new(FALSE, FALSE, sizeof(size_t));
    double total = 0;
    for (size_t position = 0; position < study->run_count; position++) {
        if (!is_done[position]) {
            g_array_append_val(plan, position);
            total += weights[position];
        }
    }
    g_autofree double *urgencies = g_new(double, study->run_count);
    for (size_t position = 0; position < study->run_count; position++)
        urgencies[position] =
            weights[position] * plan->len < TRIFLE * total ? total : weights[position];
    if (thread_count > 1)
        g_array_sort_with_data(plan, by_urgency, urgencies);
    return plan;
}

Runner *runner_start(const Study *study, const GPtrArray *done, unsigned thread_count,
                     unsigned threads_per_run, Recording recording)
{
    Runner *self = g_new0(Runner, 1);
    self->threads_per_run = threads_per_run;
    self->recording = recording;
    self->study = study;
    self->plan = runner_plan(study, done, thread_count);
    self->threads = g_ptr_array_new();
    self->finished = g_async_queue_new_full((GDestroyNotify)result_free);
    self->progress = g_new0(_Atomic double, study->run_count);
    self->cores = MIN(thread_count, g_get_num_processors());
    self->working = MIN(thread_count, self->plan->len);
    for (size_t i = 0; i < MIN(thread_count, self->plan->len); i++)
        g_ptr_array_add(self->threads, g_thread_new("run", work, self));
    return self;
}

void runner_stop(Runner *self)
{
    self->abandoned = true;
    while (self->threads->len > 0)
        g_thread_join(g_ptr_array_remove_index_fast(self->threads, 0));
}

void runner_free(Runner *self)
{
    runner_stop(self);
    g_ptr_array_unref(self->threads);
    g_array_unref(self->plan);
    g_async_queue_unref(self->finished);
    g_free((void *)self->progress);
    g_free(self);
}

RunResult *runner_wait(Runner *self, guint64 timeout_us)
{
    return g_async_queue_timeout_pop(self->finished, timeout_us);
}

double runner_progress(Runner *self)
{
    double done = 0;
    double total = 0;
    for (guint i = 0; i < self->plan->len; i++) {
        size_t position = g_array_index(self->plan, size_t, i);
        double weight = g_array_index(self->study->weights, double, position);
        done += weight * self->progress[position];
        total += weight;
    }
    return done / total;
}

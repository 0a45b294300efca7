#include "scenarios/run/runner.h"

#include <stdatomic.h>

#include "scenarios/run/simulation.h"

/* Some hundredths of a second: how soon a worker reports progress, and notices it should stop. */
enum {
    EVENTS_PER_TURN = 1000000
};

struct Runner {
    const Study *study;
    GPtrArray *threads;
    GAsyncQueue *finished;
    atomic_size_t next_position;
    atomic_bool abandoned;
    _Atomic double *progress; /* by position */
};

static RunResult *run_one(Runner *self, size_t position)
{
    g_autoptr(Scenario) scenario = study_scenario(self->study, position);
    g_autoptr(Simulation) simulation = simulation_new(scenario);
    while (simulation_advance(simulation, TIME_NEVER, EVENTS_PER_TURN)) {
        if (self->abandoned)
            return NULL;
        self->progress[position] = simulation_progress(simulation);
    }
    self->progress[position] = 1;
    RunResult *result = simulation_finish(simulation);
    result->position = (int64_t)position;
    return result;
}

static void *work(void *data)
{
    Runner *self = data;
    for (size_t position = self->next_position++;
         position < self->study->run_count && !self->abandoned; position = self->next_position++) {
        RunResult *result = run_one(self, position);
        if (result)
            g_async_queue_push(self->finished, result);
    }
    return NULL;
}

Runner *runner_start(const Study *study, unsigned thread_count)
{
    Runner *self = g_new0(Runner, 1);
    self->study = study;
    self->threads = g_ptr_array_new();
    self->finished = g_async_queue_new_full((GDestroyNotify)result_free);
    self->progress = g_new0(_Atomic double, study->run_count);
    for (size_t i = 0; i < MIN(thread_count, study->run_count); i++)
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
    for (size_t position = 0; position < self->study->run_count; position++) {
        double weight = g_array_index(self->study->weights, double, position);
        done += weight * self->progress[position];
        total += weight;
    }
    return done / total;
}

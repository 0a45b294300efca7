#include "scenarios/run/run_pool.h"

#include <stdatomic.h>

#include "scenarios/run/simulation.h"

/* Some hundredths of a second: how soon a thread notices that it should stop. */
enum {
    EVENTS_PER_TURN = 1000000
};

struct RunPool {
    const Study *study;
    unsigned threads_per_run;
    unsigned cores;
    atomic_uint unfinished;
    GThreadPool *threads; /* of positions plus one, since it takes no NULL */
    GAsyncQueue *finished;
    atomic_bool abandoned;
};

static ThreadAllowance allowance(const RunPool *self)
{
    return (ThreadAllowance){self->threads_per_run ? self->threads_per_run
                                                   : MAX(self->cores / self->unfinished, 1)};
}

static void simulate(void *task, void *pool)
{
    RunPool *self = pool;
    size_t position = GPOINTER_TO_SIZE(task) - 1;
    g_autoptr(Scenario) scenario = study_scenario(self->study, position);
    g_autoptr(Simulation) simulation = simulation_new(scenario);
    do {
        if (self->abandoned)
            return;
        simulation_allow_threads(simulation, allowance(self));
    } while (simulation_advance(simulation, TIME_NEVER, EVENTS_PER_TURN));
    RunResult *result = simulation_finish(simulation);
    self->unfinished--;
    result->position = (int64_t)position;
    g_async_queue_push(self->finished, result);
}

RunPool *run_pool_new(const Study *study, unsigned size, unsigned threads_per_run)
{
    RunPool *self = g_new0(RunPool, 1);
    self->study = study;
    self->threads_per_run = threads_per_run;
    self->cores = MIN(size, g_get_num_processors());
    self->finished = g_async_queue_new_full((GDestroyNotify)result_free);
    self->threads = g_thread_pool_new(simulate, self, (int)size, TRUE, NULL);
    return self;
}

void run_pool_free(RunPool *self)
{
    self->abandoned = true;
    g_thread_pool_free(self->threads, TRUE, TRUE);
    g_async_queue_unref(self->finished);
    g_free(self);
}

void run_pool_add(RunPool *self, size_t position)
{
    self->unfinished++;
    g_thread_pool_push(self->threads, GSIZE_TO_POINTER(position + 1), NULL);
}

RunResult *run_pool_wait(RunPool *self, guint64 timeout_us)
{
    return g_async_queue_timeout_pop(self->finished, timeout_us);
}

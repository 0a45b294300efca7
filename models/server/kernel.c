#include "models/server/kernel.h"

#include <string.h>

/* The most that a strand moves in one go, where no link sets a shorter burst. Strands of one
 * channel take turns at this grain. */
#define LONGEST_BURST (256 * KIB)

typedef struct StrandRun {
    struct StrandRun *next;
    Kernel *kernel;
    Timer timer;
    Strand strand;
    Endpoint *sources;
    Endpoint *sinks;
    SimTime *channel_free_at;
    Bytes burst_bytes;
    int64_t step_index;
    Step step;
    Bytes bytes_left;
    SimTime idle_from;
    bool waiting; /* for a FIFO whose time is not known yet */
} StrandRun;

struct Kernel {
    KernelSpec spec;
    Arena *arena;
    Pace copy_pace;
    Pace reduce_pace;
    Timer boundary; /* between iterations */
    StrandRun *strands;
    SimTime *channel_free_at; /* by channel */
    int64_t launched;
    uint32_t running_strands;
    SimTime ends_at;
};

static void end_strand(Kernel *self, SimTime at)
{
    self->ends_at = MAX(self->ends_at, at);
    if (--self->running_strands == 0)
        timer_set(&self->boundary, self->ends_at);
}

static void await_fifos(void *owner, SimTime now)
{
    StrandRun *self = owner;
    if (!self->waiting)
        return;
    SimTime ready = MAX(self->idle_from, now);
    for (uint32_t i = 0; self->step.receives && i < self->strand.source_count; i++) {
        const Fifo *fifo = self->sources[i].fifo;
        ready = MAX(ready, fifo_readable_at(fifo, fifo->freed));
    }
    for (uint32_t i = 0; self->step.sends && i < self->strand.sink_count; i++) {
        const Fifo *fifo = self->sinks[i].fifo;
        ready = MAX(ready, fifo_writable_at(fifo, fifo->filled));
    }
    self->waiting = ready == TIME_NEVER;
    if (!self->waiting)
        timer_set(&self->timer, ready + self->kernel->spec.gpu->step);
}

static void begin_step(StrandRun *self, SimTime now)
{
    if (self->step_index == self->strand.step_count) {
        end_strand(self->kernel, self->idle_from);
        return;
    }
    self->step = schedule_step(self->kernel->spec.schedule, &self->strand, self->step_index);
    self->bytes_left = self->step.bytes;
    self->waiting = true;
    await_fifos(self, now);
}

static void finish_step(StrandRun *self, SimTime done, SimTime now)
{
    const Step *step = &self->step;
    if (step->sends && step->bytes > 0)
        done += self->kernel->spec.gpu->fence;
    for (uint32_t i = 0; step->receives && i < self->strand.source_count; i++)
        fifo_free(self->sources[i].fifo, done + bus_latency(self->sources[i].route), now);
    for (uint32_t i = 0; step->sends && i < self->strand.sink_count; i++)
        fifo_fill(self->sinks[i].fifo, step->bytes, done + bus_latency(self->sinks[i].route), now);
    self->idle_from = done;
    self->step_index++;
    begin_step(self, now);
}

static void move_burst(void *owner, SimTime now)
{
    StrandRun *self = owner;
    const Kernel *kernel = self->kernel;
    Bytes bytes = MIN(self->bytes_left, self->burst_bytes);
    Pace pace = step_reduces(&self->step, &self->strand) ? kernel->reduce_pace : kernel->copy_pace;
    SimTime done = MAX(*self->channel_free_at, now) + pace_time(pace, bytes);
    *self->channel_free_at = done;
    for (uint32_t i = 0; self->step.sends && i < self->strand.sink_count; i++) {
        if (self->sinks[i].route.path) {
            SimTime sent = bus_book(self->sinks[i].route, bytes, now);
            done = MAX(done, sent);
        }
    }
    self->bytes_left -= bytes;
    if (self->bytes_left > 0)
        timer_set(&self->timer, done);
    else
        finish_step(self, done, now);
}

static void launch_next(void *owner, SimTime now)
{
    Kernel *self = owner;
    if (self->launched == self->spec.iterations) {
        self->spec.on_finished.handler(self->spec.on_finished.owner, now);
        return;
    }
    self->launched++;
    SimTime first_step = now + self->spec.gpu->launch;
    /* The launch counts as a strand, so that a kernel with nothing to do still ends. */
    self->running_strands = 1;
    for (StrandRun *run = self->strands; run; run = run->next) {
        for (uint32_t i = 0; i < run->strand.source_count; i++)
            if (run->sources[i].proxy)
                receive_proxy_expect(run->sources[i].proxy, run->strand.sources[i].slices, now);
        self->running_strands++;
        run->step_index = 0;
        run->idle_from = first_step;
        begin_step(run, now);
    }
    end_strand(self, first_step);
}

Kernel *kernel_new(Arena *arena, const KernelSpec *spec)
{
    Kernel *self = arena_array(arena, Kernel, 1);
    self->spec = *spec;
    self->arena = arena;
    self->copy_pace = pace_of(spec->gpu->copy_rate);
    self->reduce_pace = pace_of(spec->gpu->reduce_rate);
    self->channel_free_at = arena_array(arena, SimTime, spec->schedule->channel_count);
    timer_init(&self->boundary, spec->partition, TIMER_WORK, launch_next, self);
    timer_set(&self->boundary, spec->start);
    return self;
}

static Endpoint *copy_endpoints(Arena *arena, const Endpoint *endpoints, uint32_t count)
{
    return memcpy(arena_array(arena, Endpoint, count), endpoints, count * sizeof *endpoints);
}

void kernel_add_strand(Kernel *self, const Strand *strand, const Endpoint *sources,
                       const Endpoint *sinks)
{
    StrandRun *run = arena_array(self->arena, StrandRun, 1);
    *run = (StrandRun){.next = self->strands,
                       .kernel = self,
                       .strand = *strand,
                       .sources = copy_endpoints(self->arena, sources, strand->source_count),
                       .sinks = copy_endpoints(self->arena, sinks, strand->sink_count),
                       .channel_free_at = &self->channel_free_at[strand->channel],
                       .burst_bytes = LONGEST_BURST};
    self->strands = run;
    timer_init(&run->timer, self->spec.partition, TIMER_WORK, move_burst, run);
    for (uint32_t i = 0; i < strand->source_count; i++)
        sources[i].fifo->reader = (EventTarget){await_fifos, run};
    for (uint32_t i = 0; i < strand->sink_count; i++) {
        sinks[i].fifo->writer = (EventTarget){await_fifos, run};
        if (sinks[i].route.path)
            run->burst_bytes = MIN(run->burst_bytes, sinks[i].route.path->burst_bytes);
    }
}

double kernel_progress(const Kernel *self)
{
    int64_t done = 0;
    int64_t steps = 0;
    for (const StrandRun *run = self->strands; run; run = run->next) {
        done += run->step_index;
        steps += run->strand.step_count;
    }
    double of_this_iteration = steps ? (double)done / (double)steps : 1;
    return MAX((double)self->launched - 1 + of_this_iteration, 0) / (double)self->spec.iterations;
}

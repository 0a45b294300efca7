#include "models/server/kernel_private.h"
#include "sim/base/prefetch.h"

/* The most that a strand moves in one go, where no link sets a shorter burst. Strands of one
 * channel take turns at this grain. */
#define LONGEST_BURST (256 * KIB)

enum {
    FULL_THREADS = 512
};

static void await_fifos(void *owner, SimTime now)
{
    StrandRun *self = owner;
    if (!self->waiting)
        return;
    SimTime ready = MAX(self->idle_from, now);
    const Endpoint *sources = self->sources + self->step.sources.first;
    const Endpoint *sinks = self->sinks + self->step.sinks.first;
    for (const Endpoint *end = sources; end < sources + self->step.sources.count; end++) {
        /* A FIFO outside the GPU is polled and read across the bus. */
        SimTime round_trip = 2 * (bus_latency(end->near_leg) + bus_latency(end->far_leg));
        ready = MAX(ready, fifo_readable_at(end->fifo, end->fifo->freed) + round_trip);
    }
    for (const Endpoint *end = sinks; end < sinks + self->step.sinks.count; end++)
        ready = MAX(ready, fifo_writable_at(end->fifo, end->fifo->filled));
    self->waiting = ready >= TIME_NEVER;
    if (self->waiting)
        return;
    if (G_UNLIKELY(self->track))
        track_begin(self->track, step_name(&self->step), self->step.bytes, ready);
    timer_set(&self->timer, ready + (self->step.continues ? 0 : self->step_time));
}

static void begin_step(StrandRun *self, SimTime now)
{
    self->step = schedule_step(self->kernel->spec.schedule, self->strand, self->step_index);
    self->bytes_left = protocol_wire_bytes(self->strand->protocol, self->step.bytes);
    self->waiting = true;
    await_fifos(self, now);
}

/* Its receives are announced from `called_at`, and its first step is at `at`. */
static void begin_strand(StrandRun *self, SimTime called_at, SimTime at, SimTime now)
{
    for (uint32_t i = 0; i < self->strand->source_count; i++) {
        self->sources[i].fifo->reader = (EventTarget){await_fifos, self};
        if (self->sources[i].proxy)
            receive_proxy_expect(self->sources[i].proxy, self->strand->sources[i].slices, called_at,
                                 now);
    }
    for (uint32_t i = 0; i < self->strand->sink_count; i++)
        self->sinks[i].fifo->writer = (EventTarget){await_fifos, self};
    self->idle_from = at;
    begin_step(self, now);
}

static void begin_phase(Channel *self, SimTime called_at, SimTime at, SimTime now)
{
    uint32_t phase = self->upcoming->strand->phase;
    for (; self->upcoming && self->upcoming->strand->phase == phase;
         self->upcoming = self->upcoming->next) {
        self->running++;
        begin_strand(self->upcoming, called_at, at, now);
    }
}

static void end_channel(Kernel *self, SimTime at)
{
    self->ends_at = MAX(self->ends_at, at);
    if (--self->running_channels == 0)
        timer_set(&self->boundary, self->ends_at);
}

static void end_strand(StrandRun *self, SimTime now)
{
    Channel *channel = self->channel;
    SimTime at = channel->phase_ends_at = MAX(channel->phase_ends_at, self->idle_from);
    if (--channel->running > 0)
        return;
    if (channel->upcoming)
        begin_phase(channel, at, at + self->kernel->gpu->barrier, now);
    else
        end_channel(self->kernel, at);
}

static void finish_step(StrandRun *self, SimTime done, SimTime now)
{
    const Step *step = &self->step;
    Protocol protocol = self->strand->protocol;
    if (protocol == PROTOCOL_SIMPLE && step->sinks.count > 0 && step->bytes > 0 && !step->continues)
        done += self->kernel->gpu->fence;
    const Endpoint *sources = self->sources + step->sources.first;
    const Endpoint *sinks = self->sinks + step->sinks.first;
    for (const Endpoint *end = sources; end < sources + step->sources.count; end++)
        fifo_free(end->fifo, done + end->credit_latency, now);
    for (const Endpoint *end = sinks; end < sinks + step->sinks.count; end++) {
        if (G_UNLIKELY(end->tap))
            end->tap->offsets[fifo_slot(end->fifo, end->fifo->filled)] = step_data_offset(step);
        fifo_fill(end->fifo, protocol_wire_bytes(protocol, step->bytes),
                  done + bus_latency(end->near_leg) + bus_latency(end->far_leg), now);
    }
    self->idle_from = done;
    self->step_index++;
    if (G_UNLIKELY(self->track))
        track_end(self->track, done);
    if (G_UNLIKELY(self->milestones))
        milestones_note(self->milestones, self->step_index, done);
    if (self->step_index < self->strand->step_count)
        begin_step(self, now);
    else
        end_strand(self, now);
}

static SimTime book_leg(BusRoute leg, Bytes bytes, SimTime now, SimTime done)
{
    SimTime carried = leg.path ? bus_book(leg, bytes, now) : -1;
    return MAX(carried, done);
}

/* Returns when the links have carried the bytes for these ends, or -1 if they cross no link. */
static SimTime book_links(const Kernel *kernel, const Endpoint *ends, PeerRange range, Bytes bytes,
                          SimTime now)
{
    SimTime done = -1;
    bool near_leg_booked = false;
    for (const Endpoint *end = ends + range.first; end < ends + range.first + range.count; end++) {
        Bytes framed = bytes;
        if (end->shares_near_leg)
            framed = (Bytes)((double)bytes * kernel->multicast_framing);
        else if (end->near_leg.path && end->near_leg.path->over_pcie)
            framed = (Bytes)((double)bytes * kernel->store_framing);
        if (!end->shares_near_leg || !near_leg_booked)
            done = book_leg(end->near_leg, framed, now, done);
        near_leg_booked = near_leg_booked || end->shares_near_leg;
        done = book_leg(end->far_leg, framed, now, done);
    }
    return done;
}

static Pace pace_for(const StrandRun *self, bool crosses_links)
{
    const Kernel *kernel = self->kernel;
    if (self->strand->protocol == PROTOCOL_LL)
        return kernel->ll_pace;
    if (self->strand->protocol == PROTOCOL_LL128)
        return kernel->ll128_pace;
    if (!crosses_links)
        return kernel->local_pace;
    return step_reduces(&self->step) ? kernel->reduce_pace : kernel->copy_pace;
}

GpuLag gpu_lag_at(const GpuLag *lags, SimTime now)
{
    GpuLag worst = {.slowdown = 1};
    for (const GpuLag *lag = lags; lag; lag = lag->next) {
        if (spell_covers(&lag->spell, now)) {
            worst.delay = MAX(worst.delay, lag->delay);
            worst.slowdown = MAX(worst.slowdown, lag->slowdown);
        }
    }
    return worst;
}

/* In a large job, none of this is still in the cache from the strand's last turn. */
static void prefetch_burst(const StrandRun *self, bool ends_step)
{
    prefetch(self->strand);
    prefetch(self->channel);
    prefetch_bytes(&self->kernel->copy_pace,
                   offsetof(Kernel, boundary) - offsetof(Kernel, copy_pace));
    const Endpoint *sources = self->sources + self->step.sources.first;
    const Endpoint *sinks = self->sinks + self->step.sinks.first;
    prefetch(sinks);
    if (!ends_step)
        return;
    for (uint32_t i = 0; i < self->step.sources.count; i++)
        prefetch_bytes(sources[i].fifo, sizeof(Fifo));
    for (uint32_t i = 0; i < self->step.sinks.count; i++)
        prefetch_bytes(sinks[i].fifo, sizeof(Fifo));
}

static void move_burst(void *owner, SimTime now)
{
    StrandRun *self = owner;
    prefetch_burst(self, self->bytes_left <= self->burst_bytes);
    Bytes bytes = MIN(self->bytes_left, self->burst_bytes);
    SimTime fetched = book_links(self->kernel, self->sources, self->step.sources, bytes, now);
    SimTime sent = book_links(self->kernel, self->sinks, self->step.sinks, bytes, now);
    SimTime done = MAX(fetched, sent);
    SimTime work = pace_time(pace_for(self, done >= 0), bytes);
    if (G_UNLIKELY(self->kernel->spec.lags))
        work = (SimTime)((double)work * gpu_lag_at(self->kernel->spec.lags, now).slowdown);
    if (self->strand->threads) {
        done = MAX(done, now + work * FULL_THREADS / self->strand->threads);
    } else if (work > 0) {
        self->channel->free_at = MAX(self->channel->free_at, now) + work;
        done = MAX(done, self->channel->free_at);
    }
    self->bytes_left -= bytes;
    if (self->bytes_left > 0)
        timer_set(&self->timer, MAX(done, now));
    else
        finish_step(self, MAX(done, now), now);
}

static void launch_next(void *owner, SimTime now)
{
    Kernel *self = owner;
    if (self->track)
        track_end(self->track, now);
    if (self->milestones)
        milestones_note(self->milestones, self->launched, now);
    if (self->spec.repeats) {
        if (self->launched > 0 && !self->spec.repeats(self->spec.on_finished.owner, now))
            return;
    } else if (self->launched == self->spec.iterations) {
        self->spec.on_finished.handler(self->spec.on_finished.owner, now);
        return;
    }
    self->launched++;
    const Operation *operation = &self->spec.schedule->operation;
    if (self->track)
        track_begin(self->track, COLLECTIVE_NAMES[operation->collective], operation->size, now);
    SimTime called_at = now + gpu_lag_at(self->spec.lags, now).delay;
    /* The launch counts as a channel, so that a kernel with nothing to do still ends. */
    self->running_channels = 1;
    for (Channel *channel = self->channels;
         channel < self->channels + self->spec.schedule->channel_count; channel++) {
        for (StrandRun *run = channel->first; run; run = run->next) {
            run->step_index = 0;
            if (run->milestones)
                milestones_restart(run->milestones, run->milestones->every);
        }
        channel->upcoming = channel->first;
        if (channel->first) {
            self->running_channels++;
            begin_phase(channel, called_at + self->proxy_start, called_at + self->gpu->launch, now);
        }
    }
    end_channel(self, called_at + self->gpu->launch);
}

Kernel *kernel_new(Arena *arena, const KernelSpec *spec)
{
    const Operation *operation = &spec->schedule->operation;
    const ServerSettings *hardware = spec->schedule->communicator->transport.hardware;
    const GpuSettings *gpu = &hardware->gpu;
    bool has_own_threads = operation->protocol == PROTOCOL_LL128 || operation->threads == 0;
    double share = has_own_threads ? 1 : (double)operation->threads / FULL_THREADS;
    Kernel *self = arena_array(arena, Kernel, 1);
    *self = (Kernel){.spec = *spec,
                     .gpu = gpu,
                     .arena = arena,
                     .copy_pace = pace_of(share * gpu->copy_rate),
                     .reduce_pace = pace_of(share * gpu->reduce_rate),
                     .ll_pace = pace_of(share * 2 * gpu->ll_rate),
                     .ll128_pace = pace_of(gpu->ll128_rate * 128 / 120),
                     .multicast_latency = hardware->nvlink.multicast_latency,
                     .proxy_start = hardware->proxy_start,
                     .store_framing = 1 + hardware->pcie.store_overhead,
                     .local_pace = pace_of(share * gpu->local_rate),
                     .multicast_framing = 1 + hardware->nvlink.multicast_overhead,
                     .channels = arena_array(arena, Channel, spec->schedule->channel_count)};
    timer_init(&self->boundary, spec->partition, TIMER_WORK, launch_next, self);
    if (spec->start != TIME_NEVER)
        timer_set(&self->boundary, spec->start);
    return self;
}

void kernel_resume(Kernel *self, SimTime at)
{
    self->launched = 0;
    timer_set(&self->boundary, at);
}

static Bytes shortest_burst(const Endpoint *ends, uint32_t count, Bytes shortest)
{
    for (const Endpoint *end = ends; end < ends + count; end++)
        if (end->near_leg.path)
            shortest = MIN(shortest, end->near_leg.path->burst_bytes);
    return shortest;
}

static bool uses_the_switch(const Endpoint *ends, uint32_t count)
{
    return count > 0 && ends->shares_near_leg;
}

static SimTime step_time_of(const Kernel *self, const StrandRun *run)
{
    const SimTime by_protocol[] = {[PROTOCOL_LL] = self->gpu->ll_step,
                                   [PROTOCOL_LL128] = self->gpu->ll128_step,
                                   [PROTOCOL_SIMPLE] = self->gpu->step};
    int trips = uses_the_switch(run->sources, run->strand->source_count) +
                uses_the_switch(run->sinks, run->strand->sink_count);
    return by_protocol[run->strand->protocol] + trips * self->multicast_latency;
}

void kernel_add_strand(Kernel *self, const Strand *strand, const Endpoint *sources,
                       const Endpoint *sinks)
{
    Channel *channel = &self->channels[strand->channel];
    StrandRun *run = arena_array(self->arena, StrandRun, 1);
    *run = (StrandRun){
        .kernel = self, .channel = channel, .strand = strand, .sources = sources, .sinks = sinks};
    run->burst_bytes = shortest_burst(sinks, strand->sink_count,
                                      shortest_burst(sources, strand->source_count, LONGEST_BURST));
    run->step_time = step_time_of(self, run);
    timer_init(&run->timer, self->spec.partition, TIMER_WORK, move_burst, run);
    *(channel->last ? &channel->last->next : &channel->first) = run;
    channel->last = run;
}

double kernel_progress(const Kernel *self)
{
    int64_t done = 0;
    int64_t steps = 0;
    for (uint32_t channel = 0; channel < self->spec.schedule->channel_count; channel++) {
        for (const StrandRun *run = self->channels[channel].first; run; run = run->next) {
            done += run->step_index;
            steps += run->strand->step_count;
        }
    }
    double of_this_iteration = steps ? (double)done / (double)steps : 1;
    return MAX((double)self->launched - 1 + of_this_iteration, 0) / (double)self->spec.iterations;
}

#include "models/server/proxy.h"

enum {
    CTS_BYTES = 64
};

typedef struct {
    ProxySpec spec;
    Timer timer;
    Fifo offers; /* the CTS that have come */
    int64_t posted;
} SendProxy;

struct ReceiveProxy {
    ProxySpec spec;
    Timer timer;
    int64_t offered;
    int64_t expected;
    SimTime launch_seen_at;
};

static void report_failure(void *owner, SimTime now)
{
    const ProxySpec *spec = owner;
    spec->on_failure.handler(spec->on_failure.owner, now);
}

static void plan_post(void *owner, SimTime now)
{
    SendProxy *self = owner;
    SimTime ready = MAX(fifo_readable_at(self->spec.fifo, self->posted),
                        fifo_readable_at(&self->offers, self->posted));
    if (ready != TIME_NEVER && !timer_is_set(&self->timer))
        timer_set(&self->timer, MAX(ready + self->spec.latency, now));
}

static void post_slice(void *owner, SimTime now)
{
    SendProxy *self = owner;
    const Fifo *fifo = self->spec.fifo;
    Bytes bytes = fifo->bytes[fifo_slot(fifo, self->posted++)];
    queue_pair_post(self->spec.queue_pair, bytes, WRITE_WITH_IMMEDIATE, now);
    plan_post(self, now);
}

static void on_slice_acknowledged(void *owner, SimTime now)
{
    SendProxy *self = owner;
    fifo_free(self->spec.fifo, now + self->spec.latency, now);
}

static void on_offer(void *owner, SimTime placed_at, SimTime now)
{
    SendProxy *self = owner;
    fifo_fill(&self->offers, CTS_BYTES, placed_at, now);
}

static const QueuePairListener SENDER = {
    .on_acknowledged = on_slice_acknowledged,
    .on_received = on_offer,
    .on_failed = report_failure,
};

void send_proxy_start(Arena *arena, const ProxySpec *spec)
{
    SendProxy *self = arena_array(arena, SendProxy, 1);
    self->spec = *spec;
    self->offers.depth = FIFO_SLOTS;
    self->offers.reader = spec->fifo->reader = (EventTarget){plan_post, self};
    timer_init(&self->timer, queue_pair_partition(spec->queue_pair), TIMER_WORK, post_slice, self);
    queue_pair_listen(spec->queue_pair, &SENDER, self);
}

static void plan_offer(void *owner, SimTime now)
{
    ReceiveProxy *self = owner;
    SimTime ready = MAX(fifo_writable_at(self->spec.fifo, self->offered), self->launch_seen_at);
    if (self->offered < self->expected && ready != TIME_NEVER && !timer_is_set(&self->timer))
        timer_set(&self->timer, MAX(ready + self->spec.latency, now));
}

static void offer_slot(void *owner, SimTime now)
{
    ReceiveProxy *self = owner;
    self->offered++;
    queue_pair_post(self->spec.queue_pair, CTS_BYTES, WRITE_PLAIN, now);
    plan_offer(self, now);
}

/* The reading strand knows the slice's length from the schedule. */
static void on_slice(void *owner, SimTime placed_at, SimTime now)
{
    ReceiveProxy *self = owner;
    fifo_fill(self->spec.fifo, 0, placed_at + self->spec.latency, now);
}

static const QueuePairListener RECEIVER = {.on_received = on_slice, .on_failed = report_failure};

ReceiveProxy *receive_proxy_start(Arena *arena, const ProxySpec *spec)
{
    ReceiveProxy *self = arena_array(arena, ReceiveProxy, 1);
    self->spec = *spec;
    spec->fifo->writer = (EventTarget){plan_offer, self};
    timer_init(&self->timer, queue_pair_partition(spec->queue_pair), TIMER_WORK, offer_slot, self);
    queue_pair_listen(spec->queue_pair, &RECEIVER, self);
    return self;
}

void receive_proxy_expect(ReceiveProxy *self, int64_t slices, SimTime now)
{
    self->expected += slices;
    self->launch_seen_at = now;
    plan_offer(self, now);
}

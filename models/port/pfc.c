#include "models/port/pfc.h"

#include "models/port/buffer.h"

#define FOR_EACH_PRIORITY(priority, set)    \
    for (unsigned left = (set), (priority); \
         left && ((priority) = (unsigned)__builtin_ctz(left), 1); left &= left - 1)

static void announce(Port *port, PrioritySet priorities, SimTime now)
{
    port->pfc->to_announce |= priorities;
    port->control_due = true;
    port_wake(port, now);
}

static void start_holding(Port *port, unsigned priority, SimTime now)
{
    Pfc *self = port->pfc;
    port->holding |= priority_bit(priority);
    self->lanes[priority].holding_since = now;
    announce(port, priority_bit(priority), now);
    if (!timer_is_set(&self->refresh))
        timer_set(&self->refresh, now + self->pause_length / 2);
}

static bool is_drained(const Port *port, unsigned priority)
{
    const Lane *lane = &port->lanes[priority];
    Bytes xon = MAX(buffer_threshold(port->buffer, port) - port->pfc->settings->xon_gap, 0);
    return lane->headroom_bytes == 0 && lane->shared_bytes <= xon;
}

static void resume_if_drained(Port *port, unsigned priority, SimTime now)
{
    Pfc *self = port->pfc;
    if (!is_drained(port, priority))
        return;
    port->holding &= (PrioritySet)~priority_bit(priority);
    self->lanes[priority].holding_time += now - self->lanes[priority].holding_since;
    announce(port, priority_bit(priority), now);
    if (!port->holding)
        timer_cancel(&self->refresh);
}

/* A dynamic threshold may have risen meanwhile, freeing a lane that has sent nothing. */
static void on_refresh(void *owner, SimTime now)
{
    Port *port = owner;
    FOR_EACH_PRIORITY (priority, port->holding)
        resume_if_drained(port, priority, now);
    if (port->holding) {
        announce(port, port->holding, now);
        timer_set(&port->pfc->refresh, now + port->pfc->pause_length / 2);
    }
}

static void send_frame(Port *port, SimTime now)
{
    Pfc *self = port->pfc;
    Packet *frame = packet_new(port->pool);
    frame->kind = PACKET_PAUSE;
    frame->frame_bytes = PAUSE_FRAME_BYTES;
    frame->pause.addressed = self->to_announce;
    frame->pause.stopped = self->to_announce & port->holding;
    frame->pause.quanta = (uint16_t)self->settings->quanta;
    FOR_EACH_PRIORITY (priority, self->to_announce)
        self->lanes[priority].tx_frames++;
    self->to_announce = 0;
    self->tx_frames++;
    self->tx_pauses += frame->pause.stopped != 0;
    port_occupy(port, frame, now);
    if (port->losses && port_loses(port, frame, now))
        return;
    Pfc *peer = port->peer->pfc;
    frame->arrival = port->busy_until + self->flight;
    if (packet_queue_push(&peer->inbound, frame))
        timer_set(&peer->arrival, frame->arrival);
}

static void on_expiry(void *owner, SimTime now)
{
    Port *port = owner;
    Pfc *self = port->pfc;
    SimTime next = TIME_NEVER;
    FOR_EACH_PRIORITY (priority, port->blocked) {
        PauseLane *lane = &self->lanes[priority];
        if (lane->expires > now) {
            next = MIN(next, lane->expires);
            continue;
        }
        port->blocked &= (PrioritySet)~priority_bit(priority);
        lane->blocked_time += now - lane->blocked_since;
        if (self->on_blocked)
            self->on_blocked(self->on_blocked_owner, port, priority, false, now);
    }
    if (port->blocked)
        timer_set(&self->expiry, next);
    else
        timer_cancel(&self->expiry);
    if (port_ready_lanes(port))
        port_wake(port, now);
}

static void on_arrival(void *owner, SimTime now)
{
    Port *port = owner;
    Pfc *self = port->pfc;
    Packet *frame = packet_queue_pop(&self->inbound);
    if (self->inbound.head)
        timer_set(&self->arrival, self->inbound.head->arrival);
    self->rx_frames++;
    SimTime length = pace_time(port->pace, (Bytes)frame->pause.quanta * 64);
    FOR_EACH_PRIORITY (priority, frame->pause.addressed) {
        PauseLane *lane = &self->lanes[priority];
        PrioritySet stops = frame->pause.stopped & port->lossless & priority_bit(priority);
        lane->rx_frames++;
        lane->expires = stops ? now + length : now;
        if (stops & ~port->blocked) {
            lane->rx_transitions++;
            lane->blocked_since = now;
            port->blocked |= stops;
            if (self->on_blocked)
                self->on_blocked(self->on_blocked_owner, port, priority, true, now);
        }
    }
    packet_free(port->pool, frame);
    on_expiry(port, now);
}

static const FlowControlOps PFC_OPS = {
    .on_congested = start_holding,
    .on_released = resume_if_drained,
    .send_control = send_frame,
};

void pfc_attach(Port *port, const PfcSettings *settings, Arena *arena)
{
    Pfc *self = arena_array(arena, Pfc, 1);
    self->settings = settings;
    timer_init(&self->arrival, port->partition, TIMER_UPKEEP, on_arrival, port);
    timer_init(&self->refresh, port->partition, TIMER_UPKEEP, on_refresh, port);
    timer_init(&self->expiry, port->partition, TIMER_UPKEEP, on_expiry, port);
    port->pfc = self;
    port->flow_control = &PFC_OPS;
    port->lossless = settings->priorities;
}

SimTime pfc_connect(Port *port, SimTime cable_delay)
{
    Pfc *self = port->pfc;
    self->flight = cable_delay + pfc_response_time(port->peer->pfc->settings, port->rate);
    self->pause_length = pfc_quanta_time(self->settings->quanta, port->rate);
    return self->flight + pace_time(port->pace, PAUSE_FRAME_BYTES + WIRE_GAP_BYTES);
}

SimTime pfc_blocked_time(const Port *port, unsigned priority, SimTime now)
{
    const PauseLane *lane = &port->pfc->lanes[priority];
    bool ongoing = !port->credits && port->blocked & priority_bit(priority);
    return lane->blocked_time + (ongoing ? MAX(now - lane->blocked_since, 0) : 0);
}

SimTime pfc_holding_time(const Port *port, unsigned priority, SimTime now)
{
    const PauseLane *lane = &port->pfc->lanes[priority];
    bool ongoing = !port->credits && port->holding & priority_bit(priority);
    return lane->holding_time + (ongoing ? MAX(now - lane->holding_since, 0) : 0);
}

bool pfc_is_steady(const Port *port)
{
    const Port *peer = port->peer;
    bool steady = !port->control_due && peer->blocked == (port->holding & peer->lossless);
    for (const Packet *frame = peer->pfc->inbound.head; frame; frame = frame->next)
        steady = steady && frame->pause.addressed == port->holding &&
                 frame->pause.stopped == port->holding;
    FOR_EACH_PRIORITY (priority, port->holding)
        steady = steady && !port->losses && !is_drained(port, priority);
    return steady;
}

void pfc_skip_refreshes(Port *port, SimTime span)
{
    Pfc *self = port->pfc;
    Pfc *peer = port->peer->pfc;
    int64_t refreshes = port->holding ? span / (self->pause_length / 2) : 0;
    SimTime skipped = refreshes * (self->pause_length / 2);
    timer_postpone(&self->refresh, skipped);
    timer_postpone(&peer->arrival, skipped);
    timer_postpone(&peer->expiry, skipped);
    for (Packet *frame = peer->inbound.head; frame; frame = frame->next)
        frame->arrival += skipped;
    self->tx_frames += refreshes;
    self->tx_pauses += refreshes;
    peer->rx_frames += refreshes;
    FOR_EACH_PRIORITY (priority, port->holding) {
        self->lanes[priority].tx_frames += refreshes;
        peer->lanes[priority].rx_frames += refreshes;
        peer->lanes[priority].expires += skipped;
    }
}
